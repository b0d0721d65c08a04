"""The kind of answers that an audit's labels covered."""

from judgeaudit.core.result import Section


class Coverage(Section):
    fields: dict[str, dict[str, int]] = {}
    """For each of the items' own fields that sorts them into a few kinds, the labelled answers of each kind."""
    systems: list[str] = []
    shortest: int | None = None
    longest: int | None = None
    """In characters."""
