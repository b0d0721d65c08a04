"""Measures how good each system's answers are, and sets that against a floor or a ceiling."""
