"""Improves a rubric's wording on one half of the labels, and measures the gain on the other."""
