"""Runs one rater's session: which answer comes next, what becomes of each label, and the audit in the background."""

import threading
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Set
from typing import Any, NamedTuple

from judgeaudit.audit.result import Audit
from judgeaudit.audit.rules.sequence import FUTILE
from judgeaudit.core.checklist import CHECK_COLUMN
from judgeaudit.core.formatting import count
from judgeaudit.core.item import excerpt, replace_lone_surrogates
from judgeaudit.core.question import offers_not_applicable
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.sheet import (
    ASKED_COLUMN,
    BLIND_SCORE_COLUMN,
    CHECK_TEXT_COLUMN,
    KEY_COLUMN,
    SWAPPED_NOTE,
    Order,
    Place,
    Sheet,
    SheetKey,
    SheetRow,
    as_swapped,
    is_served_swapped,
)
from judgeaudit.core.status import NOT_APPLICABLE
from judgeaudit.evidence.growth import Pool
from judgeaudit.inputs.label_columns import open_sheet
from judgeaudit.inputs.ratings import BLIND_COLUMN
from judgeaudit.inputs.starter_rubric import ENOUGH_FOR_A_RUBRIC
from judgeaudit.inputs.table import Table
from judgeaudit.labelling.blind_sheet import RowMaker
from judgeaudit.labelling.draw import shuffled
from judgeaudit.labelling.failure_notes import can_fail, is_failure
from judgeaudit.labelling.page import LONGEST_NOTE, rows_data, served_page
from judgeaudit.labelling.result import LabellingStatus
from judgeaudit.labelling.served.asking import Asks
from judgeaudit.labelling.served.label_rows import CONFLICTING, LabelRows, LabelSlot, label_of, was_shown
from judgeaudit.labelling.served.labels_file import LabelsFile
from judgeaudit.outputs.text import printable

_AUDIT_EVERY = 10
_LONGEST_CHECK_TEXT = 200
_MANY_SKIPPED, _FURTHEST_AHEAD = 5, 200
_OVERLAP_EVERY, _ENOUGH_OVERLAP = 3, 50
"""Every third answer is one that another rater has labelled or will label, until 50 answers have two labels."""
_MESSAGES = {
    "settled": "The verdict is settled. You can stop.",
    "futile": "More labels would not settle the verdict. You can stop.",
    "finished": "Every answer is labelled.",
}
_COMPARISON_MESSAGES = {
    "settled": "The comparison is settled, so no more labels are asked for.",
    "futile": "More labels are unlikely to settle the comparison, so no more are asked for.",
    "finished": "Every answer that bears on the comparison is labelled, and it is still not settled.",
}


def shown_elsewhere(tables: list[Table], rater: str, rubric: Rubric) -> set[str]:
    """Return the ids of the answers that other labels files record as shown to this rater in a report."""
    sheets = (open_sheet(table, rubric).table for table in tables if KEY_COLUMN in table.columns)
    return {
        item_id
        for sheet in sheets
        if "criterion" in sheet.columns
        for item_id, name, blind in zip(sheet.ids(), sheet.texts("rater"), sheet.texts(BLIND_COLUMN), strict=True)
        if name.casefold() == rater.casefold() and was_shown({BLIND_COLUMN: blind})
    }


class AnswerQueue:
    """The order in which one rater gets the answers. Each has their own, so two raters overlap only by design.

    Answers are drawn in units, such as the answers to one case. A unit comes whole and shuffled, so that a strict rater
    lowers every system alike and no place in it belongs to one. With `largest_first`, smaller units come last. Units
    that hold an answer in `begun` come first.
    """

    def __init__(
        self,
        units: Mapping[str, Collection[str]],
        rater: str,
        file: LabelsFile,
        seed: int,
        largest_first: bool = False,
        begun: Set[str] = frozenset(),
        *,
        pool: Pool,
        by_case: bool = False,
    ) -> None:
        self._rater, self._file, self._seed = rater.casefold(), file, seed
        closed = file.closed_to(rater)
        self._units = {name: ids for name, own in units.items() if (ids := set(own) - closed)}
        self._ids = set[str]().union(*self._units.values())
        own_rows = (slot.id for slot in file.rows if slot.rater == self._rater and slot.id in self._ids)
        self.given = list(dict.fromkeys(own_rows))
        """These answers have been given to the rater so far, starting with those of earlier sessions."""
        self._taken, self.total = set(self.given), len(self._ids)

        self._pool, self._is_retraceable, self._drawn_in = pool, not largest_first, dict[str, Order]()
        self._own, self._shared = Order(f"label {self._rater}", seed, by_case), Order("shared by raters", seed, by_case)

        def in_order(order: Order) -> list[str]:
            names = shuffled(self._units, seed, order.purpose)
            return sorted(names, key=lambda name: -len(units[name])) if largest_first else names

        order = in_order(self._own)
        self._waiting = dict.fromkeys(name for name in order if not self._units[name] <= self._taken)
        self._shared_order = in_order(self._shared)
        if last := [name for name in self._waiting if self._units[name].intersection(self.given[-1:])]:
            self._give(last[0])
        for name in [each for each in self._waiting if not self._units[each].isdisjoint(begun)]:
            self._give(name)

    def up_to(self, count: int) -> list[str]:
        """Return the rater's first `count` answers, choosing more as they are needed."""
        if len(self.given) < min(count, self.total):
            raters = Counter(item_id for _, item_id in {(slot.rater, slot.id) for slot in self._file.labelled()})
            while len(self.given) < min(count, self.total):
                unit, order = self._next(raters)
                self._drawn_in |= dict.fromkeys(self._units[unit] - self._taken, order)
                self._give(unit)
        return self.given[:count]

    def place_of(self, item_id: str) -> Place | None:
        """Return where an answer stood in the draw, or None unless this session drew it."""
        if (order := self._drawn_in.get(item_id)) is None:
            return None
        return self._pool.place(item_id, order if self._is_retraceable else None)

    def _give(self, unit: str) -> None:
        self.given += shuffled(self._units[unit] - self._taken, self._seed, f"within {unit} for {self._rater}")
        del self._waiting[unit]

    def _next(self, raters: Counter[str]) -> tuple[str, Order]:
        """Choose the next unit, and say from which order. `raters` says how many people have labelled each answer."""

        def labelled_by(unit: str) -> int:
            return min(raters[each] for each in self._units[unit])

        is_overlaps_turn = (len(self._units) - len(self._waiting)) % _OVERLAP_EVERY == 0
        if is_overlaps_turn and sum(count > 1 for count in raters.values()) < _ENOUGH_OVERLAP:
            # Answers are chosen ahead of their labels, so raters who start together meet in an order that they share.
            for others in (1, 0):
                shared = (each for each in self._shared_order if each in self._waiting and labelled_by(each) == others)
                if (chosen := next(shared, None)) is not None:
                    return chosen, self._shared
        return next((each for each in self._waiting if not labelled_by(each)), next(iter(self._waiting))), self._own

    def owed_before_the_report(self) -> int:
        """Return how many more answers a rater who joined late must label before the report is theirs to see.

        It quotes the other raters' answers, which are the ones that a second rater is there to check. The rater is owed
        it once they have labelled half as many as the busiest, or no more second labels are wanted.
        """
        labelled = {(slot.rater, slot.id) for slot in self._file.labelled()}
        by_rater, raters = Counter(rater for rater, _ in labelled), Counter(item_id for _, item_id in labelled)
        closed = self._file.closed_to(self._rater)
        to_check = sum(
            raters[each] == 1 and (self._rater, each) not in labelled and each not in closed for each in self._ids
        )
        wanted = min(to_check, _ENOUGH_OVERLAP - sum(count > 1 for count in raters.values()))
        behind = max(by_rater.values(), default=0) // 2 - by_rater[self._rater]
        return max(min(behind, wanted * _OVERLAP_EVERY), 0)


class InterimAudit(NamedTuple):
    """The outcome of one interim audit of the labels so far."""

    status: LabellingStatus = "labelling"
    report: str = ""
    """The report is in HTML."""
    quoted: frozenset[str] = frozenset()
    """These are the ids of the answers that the report shows with the judge's score."""
    error_text: str = ""
    """This says why the audit failed, if it did."""
    requested_for: Hashable = None
    """This identifies the state of the labels that the audit was requested for."""


def labelling_status(audit: Audit) -> LabellingStatus:
    unsettled = [each for judge in audit.judges for each in judge.criteria if each.verdict == "inconclusive"]
    if not unsettled:
        return "settled"
    return "futile" if all(FUTILE in {reason.code for reason in each.reasons} for each in unsettled) else "labelling"


def quoted_answers(audit: Audit) -> frozenset[str]:
    """Return the ids of the answers that any part of the audit quotes."""

    def ids_in(part: object) -> Iterator[str]:
        if isinstance(part, dict):
            if isinstance(item_id := part.get("id"), str):
                yield item_id
            part = list(part.values())
        if isinstance(part, list | tuple):
            for each in part:
                yield from ids_in(each)

    return frozenset(ids_in(audit.model_dump()))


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
        asks: Asks,
        rater: str,
        file: LabelsFile,
        turns: AnswerQueue,
        auditor: BackgroundAuditor,
        tell: Callable[[str], None],
        is_comparison: bool = False,
        has_a_judge: bool = True,
    ) -> None:
        self._has_a_judge = has_a_judge
        self._is_comparison, self._messages = is_comparison, _COMPARISON_MESSAGES if is_comparison else _MESSAGES
        self._maker, self._rater, self._file, self._queue, self._auditor = maker, rater, file, turns, auditor
        self._tell, self._told = tell, ""
        self._asks = asks
        self._has_pairs = any(criterion.scale.paired for criterion in maker.criteria.values())
        self.page = served_page(Sheet(rubric, maker.criteria, (), rater))

    def _row(self, item_id: str) -> SheetRow:
        return self._maker.for_the_page(item_id, swapped=is_served_swapped(item_id, self._rater))

    def _as_stored(self, note: str, item_id: str) -> str:
        return as_swapped(note) if self._has_pairs and is_served_swapped(item_id, self._rater) else note

    def rows(self, start: int, size: int) -> dict[str, Any]:
        """Return rows, choosing each answer only as the page nears it. The page's requests may arrive out of order."""
        if start > len(self._queue.given) + _FURTHEST_AHEAD:
            raise RequestRefused("Rows are given in their order.")
        self._file.refresh()
        ids = self._queue.up_to(start + size)[start:]
        return rows_data([(self._row(each), [ask.part for ask in self._asks.of(each).values()]) for each in ids])

    def state(self) -> dict[str, Any]:
        """Return the rater's labels and progress. Nothing in it depends on a score until there is no more to label."""
        self._file.refresh()
        labels = self._own_labels()
        whole = {
            item_id
            for number, item_id in enumerate(self._queue.given)
            if (own := labels.get(str(number))) and len(own["scores"]) == len(self._asks.of(item_id))
        }
        done = len(whole)
        closed_ids = self._file.closed_to(self._rater)
        closed = [number for number, item_id in enumerate(self._queue.given) if item_id in closed_ids]
        is_finished = done + len(closed) == self._queue.total
        self._request_audit(is_finished, whole)
        interim = self._auditor.latest
        # An interim audit that lacks the latest labels may say what a later audit would not.
        is_current = interim.requested_for == self._labels_hash and bool(interim.report)
        status: str = interim.status if is_current else "labelling"
        if is_finished and is_current and status == "labelling":
            status = "finished"
        skipped = len(labels.keys() - set(map(str, closed))) - done
        message = self._messages.get(status) or _progress_message(interim, skipped)
        if not self._has_a_judge:
            message = message or self._first_reading_message(labels, done, is_finished)
        # A comparison asks for nothing new while it may be over, so that the check can catch up with the labels.
        stops_asking = self._is_comparison and interim.status != "labelling"
        if interim.status != "labelling" and not is_finished and (owed := self._queue.owed_before_the_report()):
            status, stops_asking = "labelling", False
            message = (
                "Your labels check those of the other raters. So that they stay blind, the report is held back for "
                f"about {count(owed, 'more answer')}."
            )
        if (news := interim.error_text or self._messages.get(status)) and news != self._told:
            self._told = news
            self._tell(f"The audit failed: {news}" if interim.error_text else f"{news} Ctrl-C prints the verdict.")
        return {
            "total": self._queue.total,
            "asked": max(map(int, labels), default=-1) + 1 if stops_asking else self._queue.total,
            "labels": labels,
            "closed": closed,
            "status": status,
            "message": message,
            "conflicts": printable(self._file.conflicts(self._rater)),
            "file": printable(self._file.path.name),
        }

    def _first_reading_message(self, labels: Mapping[str, Mapping[str, Any]], done: int, is_finished: bool) -> str:
        """Say where the rater stands before any judge has run, when there is no verdict to settle."""
        failed = [own for number, own in labels.items() if self._has_failed(int(number), own["scores"])]
        bare = sum(not own["note"] for own in failed)
        so_far = f"{len(failed):,} failed so far{f', {bare:,} with no note' * bool(bare)}. " * bool(failed)
        if done >= ENOUGH_FOR_A_RUBRIC or is_finished:
            return f"{so_far}You have read enough to write a rubric. Press Ctrl-C in the terminal for the next step."
        if any(map(can_fail, self._maker.criteria.values())):
            ask = "Before you fail an answer, add a note (C) on what is wrong."
        else:
            ask = "Before you choose, add a note (C) on what decides it."
        return f"{so_far}{ask} Read about {ENOUGH_FOR_A_RUBRIC} answers."

    def _has_failed(self, number: int, labels: Mapping[str, str]) -> bool:
        asks = self._asks.of(self._queue.given[number])
        given = ((asks[name].part, asks[name].part.criterion.scale.find(label)) for name, label in labels.items())
        return any(
            value is not None and is_failure(part.criterion, value, bool(part.check and part.check.is_fault))
            for part, value in given
        )

    def _own_labels(self) -> dict[str, dict[str, Any]]:
        labels: dict[str, dict[str, Any]] = {}
        for number, item_id in enumerate(self._queue.given):
            asks = self._asks.of(item_id)
            for name, ask in asks.items():
                if (row := self._file.rows.get(ask.slot)) is None or (row.get(ASKED_COLUMN) and not label_of(row)):
                    continue
                own = labels.setdefault(str(number), {"scores": {}, "note": ""})
                own["note"] = own["note"] or self._as_stored(row["note"], item_id)
                if self._asks.has_checks:
                    own["parts"] = len(asks)
                if label_of(row):
                    own["scores"][name] = label_of(row)
        return labels

    @property
    def _labels_hash(self) -> int:
        return hash(tuple((slot, label_of(row)) for slot, row in self._file.rows.items() if not row.get(ASKED_COLUMN)))

    def _request_audit(self, is_finished: bool, whole: Set[str]) -> None:
        """Request an audit for each batch of answers. `whole` are those that the rater has labelled in full.

        Once the rater may stop, every change is audited, so that a later audit of the file says the same.
        """
        given = Counter((slot.rater, slot.id) for slot in self._file.labelled())
        done = sum(labels >= len(self._asks.of(item_id)) for (_, item_id), labels in given.items())
        # One reworded check may be all that a verdict waits for.
        batches = done // _AUDIT_EVERY, len(self._asks.begun & whole)
        may_stop = is_finished or self._auditor.latest.status != "labelling"
        self._auditor.request(self._labels_hash if may_stop else ("batch", batches))

    def label(self, number: int, column: str, label: str | None) -> None:
        if (ask := self._asks.of(self._answer(number)).get(column)) is None:
            raise RequestRefused("There is no such criterion.")
        criterion, slot = ask.part.criterion, ask.slot
        if label is not None and not (label == NOT_APPLICABLE and offers_not_applicable(criterion)):
            if (value := criterion.scale.find(label)) is None:
                raise RequestRefused(f"That is not on the scale ({criterion.scale.describe()}).")
            label = criterion.scale.label(value)

        def write(rows: dict[LabelSlot, dict[str, str]]) -> None:
            if was_shown(rows[slot]) and label_of(rows[slot]) != (label or ""):
                raise RequestRefused(
                    "The report has shown you the judge's scores, so a new label on this answer would not be blind."
                )
            rows[slot]["score"] = label or ""
            rows[slot].pop(f"{CONFLICTING}score", None)

        self._change(number, write)

    def note(self, number: int, note: str) -> None:
        if len(note.removeprefix(SWAPPED_NOTE)) > LONGEST_NOTE:
            raise RequestRefused(f"A note can have at most {LONGEST_NOTE:,} characters.")
        slots, text = (
            [ask.slot for ask in self._asks.of(self._answer(number)).values()],
            printable(replace_lone_surrogates(note)).strip(),
        )

        def write(rows: dict[LabelSlot, dict[str, str]]) -> None:
            for slot in slots:
                rows[slot]["note"] = self._as_stored(text, slot.id)

        self._change(number, write)

    def _answer(self, number: int) -> str:
        if not 0 <= number < len(self._queue.given):
            raise RequestRefused("There is no such row.")
        return self._queue.given[number]

    def _change(self, number: int, change: Callable[[dict[LabelSlot, dict[str, str]]], None]) -> None:
        """Save a change to one answer. Earlier answers get rows too, so that an audit knows which were passed over."""
        with self._file.changing() as rows:
            for item_id in self._queue.given[: number + 1]:
                rows |= self._blank_rows(item_id, rows)
            change(rows)

    def _blank_rows(self, item_id: str, rows: LabelRows) -> LabelRows:
        """Return the rows that `rows` lacks for what is asked about this answer."""
        if not (lacking := [ask for ask in self._asks.of(item_id).values() if ask.slot not in rows]):
            return {}
        row = self._maker.row(item_id, swapped=False, place=self._queue.place_of(item_id))
        blank, key = LabelRows(), SheetKey.decode(row.key)
        for part, slot in lacking:
            cells = {"id": printable(row.shown_id), "criterion": slot.criterion, "score": "", "note": ""}
            if check := part.check:
                text = excerpt(" ".join(printable(check.text or "").split()), _LONGEST_CHECK_TEXT) or ""
                cells |= {CHECK_COLUMN: printable(check.id), CHECK_TEXT_COLUMN: text}
            blank[slot] = cells | {"rater": self._rater, KEY_COLUMN: key.for_check(check).encode()}
        return blank

    @property
    def is_held_back(self) -> bool:
        """Whether the rater has other raters' labels to check before seeing any figure."""
        return self._queue.owed_before_the_report() > 0

    def report(self) -> str:
        if self.state()["status"] == "labelling" or not (interim := self._auditor.latest).report:
            raise RequestRefused(
                "The report is not ready. It shows the judge's scores, which could sway your labels, so it waits until "
                "your latest labels are checked and no more are needed. The labelling page links to it then."
            )
        self.record_as_shown(interim.quoted)
        return interim.report

    def record_as_shown(self, quoted_ids: Set[str]) -> None:
        """Record in the file that the rater is about to see an audit, which quotes these answers.

        Their own labels are fixed as they stand, since even the totals tell which way the judge went. The quoted
        answers can no longer be labelled by them.
        """
        rater = self._rater.casefold()
        shown = [ask.slot for item_id in sorted(quoted_ids) for ask in self._asks.of(item_id).values()]
        self._file.refresh()
        shown += [slot for slot in self._file.labelled() if slot.rater == rater]
        if all(was_shown(self._file.rows.get(slot, {})) for slot in shown):
            return
        with self._file.changing() as rows:
            for item_id in sorted(quoted_ids):
                rows |= {slot: row | {ASKED_COLUMN: "false"} for slot, row in self._blank_rows(item_id, rows).items()}
            for slot in shown:
                if slot in rows and not was_shown(row := rows[slot]):
                    row |= {BLIND_SCORE_COLUMN: row["score"]} if row["score"] else {BLIND_COLUMN: "false"}


def _progress_message(interim: InterimAudit, skipped: int) -> str:
    """Return what the rater should know while the verdict is open, or an empty string."""
    if interim.error_text:
        return "Your labels are saved, but the audit behind this page has failed. The terminal says why."
    if interim.status != "labelling":
        return "This may be enough. Pause for a moment, while your latest labels are checked."
    if skipped >= _MANY_SKIPPED:
        return f"{count(skipped, 'answer')} are not fully labelled. Go back to them: no verdict can pass over many."
    return ""
