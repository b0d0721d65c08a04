"""Builds the part of an audit's report that says why a judge is wrong: its patterns, and its mistakes to read."""

import sys
from collections.abc import Iterator
from dataclasses import replace

from judgeaudit.audit.checks.patterns import Mistakes, Pattern
from judgeaudit.audit.choice import quoted_criteria
from judgeaudit.audit.result import Audit, CriterionAudit, JudgeAudit, gravest
from judgeaudit.core.formatting import count, percent, span
from judgeaudit.evidence.settings import Settings
from judgeaudit.report.charts import Cells
from judgeaudit.report.document import Block, Note, Paragraph, Part, Quotes
from judgeaudit.report.documents.audit.evidence import QuoteBudget, quotes_of

_QUOTES_IN_PLACE = 1
"""A terminal quotes this many of the first pattern's mistakes."""
_ERRORS_BEHIND = {
    "kappa_below_gate": ("too_kind", "too_harsh", "other"),
    "too_close_to_call": ("too_kind", "too_harsh", "other"),
    "tnr_below_gate": ("too_kind",),
    "tpr_below_gate": ("too_harsh",),
}
"""These kinds of error are what a verdict with this leading reason is about."""


def beside_verdict(audit: CriterionAudit) -> str:
    """Return the pattern that bears on a verdict's reason, or else the strongest, which must not read as that reason.

    A trusted judge's patterns stay with its evidence.
    """
    if not audit.patterns or audit.verdict == "trust":
        return ""
    behind = _ERRORS_BEHIND.get(audit.reasons[0].code, ())
    bearing = (each.text for each in audit.patterns if each.error in behind)
    return next(bearing, f"The strongest pattern in all its mistakes: {audit.patterns[0].text}")


def why_part(audit: Audit, judge: JudgeAudit, budget: QuoteBudget, is_first: bool) -> Part:
    """Say where one judge is wrong. The first judge's deciding criterion has all its mistakes, however long."""
    is_alone, deciding = len(audit.judges) == 1, gravest(judge.criteria)
    blocks = list(_counts(judge))
    for each in judge.criteria:
        decides, own = each is deciding, budget
        if not budget.was_asked_for:
            own = replace(own, in_place=_QUOTES_IN_PLACE * decides)
            if decides and each.verdict != "trust":
                own = own.for_a_rejection(len(audit.judges))
            if decides or is_alone:
                own = replace(own, quotes=sys.maxsize, characters=float("inf") if is_first else own.characters)
        elif audit.method.examples == Settings.examples:
            own = replace(own, quotes=sys.maxsize)
        on = f' on "{each.criterion}"' * (len(judge.criteria) > 1)
        blocks += [*_patterns(each, on, own), *_other_mistakes(each, on, own.folded, is_alone)]
    title = f"Where {'it' if is_alone else judge.judge} is wrong"
    return Part(blocks, title, "evidence", unfolded=is_alone and deciding.verdict != "trust")


def _counts(judge: JudgeAudit) -> Iterator[Block]:
    """Count the mistakes on each criterion, and say once for all of them why some have no pattern."""
    found = {each.criterion: each.mistakes for each in judge.criteria if each.mistakes}
    if len(judge.criteria) == 1:
        yield from (Paragraph(f"{each.text} {each.note}".strip()) for each in found.values())
        return
    if rows := [(name, *_cells(each)) for name, each in found.items() if each.count]:
        yield Cells(("Criterion", "Differs from people on", "Too kind", "Too harsh"), [*rows])
    for note in dict.fromkeys(each.note for each in found.values() if each.note):
        names = [name for name, each in found.items() if each.note == note]
        yield Paragraph(note if len(names) == len(judge.criteria) else f"On {quoted_criteria(names)}: {note}")


def _cells(mistakes: Mistakes) -> tuple[str, ...]:
    ways = ("-" if each is None else f"{each:,}" for each in (mistakes.too_kind, mistakes.too_harsh))
    return f"{mistakes.count:,} of {mistakes.labelled:,}", *ways


def _patterns(audit: CriterionAudit, on: str, budget: QuoteBudget) -> Iterator[Block]:
    for number, pattern in enumerate(audit.patterns, 1):
        yield Paragraph(f"Pattern {number}{on}. {pattern.text} {_figures(pattern, audit.labels.noun)}")
        yield Note("To mend it", pattern.next_step)
        own = budget if number == 1 or budget.was_asked_for else budget.folded
        yield from quotes_of(f"Mistakes in pattern {number}{on}", pattern.examples, pattern.count, own)


def _other_mistakes(audit: CriterionAudit, on: str, budget: QuoteBudget, is_alone: bool) -> list[Quotes]:
    """Quote the mistakes that no pattern does, unless a lone judge's worst disagreements are just those."""
    examples = audit.mistakes.examples[: budget.quotes] if audit.mistakes else []
    if is_alone and all(each in audit.disagreements for each in examples):
        return []
    title = "Other mistakes" if audit.patterns else "Its worst mistakes"
    return [replace(each, total=len(each.quotes)) for each in quotes_of(f"{title}{on}", examples, None, budget)]


def _figures(pattern: Pattern, noun: str) -> str:
    inside, outside = pattern.inside, pattern.outside
    return (
        f"The true rates are likely {span(inside, percent)} (from {count(inside.n, noun)}) and "
        f"{span(outside, percent)} (from {outside.n:,})."
    )
