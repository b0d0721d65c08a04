"""Compares two runs, and says whether the judge changed or the answers did."""
