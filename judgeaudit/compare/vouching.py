"""Whether a saved audit speaks for the answers that are being compared.

It does not where over a fifth of them are of a kind that it hardly labelled, where most of a system's are far longer or
shorter than the labelled ones, or where most are in a slice on which the judge was found worse. Nor does an audit of a
consensus of more judgments, or of a judge that has since failed a probe.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from judgeaudit.audit.verdict import worst
from judgeaudit.compare.pairing import Pairing
from judgeaudit.core.formatting import percent
from judgeaudit.core.item import Item
from judgeaudit.core.result import Verdict
from judgeaudit.core.saved_audit import SavedFinding
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats.estimate import Floats

_MOST_UNCOVERED = 0.2
"""The share of the compared answers that may be of kinds that the audit hardly saw."""
_ENOUGH_LABELS, _MOST_RARER = 10, 4
"""A kind is covered by this many labels, or by being no more than so many times rarer among the labels than here."""
_LENGTH_SLACK = 1.5


@dataclass(frozen=True)
class Carried:
    """What the saved audit means for one comparison."""

    verdict: Verdict | None = None
    """None where there is no audit, or it does not cover these answers."""
    gap: str | None = None
    """Why it does not."""
    new_systems: tuple[str, ...] = ()
    """Those none of whose answers were labelled in it."""


def carried_over(findings: Sequence[SavedFinding | None], pairing: Pairing) -> Carried:
    """`findings` has an entry for each file of scores, and none without an audit. None is a criterion that it lacks."""
    if not findings:
        return Carried()
    known = [each for each in findings if each]
    if len(known) < len(findings):
        return Carried(gap=f'it has no verdict on "{pairing.panel.criterion.name}"')
    panel = pairing.panel
    sides = pairing.baseline, pairing.candidate
    items = [item for item in map(panel.catalog.item, np.concatenate(sides).tolist()) if item]
    verdict = worst([each.verdict for each in known])
    for saved in known:
        gaps = [*_outside_the_filter(saved, items), *_of_other_kinds(saved, items)]
        gaps += [gap for side in sides for gap in _of_other_lengths(saved, panel.lengths[side])]
        if verdict == "trust":
            gaps += [*_since_convicted(saved), *_on_weak_slices(saved, items), *_pooled_less(saved, panel)]
        if gaps:
            return Carried(gap=gaps[0])
    audited = known[0].coverage.systems if known[0].coverage else []
    new_systems = sorted({item.system for item in items if item.system and audited} - set(audited))
    return Carried(verdict, new_systems=tuple(new_systems))


def _outside_the_filter(saved: SavedFinding, items: list[Item]) -> Iterator[str]:
    for name, values in saved.where.items():
        if outside := sum(item.field(name) not in values for item in items):
            yield (
                f"it was of answers whose {name} is {' or '.join(values)}, and {outside:,} of these {len(items):,} "
                "are not known to be"
            )


def _of_other_kinds(saved: SavedFinding, items: list[Item]) -> Iterator[str]:
    for name, labelled in saved.coverage.fields.items() if saved.coverage else ():
        here = Counter(value for item in items if (value := item.field(name)) is not None)
        rarely_labelled = [
            value
            for value, answers in sorted(here.items())
            if labelled.get(value, 0) < _ENOUGH_LABELS
            and answers / len(items) > _MOST_RARER * labelled.get(value, 0) / sum(labelled.values())
        ]
        if (share := sum(here[value] for value in rarely_labelled) / len(items)) > _MOST_UNCOVERED:
            kinds = " or ".join(value[:40] for value in rarely_labelled[:3])
            yield f"it had few or no labels where {name} is {kinds}, as it is for {percent(share)} of these answers"


def _of_other_lengths(saved: SavedFinding, lengths: Floats) -> Iterator[str]:
    """`lengths` are one system's."""
    coverage = saved.coverage
    if coverage is None or coverage.shortest is None or coverage.longest is None:
        return
    beyond = {
        "longer": lengths > coverage.longest * _LENGTH_SLACK,
        "shorter": lengths < coverage.shortest / _LENGTH_SLACK,
    }
    for word, outside in beyond.items():
        if outside.mean() > 0.5:
            yield (
                f"most of one system's answers are far {word} than any that it had labels for "
                f"({coverage.shortest:,} to {coverage.longest:,} characters)"
            )


def _since_convicted(saved: SavedFinding) -> Iterator[str]:
    if saved.includes_tune_half:
        yield "it used the labels of the tune half, which the wording was made from"
    if saved.failed_probes:
        yield f"the judge has since failed the {saved.failed_probes[0]} probe"


def _on_weak_slices(saved: SavedFinding, items: list[Item]) -> Iterator[str]:
    for name, value in saved.weak_slices:
        if sum(item.field(name) == value for item in items) > len(items) / 2:
            yield f"it found the judge worse where {name} is {value}, as it is for most of these answers"


def _pooled_less(saved: SavedFinding, panel: Panel) -> Iterator[str]:
    if round(panel.counts.judgments / panel.counts.items) < round(saved.pooled_judgments):
        yield f"it was of the consensus of {saved.pooled_judgments:.0f} judgments an answer, and these have fewer"
