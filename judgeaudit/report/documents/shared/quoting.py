"""How many examples a report quotes."""

MOST_QUOTES = 150
"""In one report, however many judges and criteria it has."""


def quotes_for_each(lists: int) -> int:
    return max(1, MOST_QUOTES // lists)
