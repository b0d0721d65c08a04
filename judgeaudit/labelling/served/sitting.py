"""One rater at work: what the page is told, and what becomes of each label."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from judgeaudit.core.asking import offers_not_applicable
from judgeaudit.core.digest import digest
from judgeaudit.core.item import mend_surrogates
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.sheet import Sheet, SheetRow
from judgeaudit.core.sheet_key import KEY_COLUMN
from judgeaudit.core.status import NOT_APPLICABLE
from judgeaudit.core.wording import count
from judgeaudit.labelling.blind_sheet import RowMaker
from judgeaudit.labelling.page import rows_data, served_page
from judgeaudit.labelling.served.labels_file import LabelsFile, LabelSlot
from judgeaudit.labelling.served.looks import BackgroundAuditor, Look
from judgeaudit.labelling.served.turns import Turns
from judgeaudit.outputs.text import printable

LOOK_EVERY = 10
LONGEST_NOTE = 5000
_MANY_SKIPPED, _FURTHEST_AHEAD = 5, 200
_MESSAGES = {
    "settled": "The verdict is settled. You can stop.",
    "futile": "More labels would not settle the verdict. You can stop.",
    "finished": "Every answer is labelled.",
}


class Refused(Exception):
    """A change that will never be taken."""


def _hold_up(look: Look, skipped: int) -> str:
    if look.trouble:
        return "Your labels are saved, but the audit behind this page has failed. The terminal says why."
    if look.status != "labelling":
        return "This may be enough. Pause for a moment, while your latest labels are checked."
    if skipped >= _MANY_SKIPPED:
        return f"{count(skipped, 'answer')} are not fully labelled. Go back to them: no verdict can pass over many."
    return ""


class Sitting:
    def __init__(
        self,
        *,
        rubric: Rubric,
        maker: RowMaker,
        rater: str,
        file: LabelsFile,
        turns: Turns,
        auditor: BackgroundAuditor,
        tell: Callable[[str], None],
    ) -> None:
        self._maker, self._rater, self._file, self._turns, self._auditor = maker, rater, file, turns, auditor
        self._tell, self._told = tell, ""
        self._columns = {criterion.name: column for column, criterion in maker.criteria.items()}
        self._seen_with_the_judge: set[LabelSlot] = set()
        self.page = served_page(Sheet(rubric, maker.criteria, (), rater))

    def _row(self, item_id: str) -> SheetRow:
        return self._maker.row(item_id, swapped=int(digest(["sides", item_id, self._rater]), 16) % 2 == 1)

    def rows(self, start: int, size: int) -> dict[str, Any]:
        """An answer is given its turn only when the page comes near it. Its requests may overtake each other."""
        if start > len(self._turns.given) + _FURTHEST_AHEAD:
            raise Refused("Rows are given in their order.")
        self._file.refresh()
        return rows_data(list(map(self._row, self._turns.up_to(start + size)[start:])))

    def state(self) -> dict[str, Any]:
        """Nothing in it depends on a score, until there is no more to label."""
        self._file.refresh()
        labels = self._own_labels()
        done = sum(len(own["scores"]) == len(self._columns) for own in labels.values())
        is_finished = done == self._turns.total
        self._ask_for_a_look(is_finished)
        look = self._auditor.latest
        # A look that lacks the latest labels may say what a later audit would not.
        is_current = look.of == self._content and bool(look.report)
        status: str = look.status if is_current else "labelling"
        if is_finished and is_current and status == "labelling":
            status = "finished"
        message = _MESSAGES.get(status) or _hold_up(look, skipped=len(labels) - done)
        if (news := look.trouble or _MESSAGES.get(status)) and news != self._told:
            self._told = news
            self._tell(f"The audit failed: {news}" if look.trouble else f"{news} Ctrl-C prints the verdict.")
        file = printable(self._file.path.name)
        return {"total": self._turns.total, "labels": labels, "status": status, "message": message, "file": file}

    def _own_labels(self) -> dict[str, dict[str, Any]]:
        place = {item_id: str(number) for number, item_id in enumerate(self._turns.given)}
        labels: dict[str, dict[str, Any]] = {}
        for slot, row in self._file.rows.items():
            if slot.rater == self._rater.casefold() and slot.id in place and slot.criterion in self._columns:
                own = labels.setdefault(place[slot.id], {"scores": {}, "note": row["note"]})
                if row["score"]:
                    own["scores"][self._columns[slot.criterion]] = row["score"]
        return labels

    @property
    def _content(self) -> int:
        return hash(tuple((slot, row["score"]) for slot, row in self._file.rows.items()))

    def _ask_for_a_look(self, is_finished: bool) -> None:
        """Once it has said that the rater can stop, every change is looked at, so that a later audit says the same."""
        given = Counter((slot.rater, slot.id) for slot in self._file.labelled())
        batches = sum(labels >= len(self._columns) for labels in given.values()) // LOOK_EVERY
        may_stop = is_finished or self._auditor.latest.status != "labelling"
        self._auditor.look_at(self._content if may_stop else ("batch", batches))

    def label(self, number: int, column: str, label: str | None) -> None:
        if (criterion := self._maker.criteria.get(column)) is None:
            raise Refused("There is no such criterion.")
        if label is not None and not (label == NOT_APPLICABLE and offers_not_applicable(criterion)):
            if (value := criterion.scale.find(label)) is None:
                raise Refused(f"That is not on the scale ({criterion.scale.describe()}).")
            label = criterion.scale.label(value)
        slot = self._slot(number, criterion.name)
        if slot in self._seen_with_the_judge and self._file.rows[slot]["score"] != label:
            raise Refused("The report has shown the judge's scores, so a change to this label would not be blind.")
        self._change(number, lambda rows: rows[slot].update(score=label or ""))

    def note(self, number: int, note: str) -> None:
        if len(note) > LONGEST_NOTE:
            raise Refused(f"A note can have at most {LONGEST_NOTE:,} characters.")
        slots, text = [self._slot(number, name) for name in self._columns], printable(mend_surrogates(note)).strip()

        def write(rows: dict[LabelSlot, dict[str, str]]) -> None:
            for slot in slots:
                rows[slot]["note"] = text

        self._change(number, write)

    def _slot(self, number: int, criterion: str) -> LabelSlot:
        if not 0 <= number < len(self._turns.given):
            raise Refused("There is no such row.")
        return LabelSlot(self._rater.casefold(), self._turns.given[number], criterion)

    def _change(self, number: int, change: Callable[[dict[LabelSlot, dict[str, str]]], None]) -> None:
        """The answers before this one get their rows too, so that an audit knows which were passed over."""
        with self._file.changing() as rows:
            for slot in (self._slot(each, name) for each in range(number + 1) for name in self._columns):
                if slot not in rows:
                    row = self._row(slot.id)
                    rows[slot] = {"id": printable(row.shown_id), "criterion": slot.criterion, "score": "", "note": ""}
                    rows[slot] |= {"rater": self._rater, KEY_COLUMN: row.key}
            change(rows)

    def report(self) -> str:
        if self.state()["status"] == "labelling":
            raise Refused("There is no report until the verdict is settled, so that the labels stay blind.")
        self._seen_with_the_judge.update(self._file.labelled())
        return self._auditor.latest.report
