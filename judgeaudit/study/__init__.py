"""Scores, labels and items joined, and how the labels were drawn."""
