"""Runs one rater's session: which answer comes next, what becomes of each label, and the audit in the background."""

import threading
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Set
from typing import Any, NamedTuple

from judgeaudit.advice import Command, Option
from judgeaudit.audit.result import Audit
from judgeaudit.audit.rules.sequence import FUTILE
from judgeaudit.core.answer_record import answer_hash
from judgeaudit.core.digest import digest
from judgeaudit.core.formatting import count, quoted
from judgeaudit.core.item import replace_lone_surrogates
from judgeaudit.core.question import offers_not_applicable
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.sheet import KEY_COLUMN, Sheet, SheetRow
from judgeaudit.core.status import NOT_APPLICABLE
from judgeaudit.errors import InputError
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.labelling.blind_sheet import RowMaker
from judgeaudit.labelling.draw import shuffled
from judgeaudit.labelling.page import rows_data, served_page
from judgeaudit.labelling.result import LabellingStatus
from judgeaudit.labelling.served.labels_file import LabelsFile, LabelSlot
from judgeaudit.outputs.text import printable

_AUDIT_EVERY = 10
_LONGEST_NOTE = 5000
_MANY_SKIPPED, _FURTHEST_AHEAD = 5, 200
_OVERLAP_EVERY, _ENOUGH_OVERLAP = 3, 50
"""Every third answer is one that another rater has labelled, until 50 answers have two labels."""
_MESSAGES = {
    "settled": "The verdict is settled. You can stop.",
    "futile": "More labels would not settle the verdict. You can stop.",
    "finished": "Every answer is labelled.",
}


def answers_to_label(evidence: Evidence, in_file: Set[str]) -> set[str]:
    """Return the ids that are scored, in the half being audited, and not labelled elsewhere.

    `in_file` are the ids that have rows in the session's own labels file, which the rater may go back to.
    """
    scores, labels = evidence.scores, evidence.labels(Purpose.CONTINUE)
    labelled = set(zip(labels.ratings.id, labels.ratings.criterion, strict=True))
    asked = zip(scores.ratings.id, scores.ratings.criterion, strict=True)
    ids = {item_id for item_id, criterion in asked if item_id in in_file or (item_id, criterion) not in labelled}
    if half := evidence.half_for(Purpose.CONTINUE, evidence.histories):
        ids &= evidence.untaught(evidence.histories) if half == "test" else evidence.ids_in(half)
    if not ids:
        raise InputError(f"There is no scored answer left to label. Score more with {Command('score')}.")
    if textless := sorted(each for each in ids if answer_hash(scores.items.get(each)) is None):
        raise InputError(
            f"{len(textless):,} of the answers have no text ({quoted(textless)}). Give them with {Option('items')}."
        )
    return ids


class AnswerQueue:
    """The order in which one rater gets the answers. Each has their own, so two raters overlap only by design."""

    def __init__(self, ids: Collection[str], rater: str, file: LabelsFile, seed: int) -> None:
        self._rater, self._file = rater.casefold(), file
        self.given = list(dict.fromkeys(slot.id for slot in file.rows if slot.rater == self._rater and slot.id in ids))
        """These answers have been given to the rater so far, starting with those of earlier sessions."""
        self._waiting = dict.fromkeys(shuffled(set(ids).difference(self.given), seed, f"label {self._rater}"))
        self._place = {each: place for place, each in enumerate(self._waiting)}
        self.total = len(ids)

    def up_to(self, count: int) -> list[str]:
        """Return the rater's first `count` answers, choosing more as they are needed."""
        if len(self.given) < min(count, self.total):
            raters = Counter(item_id for _, item_id in {(slot.rater, slot.id) for slot in self._file.labelled()})
            while len(self.given) < min(count, self.total):
                self.given.append(chosen := self._next(raters))
                del self._waiting[chosen]
        return self.given[:count]

    def _next(self, raters: Counter[str]) -> str:
        """Choose the next answer. `raters` says how many people have labelled each."""
        is_overlaps_turn = len(self.given) % _OVERLAP_EVERY == 0
        if is_overlaps_turn and sum(count > 1 for count in raters.values()) < _ENOUGH_OVERLAP:
            by_one_other = [each for each, count in raters.items() if count == 1 and each in self._waiting]
            if by_one_other:
                return min(by_one_other, key=self._place.__getitem__)
        return next((each for each in self._waiting if each not in raters), next(iter(self._waiting)))


class InterimAudit(NamedTuple):
    """The outcome of one interim audit of the labels so far."""

    status: LabellingStatus = "labelling"
    report: str = ""
    """The report is in HTML."""
    error_text: str = ""
    """This says why the audit failed, if it did."""
    requested_for: Hashable = None
    """This identifies the state of the labels that the audit was requested for."""


def labelling_status(audit: Audit) -> LabellingStatus:
    unsettled = [each for judge in audit.judges for each in judge.criteria if each.verdict == "inconclusive"]
    if not unsettled:
        return "settled"
    return "futile" if all(FUTILE in {reason.code for reason in each.reasons} for each in unsettled) else "labelling"


class BackgroundAuditor:
    """Runs interim audits in a thread. All requests that arrive during one audit are met by the next."""

    def __init__(self, run_audit: Callable[[], InterimAudit]) -> None:
        self._run_audit = run_audit
        self.latest = InterimAudit()
        self._wanted: Hashable = None
        self._due, self._closed = threading.Event(), False
        threading.Thread(target=self._work, daemon=True).start()

    def request(self, labels: Hashable) -> None:
        """Request an audit, unless the last request was for the same state of the `labels`."""
        if labels != self._wanted:
            self._wanted = labels
            self._due.set()

    def _work(self) -> None:
        while self._due.wait() and not self._closed:
            self._due.clear()
            wanted = self._wanted
            try:
                self.latest = self._run_audit()._replace(requested_for=wanted)
            except Exception as error:  # the rater must hear of any failure, or would label for ever
                self.latest = InterimAudit(error_text=str(error) or repr(error), requested_for=wanted)

    def close(self) -> None:
        self._closed = True
        self._due.set()


class RequestRefused(Exception):
    """The session will never accept this request, so the page should not send it again."""


class LabellingSession:
    """Answers the requests of one rater's page, and saves each label to the file."""

    def __init__(
        self,
        *,
        rubric: Rubric,
        maker: RowMaker,
        rater: str,
        file: LabelsFile,
        turns: AnswerQueue,
        auditor: BackgroundAuditor,
        tell: Callable[[str], None],
    ) -> None:
        self._maker, self._rater, self._file, self._queue, self._auditor = maker, rater, file, turns, auditor
        self._tell, self._told = tell, ""
        self._columns = {criterion.name: column for column, criterion in maker.criteria.items()}
        self._unblinded: set[LabelSlot] = set()
        self.page = served_page(Sheet(rubric, maker.criteria, (), rater))

    def _row(self, item_id: str) -> SheetRow:
        return self._maker.row(item_id, swapped=int(digest(["sides", item_id, self._rater]), 16) % 2 == 1)

    def rows(self, start: int, size: int) -> dict[str, Any]:
        """Return rows, choosing each answer only as the page nears it. The page's requests may arrive out of order."""
        if start > len(self._queue.given) + _FURTHEST_AHEAD:
            raise RequestRefused("Rows are given in their order.")
        self._file.refresh()
        return rows_data(list(map(self._row, self._queue.up_to(start + size)[start:])))

    def state(self) -> dict[str, Any]:
        """Return the rater's labels and progress. Nothing in it depends on a score until there is no more to label."""
        self._file.refresh()
        labels = self._own_labels()
        done = sum(len(own["scores"]) == len(self._columns) for own in labels.values())
        is_finished = done == self._queue.total
        self._request_audit(is_finished)
        interim = self._auditor.latest
        # An interim audit that lacks the latest labels may say what a later audit would not.
        is_current = interim.requested_for == self._labels_hash and bool(interim.report)
        status: str = interim.status if is_current else "labelling"
        if is_finished and is_current and status == "labelling":
            status = "finished"
        message = _MESSAGES.get(status) or _progress_message(interim, skipped=len(labels) - done)
        if (news := interim.error_text or _MESSAGES.get(status)) and news != self._told:
            self._told = news
            self._tell(f"The audit failed: {news}" if interim.error_text else f"{news} Ctrl-C prints the verdict.")
        file = printable(self._file.path.name)
        return {"total": self._queue.total, "labels": labels, "status": status, "message": message, "file": file}

    def _own_labels(self) -> dict[str, dict[str, Any]]:
        place = {item_id: str(number) for number, item_id in enumerate(self._queue.given)}
        labels: dict[str, dict[str, Any]] = {}
        for slot, row in self._file.rows.items():
            if slot.rater == self._rater.casefold() and slot.id in place and slot.criterion in self._columns:
                own = labels.setdefault(place[slot.id], {"scores": {}, "note": row["note"]})
                if row["score"]:
                    own["scores"][self._columns[slot.criterion]] = row["score"]
        return labels

    @property
    def _labels_hash(self) -> int:
        return hash(tuple((slot, row["score"]) for slot, row in self._file.rows.items()))

    def _request_audit(self, is_finished: bool) -> None:
        """Request an audit for each batch of labels.

        Once the rater may stop, every change is audited, so that a later audit of the file says the same.
        """
        given = Counter((slot.rater, slot.id) for slot in self._file.labelled())
        batches = sum(labels >= len(self._columns) for labels in given.values()) // _AUDIT_EVERY
        may_stop = is_finished or self._auditor.latest.status != "labelling"
        self._auditor.request(self._labels_hash if may_stop else ("batch", batches))

    def label(self, number: int, column: str, label: str | None) -> None:
        if (criterion := self._maker.criteria.get(column)) is None:
            raise RequestRefused("There is no such criterion.")
        if label is not None and not (label == NOT_APPLICABLE and offers_not_applicable(criterion)):
            if (value := criterion.scale.find(label)) is None:
                raise RequestRefused(f"That is not on the scale ({criterion.scale.describe()}).")
            label = criterion.scale.label(value)
        slot = self._slot(number, criterion.name)
        if slot in self._unblinded and self._file.rows[slot]["score"] != label:
            raise RequestRefused(
                "The report has shown the judge's scores, so a change to this label would not be blind."
            )
        self._change(number, lambda rows: rows[slot].update(score=label or ""))

    def note(self, number: int, note: str) -> None:
        if len(note) > _LONGEST_NOTE:
            raise RequestRefused(f"A note can have at most {_LONGEST_NOTE:,} characters.")
        slots, text = (
            [self._slot(number, name) for name in self._columns],
            printable(replace_lone_surrogates(note)).strip(),
        )

        def write(rows: dict[LabelSlot, dict[str, str]]) -> None:
            for slot in slots:
                rows[slot]["note"] = text

        self._change(number, write)

    def _slot(self, number: int, criterion: str) -> LabelSlot:
        if not 0 <= number < len(self._queue.given):
            raise RequestRefused("There is no such row.")
        return LabelSlot(self._rater.casefold(), self._queue.given[number], criterion)

    def _change(self, number: int, change: Callable[[dict[LabelSlot, dict[str, str]]], None]) -> None:
        """Save a change to one answer. Earlier answers get rows too, so that an audit knows which were passed over."""
        with self._file.changing() as rows:
            for slot in (self._slot(each, name) for each in range(number + 1) for name in self._columns):
                if slot not in rows:
                    row = self._row(slot.id)
                    rows[slot] = {"id": printable(row.shown_id), "criterion": slot.criterion, "score": "", "note": ""}
                    rows[slot] |= {"rater": self._rater, KEY_COLUMN: row.key}
            change(rows)

    def report(self) -> str:
        if self.state()["status"] == "labelling":
            raise RequestRefused("There is no report until the verdict is settled, so that the labels stay blind.")
        self._unblinded.update(self._file.labelled())
        return self._auditor.latest.report


def _progress_message(interim: InterimAudit, skipped: int) -> str:
    """Return what the rater should know while the verdict is open, or an empty string."""
    if interim.error_text:
        return "Your labels are saved, but the audit behind this page has failed. The terminal says why."
    if interim.status != "labelling":
        return "This may be enough. Pause for a moment, while your latest labels are checked."
    if skipped >= _MANY_SKIPPED:
        return f"{count(skipped, 'answer')} are not fully labelled. Go back to them: no verdict can pass over many."
    return ""
