"""An audit's examples, quoted."""

from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Self

from judgeaudit.audit.checks.examples import Example
from judgeaudit.audit.result import Audit, CriterionAudit
from judgeaudit.report.document import Quote, Quotes
from judgeaudit.report.documents.shared.quoting import characters_for_each, quotes_for_each
from judgeaudit.study.settings import Settings

_USUAL_KINDS = 3
_IN_PLACE = 3
_OF_A_RUNNER_UP = 2
_LABELS = {
    "input": "Input",
    "reference": "Reference",
    "output": "Answer",
    "output_a": "Answer A",
    "output_b": "Answer B",
    "context": "Context",
}


@dataclass(frozen=True)
class Allowance:
    """How much of one list of examples a report quotes."""

    quotes: int
    characters: float
    in_place: int
    """The quotes that a medium with no folds shows."""
    was_asked_for: bool = False
    every_kind: bool = True
    """False for only those that bear on the verdict."""

    @classmethod
    def of(cls, audit: Audit, in_place: int | None) -> Self:
        """Examples that were asked for are all given."""
        if in_place is not None or audit.method.examples != Settings.examples:
            return cls(audit.method.examples, float("inf"), in_place or _IN_PLACE, was_asked_for=True)
        lists = _USUAL_KINDS * max(1, sum(len(judge.criteria) for judge in audit.judges))
        return cls(quotes_for_each(lists), characters_for_each(lists), _IN_PLACE)

    @property
    def folded(self) -> Self:
        return replace(self, in_place=0)

    @property
    def for_a_runner_up(self) -> Self:
        return self if self.was_asked_for else replace(self, quotes=min(self.quotes, _OF_A_RUNNER_UP), every_kind=False)


def telling_quotes(audit: CriterionAudit, allowance: Allowance) -> list[Quotes]:
    """The answers that bear on the verdict: those that show its fault, or else the worst disagreements."""
    if fault := audit.fault:
        return quotes_of(fault.title, fault.examples, fault.total, allowance)
    return _disagreements(audit, allowance)


def other_quotes(audit: CriterionAudit, allowance: Allowance) -> list[Quotes]:
    if not allowance.every_kind:
        return []
    totals = audit.example_totals
    lowest = "Lowest scores" if audit.higher_is_better else "Worst scores"
    return [
        *(_disagreements(audit, allowance.folded) if audit.fault else []),
        *quotes_of(lowest, audit.lowest, totals.lowest, allowance.folded),
        *quotes_of("Least stable", audit.least_stable, totals.least_stable, allowance.folded),
    ]


def _disagreements(audit: CriterionAudit, allowance: Allowance) -> list[Quotes]:
    return quotes_of("Worst disagreements", audit.disagreements, audit.example_totals.disagreements, allowance)


def quotes_of(title: str, examples: list[Example], total: int | None, allowance: Allowance) -> list[Quotes]:
    """One block, or none where there are no examples. Long ones are kept whole, and fewer of them quoted."""
    if total == Settings.examples:
        # Asking for so many would change nothing, and so is no way to the rest.
        allowance = replace(allowance, quotes=total, characters=float("inf"))
    quotes = list(map(_quote, examples[: allowance.quotes]))
    sizes = accumulate(sum(map(len, quote.all_texts.values())) for quote in quotes)
    fitting = max(1, sum(size <= allowance.characters for size in sizes))
    return [Quotes(title, quotes[:fitting], allowance.in_place, total)] if quotes else []


def _quote(example: Example) -> Quote:
    is_pair = example.output_a is not None and example.output_b is not None
    answers = ("output_a", "output_b") if is_pair else ("output",)
    texts = {_LABELS[column]: getattr(example, column) for column in ("input", "reference", *answers)}
    in_steps = [*example.in_steps, *(answers if "output" in example.in_steps else ())]
    people = f"; people {example.human}" if example.human else ""
    return Quote(
        f"{example.id}: judge {example.judge}{people}",
        texts | {"Probe": example.when_changed, "Judge": example.explanation, "People": example.note},
        {"Context": example.context},
        in_steps=[_LABELS[column] for column in dict.fromkeys(in_steps) if _LABELS[column] in (*texts, "Context")],
        images=example.images,
    )
