"""Decides which answers a rater is asked about, and which of their criteria and checks."""

from collections import defaultdict
from collections.abc import Set
from typing import NamedTuple

from judgeaudit.advice import Command, Option
from judgeaudit.core.answer_record import answer_hash
from judgeaudit.core.formatting import quoted
from judgeaudit.core.sheet import ShownCheck
from judgeaudit.errors import InputError
from judgeaudit.evidence.eligibility import Exclusion, Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.shown_checks import checks_now
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.labelling.blind_sheet import RowMaker
from judgeaudit.labelling.draw import asked_subjects
from judgeaudit.labelling.page import Part, parts_of
from judgeaudit.labelling.served.edited_questions import names_now
from judgeaudit.labelling.served.label_rows import LabelRows, LabelSlot, key_of


def unlabelled_subjects(evidence: Evidence) -> set[tuple[str, str, str]]:
    """Return what the judge was asked that has no label that counts, as `Rating.subject` names it."""
    return asked_subjects(evidence.scores).difference(evidence.labels(Purpose.CONTINUE).ratings.subjects)


def answers_to_label(evidence: Evidence, in_file: Set[str]) -> set[str]:
    """Return the ids that are scored, in the half being audited, and not labelled elsewhere.

    `in_file` are the ids that have rows in the session's own labels file, which the rater may go back to.
    """
    scores = evidence.scores
    ids = {item_id for item_id, *_ in unlabelled_subjects(evidence)} | (scores.asked_ids & in_file)
    if half := evidence.half_for(Purpose.CONTINUE, evidence.histories):
        ids &= evidence.untaught(evidence.histories) if half == "test" else evidence.ids_in(half)
    if not ids and scores.unjudged:
        raise InputError(f"Every answer has a label already. Run {Command('score')} next.")
    if not ids:
        raise InputError(f"There is no scored answer left to label. Score more with {Command('score')}.")
    if textless := sorted(each for each in ids if answer_hash(scores.items.get(each)) is None):
        raise InputError(
            f"{len(textless):,} of the answers have no text ({quoted(textless)}). Give them with {Option('items')}."
        )
    return ids


class Ask(NamedTuple):
    """One label that a rater is asked for, and the row of the file that takes it."""

    part: Part
    slot: LabelSlot


class Asks:
    """What one rater is asked about each answer, which stays the same throughout a session.

    That is every criterion and check, unless an answer with a checklist has been begun: its other labels are in another
    file, or its checklist has been edited since. Then only what it lacks is asked.
    """

    def __init__(self, evidence: Evidence, maker: RowMaker, rater: str, rows: LabelRows, options: ReadOptions) -> None:
        self._maker, self._rater = maker, rater.casefold()
        self._asks: dict[str, dict[str, Ask]] = {}
        self.has_checks = any(each.scale.per_check for each in maker.criteria.values())
        self.begun: set[str] = set()
        """These answers come first, since they have no score from people until they are finished."""
        self._slots = _current_slots(rows, evidence, options)
        if not self.has_checks:
            return
        self._lacking, self._in_file = unlabelled_subjects(evidence), {slot.id for slot in rows}
        self._own = {item_id for name, item_id, *_ in self._slots if name == self._rater}
        labels, in_hand = evidence.labels(Purpose.CONTINUE), {key[1:] for key in self._slots}
        self.begun = {item_id for item_id, *_ in self._lacking - in_hand} & labels[~labels.routed].ids
        self.begun |= evidence.left_out(Purpose.CONTINUE).get(Exclusion.OTHER_QUESTION, set())

    def of(self, item_id: str) -> dict[str, Ask]:
        """Return what is asked about an answer, by the page's name for it: its column or, with checks, its place."""
        if item_id not in self._asks:
            parts = parts_of(self._maker.criteria, self._maker.checks_of(item_id))
            if self.has_checks:
                asks = {str(place): each for place, each in enumerate(self._wanted(item_id, parts))}
            else:
                slots = ((part, LabelSlot(self._rater, item_id, part.criterion.name)) for part in parts)
                asks = {part.column: Ask(part, self._slots.get(slot, slot)) for part, slot in slots}
            self._asks[item_id] = asks
        return self._asks[item_id]

    def _wanted(self, item_id: str, parts: list[Part]) -> list[Ask]:
        every, wanted = [], []
        for part in parts:
            subject = item_id, part.criterion.name, part.check.id if part.check else ""
            earlier = self._slots.get((self._rater, *subject))
            shown = ShownCheck.of(part.check).name if part.check else ""
            every.append(ask := Ask(part, earlier or LabelSlot(self._rater, item_id, part.criterion.name, shown)))
            if earlier or subject in self._lacking:
                wanted.append(ask)
        is_second_opinion = item_id in self._in_file and item_id not in self._own and item_id not in self.begun
        return every if is_second_opinion or not wanted else wanted


def _current_slots(
    rows: LabelRows, evidence: Evidence, options: ReadOptions
) -> dict[tuple[str, str, str, str], LabelSlot]:
    """Return the rows that still ask what they did, by rater, answer, and their criterion and check as now named."""
    found: dict[tuple[str, str, str, str], LabelSlot] = {}
    shown = defaultdict[tuple[str, str, str], dict[ShownCheck, LabelSlot]](dict)
    for slot, name in names_now(rows, evidence.scores.rubric, options).items():
        if check := key_of(rows[slot]).check:
            shown[slot.rater, slot.id, name][check] = slot
        else:
            found[slot._replace(criterion=name)] = slot
    for (rater, item_id, criterion), slots in shown.items():
        for check, now in checks_now(slots, evidence.scores.checklist(item_id)).items():
            if not now.is_reworded:
                found[rater, item_id, criterion, now.id] = slots[check]
    return found
