"""Checks that need only the texts, and no judge: leakage and perplexity."""
