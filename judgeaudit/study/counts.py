"""How much data a figure rests on."""

from judgeaudit.core.result import Section


class Counts(Section):
    items: int
    judgments: int
    failed: int
    labelled: int
