"""The values that every other package shares, such as scales, rubrics, items and ratings."""
