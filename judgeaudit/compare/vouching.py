"""Decides whether a saved audit's verdict holds for the answers that are being compared.

It does not hold where over a fifth of them are of a kind that the audit hardly labelled, where most of a system's are
far longer or shorter than the labelled ones, or where most are in a slice on which the judge was found worse. Nor does
it hold if the audit pooled more judgments per answer, or if the judge has since failed a probe. It vouches only for
what it ruled out, so not for a system that the judge may favour, nor across a difference in length that may sway it.
Each such reason is a gap, worded as a clause in which "it" is the audit.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from judgeaudit.advice import Command, NextStep, Option
from judgeaudit.audit.verdict import worst
from judgeaudit.compare.pairing import Pairing
from judgeaudit.core.answer_record import AnswerRecord
from judgeaudit.core.checklist import checklist_of
from judgeaudit.core.formatting import listed, percent
from judgeaudit.core.item import Item
from judgeaudit.core.result import Verdict
from judgeaudit.core.saved_audit import SavedFinding
from judgeaudit.evidence.catalog import systems_in
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats.estimate import Confidence, Floats

_MAX_UNCOVERED_SHARE = 0.2
"""The share of the compared answers that may be of kinds that the audit hardly saw."""
_ENOUGH_LABELS, _MAX_TIMES_RARER = 10, 4
"""A kind of answer is covered if it had this many labels, or was at most so many times rarer among them than here."""
_LENGTH_SLACK = 1.5
"""An answer is covered if its length is within this factor of the range of the labelled ones."""
_LONGER, _FEWEST_EXTRA_CHARACTERS = 1.2, 5
"""One system is wordier if its mean length is this many times the other's, and by more than about a word."""
_SUSPECT = 0.7
"""A leniency of this share of its interval's reach is suspect. A fair judge shows one about one time in twenty."""


@dataclass(frozen=True)
class CarriedVerdict:
    """What the saved audit means for one comparison."""

    verdict: Verdict | None = None
    """The audit's verdict on the judge, or None if there is no audit that covers these answers."""
    gap: str | None = None
    """The reason why the audit does not cover these answers."""
    step: NextStep = field(default_factory=NextStep)
    """What closes the gap, if it takes less than labelling these answers."""
    new_systems: tuple[str, ...] = ()
    """The systems that had no labelled answer in the audit."""
    leans_to: frozenset[str] = frozenset()
    """Those of the two systems that the judge seemed to favour over the other, though the audit could not be sure."""

    def if_won_by(self, system: str) -> "CarriedVerdict":
        """Return what the audit means for a result in this system's favour."""
        if self.verdict != "trust" or system not in self.leans_to:
            return self
        return CarriedVerdict(gap=f"its labels suggest that the judge favours {system} here, and do not rule that out")


def carry_over_verdict(findings: Sequence[SavedFinding | None], pairing: Pairing) -> CarriedVerdict:
    """Return the saved audit's verdict if it covers the paired answers, and otherwise the first reason why not.

    `findings` has an entry for each file of scores, which is None if the audit lacks this criterion. It is empty where
    no audit was given.
    """
    if not findings:
        return CarriedVerdict()
    known = [each for each in findings if each]
    if len(known) < len(findings):
        return CarriedVerdict(gap=f'it has no verdict on "{pairing.panel.criterion.name}"')
    panel = pairing.panel
    sides = pairing.baseline, pairing.candidate
    answers = [[item for item in map(panel.catalog.item, side.tolist()) if item] for side in sides]
    items = [item for own in answers for item in own]
    verdict = worst([each.verdict for each in known])
    for saved in known:
        gaps = [*_filter_gaps(saved, items), *_field_gaps(saved, items)]
        gaps += [gap for side in sides for gap in _length_gaps(saved, panel.lengths[side])]
        if verdict == "trust":
            gaps += [*saved.history_gaps(), *_favour_gaps(saved, items), *_wordiness_gaps(saved, pairing)]
            gaps += [gap for own in answers for gap in _weak_slice_gaps(saved, own)]
            gaps += [*_method_gaps(saved, panel), *_question_gaps(saved, panel), *_check_gaps(saved, pairing)]
        if gaps:
            return CarriedVerdict(gap=gaps[0])
        if verdict == "trust" and (mendable := next(_mendable_gaps(saved, pairing), None)):
            return mendable
    audited = known[0].coverage.systems if known[0].coverage else []
    new_systems = sorted(systems_in(items) - set(audited)) if audited else []
    systems = list(pairing.systems)
    leans_to = {
        system
        for saved in known
        for system, other in (systems, systems[::-1])
        if panel.criterion.direction in (_lean(saved, system), -_lean(saved, other))
    }
    return CarriedVerdict(verdict, new_systems=tuple(new_systems), leans_to=frozenset(leans_to))


def _lean(saved: SavedFinding, system: str) -> int:
    """Return 1 if the judge seemed to give this system higher numbers than people do, -1 if lower, and else 0.

    The audit's interval is stretched on one side, so that it accuses no fair judge. The other side shows the noise.
    """
    if (effect := saved.leniency.get(system)) is None:
        return 0
    noise = min(effect.point - effect.lower, effect.upper - effect.point)
    return int(np.sign(effect.point)) if abs(effect.point) > _SUSPECT * noise else 0


def _filter_gaps(saved: SavedFinding, items: list[Item]) -> Iterator[str]:
    for name, values in saved.where.items():
        if outside := sum(item.field(name) not in values for item in items):
            yield (
                f"it covered only answers whose {name} is {' or '.join(values)}, and {outside:,} of these "
                f"{len(items):,} are not known to be among them"
            )


def _field_gaps(saved: SavedFinding, items: list[Item]) -> Iterator[str]:
    for name, labelled in saved.coverage.fields.items() if saved.coverage else ():
        here = Counter(value for item in items if (value := item.field(name)) is not None)
        rarely_labelled = [
            value
            for value, answers in sorted(here.items())
            if labelled.get(value, 0) < _ENOUGH_LABELS
            and answers / len(items) > _MAX_TIMES_RARER * labelled.get(value, 0) / sum(labelled.values())
        ]
        if (share := sum(here[value] for value in rarely_labelled) / len(items)) > _MAX_UNCOVERED_SHARE:
            kinds = " or ".join(value[:40] for value in rarely_labelled[:3])
            yield f"it had few or no labels where {name} is {kinds}, as it is for {percent(share)} of these answers"


def _length_gaps(saved: SavedFinding, lengths: Floats) -> Iterator[str]:
    """Yield a gap if most of one system's answers are far longer or shorter than the labelled ones."""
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


def _favour_gaps(saved: SavedFinding, items: list[Item]) -> Iterator[str]:
    """Yield a gap if the judge treats systems unequally, unless both of these were audited and neither stood out."""
    systems = systems_in(items)
    if favoured := sorted(systems.intersection(saved.favoured)):
        yield f"it found that the judge treats {listed(favoured)} differently from other systems"
    elif saved.favoured and (unseen := sorted(systems.difference(saved.coverage.systems if saved.coverage else ()))):
        yield f"it found that the judge treats some systems differently, and did not rule that out for {listed(unseen)}"


def _mean_lengths(pairing: Pairing) -> list[float]:
    """Return the mean length of each system's answers, the shorter first, or nothing if either is unknown."""
    known = [own[np.isfinite(own)] for own in pairing.lengths()]
    return sorted(float(own.mean()) for own in known) if all(map(len, known)) else []


def _wordiness_gaps(saved: SavedFinding, pairing: Pairing) -> Iterator[str]:
    if saved.length_is_cleared or not (lengths := _mean_lengths(pairing)):
        return
    shorter, longer = lengths
    if longer >= max(_LONGER * shorter, shorter + _FEWEST_EXTRA_CHARACTERS):
        yield (
            "it did not rule out that length sways the judge, and one system's answers are longer "
            f"({longer:,.0f} characters on average, against {shorter:,.0f})"
        )


def _weak_slice_gaps(saved: SavedFinding, items: list[Item]) -> Iterator[str]:
    for name, value in saved.weak_slices:
        if sum(item.field(name) == value for item in items) > len(items) / 2:
            yield f"it found the judge worse where {name} is {value}, as it is for most of one system's answers"


def _check_gaps(saved: SavedFinding, pairing: Pairing) -> Iterator[str]:
    """Yield a gap if these checklists hold kinds of check that the audit did not see, or found the judge weak on."""
    if not (saved.had_no_faults or saved.weak_tags):
        return
    catalog = pairing.panel.catalog
    checks = [
        check
        for item_id in (catalog.ids[each] for each in pairing.candidate.tolist())
        for check in checklist_of(catalog.items.get(item_id)).values()
        or catalog.records.get(item_id, AnswerRecord()).checks
    ]
    if saved.had_no_faults and any(each.is_fault for each in checks):
        yield "its checklists had no faults, and these do"
    for tag in saved.weak_tags:
        if sum(abs(each.points) * (1 if tag in each.tags else -1) for each in checks) > 0:
            yield f'it found the judge worse on the checks tagged "{tag}", which carry most of the points here'


def _question_gaps(saved: SavedFinding, panel: Panel) -> Iterator[str]:
    if (audited := saved.few_questions or 0) > 1 and not 0 < (panel.catalog.grouping.few_questions or 0) <= audited:
        yield f"its answers were to only {audited} questions, and it speaks for those alone"


def _mendable_gaps(saved: SavedFinding, pairing: Pairing) -> Iterator[CarriedVerdict]:
    """Yield the gaps that can be closed without new labels."""
    for gap in saved.release_gaps():
        yield CarriedVerdict(
            gap=gap,
            step=NextStep("Save the audit again with this release: ", Command("audit", json=True), "."),
        )
    had_texts = saved.coverage is not None and saved.coverage.longest is not None
    if had_texts and not saved.length_is_cleared and not _mean_lengths(pairing):
        yield CarriedVerdict(
            gap="it did not rule out that length sways the judge, and the lengths of these answers are unknown",
            step=NextStep("Give the answers' texts as ", Option("items"), "."),
        )


def _method_gaps(saved: SavedFinding, panel: Panel) -> Iterator[str]:
    level = min(panel.settings.confidence.level, Confidence.level)
    return saved.method_gaps(level, panel.counts.judgments / panel.counts.items)
