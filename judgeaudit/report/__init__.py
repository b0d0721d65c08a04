"""Turns results into reports: `documents` builds one Document, and `renderers` lays it out for each medium.

Nothing here computes a statistic.
"""
