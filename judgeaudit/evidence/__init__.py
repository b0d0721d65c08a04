"""The evidence that every command works from: scores, labels, items and each judge's history."""
