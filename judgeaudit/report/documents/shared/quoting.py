"""How many examples a report quotes."""

MOST_QUOTES, MOST_CHARACTERS = 150, 400_000
"""In one report, however many judges and criteria it has."""


def quotes_for_each(lists: int) -> int:
    return max(1, MOST_QUOTES // lists)


def characters_for_each(lists: int) -> int:
    return MOST_CHARACTERS // lists
