"""Reads one judge's rows in a run file, and decides which of its scores and probe trials still count."""

import json
import math
import sqlite3
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain, islice, starmap
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from judgeaudit.advice import Command
from judgeaudit.core.checklist import checklist_of
from judgeaudit.core.item import Item
from judgeaudit.core.judge import Provenance
from judgeaudit.core.probe import Trial, Variant
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.scale import Scale
from judgeaudit.store import format1
from judgeaudit.store.batches import calls_batched
from judgeaudit.store.provenance import JudgmentSet, provenance_of
from judgeaudit.store.records import (
    Setup,
    TextMatch,
    VariantRecord,
    confidence_and_probabilities,
    sent_part,
    wordings_of,
)
from judgeaudit.store.schema import JOIN_OUTCOME

_HASHED = "setup_hash, criterion, wording_hash, item, text_hash, asked.key"
_OF_JUDGE = {False: "judge = ? AND variant = ''", True: "judge = ? AND variant > ''"}
_ROWS_A_BATCH = 1024

_STALE_BY_MATCH = {"different": "text", "incomplete": "unshown"}
_WHY_LEFT_OUT = {
    "setup": "made with another model, address or settings",
    "criterion": "on criteria that the latest rubric does not have",
    "wording": "made under an earlier wording or scale of a criterion",
    "text": "of an earlier text of an item",
    "check": "of a check that has been edited or removed, or of an earlier text of its item",
    "unmade": "planned but never made; the same command makes them",
    "out": "that a batch has yet to answer",
    "unshown": format1.WHY_INCOMPLETE,
}
_WHY_PROBES_LEFT_OUT = _WHY_LEFT_OUT | {
    "criterion": "on criteria that the current rubric does not have",
    "wording": "made under another wording or scale of a criterion",
    "text": "of another text of an item",
    "check": "of another text of a check or of its item",
}
"""A probe may be later than the scores, so these do not call its wording or text "earlier"."""


_LEFT_BEHIND = "Its batch answered other calls, but no reply to this one has been read."

_hashed_columns = attrgetter("setup_hash", "criterion", "wording_hash", "item", "text_hash", "key")


class _Row(NamedTuple):
    """A judgment and its outcome. The last five fields are NULL if it was never made."""

    setup_hash: str
    criterion: str
    wording_hash: str
    item: str
    text_hash: str
    key: str
    variant: str
    repeat: int
    shown_order: str
    check_id: str
    attempt: Any
    status: Any
    score: Any
    explanation: Any
    probabilities: Any


class JudgeRows:
    """One judge's rows in a run file, read under one setup, rubric and set of items.

    For an earlier version of the judge, `called` is the name to give it. The rows of its other versions then get no
    note.
    """

    def __init__(
        self,
        db: sqlite3.Connection,
        name: str,
        *,
        setup_hash: str,
        setup: Setup,
        rubric: Rubric,
        items: Mapping[str, Item],
        called: str | None = None,
    ) -> None:
        self.name, self.setup, self.rubric = called or name, setup, rubric
        self.stored_name, self.is_earlier = name, called is not None
        self._left_out: Counter[tuple[bool, str]] = Counter()
        self._asked = {False: JudgmentSet(), True: JudgmentSet()}
        self._db, self._setup_hash, self._ids = db, setup_hash, {item_id: item.id for item_id, item in items.items()}
        self._items, self._wordings = items, wordings_of(rubric)
        self._scales = {each.name: each.scale for each in rubric.criteria}
        # A few labels recur in every row, so each is read once.
        self._value = lru_cache(1024)(partial(_value_of, self._scales))
        self._texts = format1.text_matcher(items, setup, rubric)
        self._superseded = self._superseded_judgments() if self._texts.has_outdated_forms else set()
        self._in_other_layout = 0

    def _superseded_judgments(self) -> set[tuple[str, str, str]]:
        """Return the item, text hash and key of each judgment that gives way to one on another form of its item.

        The judgment on today's form counts, unless it has not been made yet and the other one has.
        """
        outdated, newer = {}, {}
        for row in (*self._rows(probes=False), *self._rows(probes=True)):
            if row.setup_hash == self._setup_hash and row.wording_hash == self._wordings.get(row.criterion):
                slot = row.criterion, row.item, row.repeat, row.shown_order, row.variant
                if self._match(row) in ("other_layout", "incomplete"):
                    outdated[slot] = row
                elif self._match(row) == "same":
                    newer[slot] = row

        def superseded(old: _Row, new: _Row) -> _Row | None:
            if new.status is not None or old.status is None:
                return old
            return new if self._match(old) == "other_layout" else None

        rows = (superseded(outdated[slot], newer[slot]) for slot in outdated.keys() & newer.keys())
        return {(row.item, row.text_hash, row.key) for row in rows if row}

    def _match(self, row: _Row) -> TextMatch:
        return self._texts.match(row.criterion, row.item, row.text_hash)

    def _why_stale(self, setup: str, criterion: str, wording: str, item: str, text: str, key: str) -> str:
        """Return why a judgment does not count: "superseded" or a key of `_WHY_LEFT_OUT`. Return "" if it counts."""
        if setup != self._setup_hash:
            return "setup"
        if criterion not in self._wordings:
            return "criterion"
        if wording != self._wordings[criterion]:
            return "wording"
        match = self._texts.match(criterion, item, text)
        if self._superseded and (item, text, key) in self._superseded:
            return "superseded"
        if match == "different" and self._scales[criterion].per_check:
            return "check"
        return _STALE_BY_MATCH.get(match, "")

    def _rows(self, probes: bool) -> Iterator[_Row]:
        """Yield each of the judge's scores, or each of its probe judgments, whether current or not."""
        condition, values = self._condition(probes)
        by_check = "part, length(check_id), check_id, " if self.rubric.has_checklist else ""
        rows = self._db.execute(
            f"SELECT {_HASHED}, variant, repeat, shown_order, check_id, "
            f"attempts.id, status, score, explanation, probabilities FROM judgments AS asked {JOIN_OUTCOME} "
            f"WHERE {condition} ORDER BY variant, criterion, item, {by_check}repeat, shown_order",
            values,
        )
        return map(partial(tuple.__new__, _Row), rows)  # as `_Row._make`, but without a Python call for each row

    def _condition(self, probes: bool) -> tuple[str, list[str]]:
        """Return the SQL condition that selects the judge's rows, and its parameters.

        A probe under other settings may still bear on an earlier version, so probes are not filtered by setup.
        """
        condition, values = _OF_JUDGE[probes], [self.stored_name]
        if self.is_earlier:
            condition += f" AND wording_hash IN ({', '.join('?' * len(self._wordings))})"
            values += self._wordings.values()
        if self.is_earlier and not probes:
            condition += " AND setup_hash = ?"
            values.append(self._setup_hash)
        return condition, values

    def _as_ratings(self, rows: Sequence[_Row]) -> Ratings:
        """Convert one or more rows a column at a time, which is several times as quick as a row at a time."""
        columns = _Row._make(zip(*rows, strict=True))

        def texts(cells: Iterable[str]) -> NDArray[Any]:
            return np.fromiter(cells, object, len(rows))

        checks: Iterable[str] = columns.check_id
        if self.rubric.has_checklist:
            checks = map(self._texts.check_id, columns.criterion, columns.item, columns.text_hash, checks)
        # SQLite makes new strings for every row. Shared ones keep a large run small in memory.
        ratings = Ratings(
            id=texts(map(self._ids.__getitem__, columns.item)),
            criterion=texts(map(sys.intern, columns.criterion)),
            source=texts([self.name] * len(rows)),
            value=np.array(list(map(self._value, columns.criterion, columns.status, columns.score)), float),
            repeat=np.array(columns.repeat, np.int64),
            order=texts(map(sys.intern, columns.shown_order)),
            status=texts(map(sys.intern, columns.status)),
            explanation=texts(map(str.strip, columns.explanation)),  # a TypeError, and so a damaged row, unless text
            confidence=np.full(len(rows), math.nan),
            probabilities=np.full(len(rows), None, object),
            check=texts(map(sys.intern, checks)),
        )
        if set(columns.probabilities) != {None}:
            for place, row in enumerate(rows):
                if row.probabilities is not None and row.status == "ok":
                    ratings.confidence[place], ratings.probabilities[place] = confidence_and_probabilities(
                        row.probabilities, float(ratings.value[place]), self._scales[row.criterion]
                    )
        return ratings

    def _current_rows(self, probes: bool) -> Iterator[list[_Row]]:
        """Yield in batches the rows that count and were made. The others are tallied for `notes`."""
        asked, rows = JudgmentSet(), self._rows(probes)
        self._asked[probes] = asked
        while batch := list(islice(rows, _ROWS_A_BATCH)):
            causes = list(starmap(self._why_stale, map(_hashed_columns, batch)))
            if any(causes):
                stale = ((row, why) for row, why in zip(batch, causes, strict=True) if why not in ("", "superseded"))
                self._left_out.update((probes, why) for row, why in stale if row.status is not None)
                batch = [row for row, why in zip(batch, causes, strict=True) if not why]
            made = [row for row in batch if row.status is not None]
            asked.repeats = max([asked.repeats, *map(attrgetter("repeat"), batch)])
            asked.outcomes.extend(map(attrgetter("attempt"), made))
            if len(made) < len(batch):
                made = list(self._made_or_left_behind(batch, probes))
            if self._texts.has_outdated_forms and not probes:
                self._in_other_layout += sum(self._match(row) == "other_layout" for row in made)
            if made:
                yield made

    def _made_or_left_behind(self, rows: Iterable[_Row], probes: bool) -> Iterator[_Row]:
        """Yield a call that its batch left behind as a failure, since those may be the hard ones."""
        for row in rows:
            if row.status is not None:
                yield row
            elif (why := self._batched.get(sent_part(row.key), "unmade")) == "left_behind":
                yield row._replace(status="error", explanation=_LEFT_BEHIND)
            else:
                self._left_out[probes, why] += 1

    @cached_property
    def _batched(self) -> Mapping[str, str]:
        return calls_batched(self._db)

    def scores(self) -> Iterator[Ratings]:
        """Yield the judge's current scores, in batches."""
        return map(self._as_ratings, self._current_rows(probes=False))

    def probe_ratings(self) -> Iterator[tuple[str, Rating]]:
        """Yield the current probe judgments, each with its variant."""
        return chain.from_iterable(map(self._with_variants, self._current_rows(probes=True)))

    def _with_variants(self, rows: Sequence[_Row]) -> Iterator[tuple[str, Rating]]:
        return zip((row.variant for row in rows), self._as_ratings(rows).rows(), strict=True)

    def notes(self) -> Iterator[str]:
        """Yield notes on the judgments that `scores` and `probe_ratings` have left out."""
        for (probes, why), number in sorted(self._left_out.items()):
            noun, causes = ("probe judgment", _WHY_PROBES_LEFT_OUT) if probes else ("judgment", _WHY_LEFT_OUT)
            remedy = f"; {Command('score')} asks for them again" if why == "unshown" and not probes else ""
            remedy = f"; {Command('batch read')} stores its results" if why == "out" else remedy
            yield f'Left out {number} {noun}{"" if number == 1 else "s"} by "{self.name}" {causes[why]}{remedy}.'
        if self._in_other_layout:
            yield format1.note_on_other_layout(self._in_other_layout, self.name)

    def trials_made_otherwise(self, setups: Mapping[str, Setup]) -> Iterator[Trial]:
        """Yield the probes of this model and wording that are stale only for their sampling settings or texts."""
        model = self.setup.without_sampling()
        alike = {setup_hash for setup_hash, setup in setups.items() if setup.without_sampling() == model}
        judged: defaultdict[tuple[str, bool], list[_Row]] = defaultdict(list)
        other_text: dict[tuple[str, str], str] = {}
        for row in self._rows(probes=True):
            is_alike = row.setup_hash in alike and row.wording_hash == self._wordings.get(row.criterion)
            if not is_alike or row.status is None or self._match(row) == "incomplete":
                continue
            if (row.item, row.text_hash, row.key) in self._superseded:
                continue
            same_text = self._match(row) in ("same", "other_layout")
            if row.check_id and not same_text:  # the check may be gone, and with it the sign of its points
                continue
            # One text of each item, so that a changed answer is set against its own original.
            if same_text or row.text_hash == other_text.setdefault((row.setup_hash, row.item), row.text_hash):
                judged[row.setup_hash, same_text].append(row)
        judged.pop((self._setup_hash, True), None)
        for (setup_hash, _), rows in sorted(judged.items()):
            made_with = "other texts" if setup_hash == self._setup_hash else "other settings"
            yield from trials_of(self._db, self._with_variants(rows), self.rubric, self._items, made_with)

    def progress(self) -> Counter[str]:
        """Count the current judgments by how far they have got."""
        rows = self._db.execute(
            f"SELECT {_HASHED}, CASE WHEN status IS NULL THEN 'not_asked' WHEN retryable THEN 'retryable' "
            "WHEN status = 'ok' THEN 'scored' WHEN status IN ('abstained', 'not_applicable') THEN status "
            f"ELSE 'failed' END FROM judgments AS asked {JOIN_OUTCOME} WHERE {_OF_JUDGE[False]}",
            (self.stored_name,),
        )
        return Counter(state for *hashed, state in rows if not self._why_stale(*hashed))

    def provenance(self, probes: bool) -> Provenance:
        """Return the provenance of the judgments that `scores` or `probe_ratings` has yielded."""
        return provenance_of(self._db, self._asked[probes], self.setup, self.rubric)


def _value_of(scales: Mapping[str, Scale], criterion: str, status: str, label: str) -> float:
    return scales[criterion].read(label) if status == "ok" else math.nan


class _Sides(NamedTuple):
    """One judge's ratings of one item, before and after a change."""

    original: list[Rating]
    changed: list[Rating]


def trials_of(
    db: sqlite3.Connection,
    judged: Iterable[tuple[str, Rating]],
    rubric: Rubric,
    items: Mapping[str, Item],
    made_with: str = "",
) -> tuple[Trial, ...]:
    """Return a trial for each dose of each probe. Of the changes made to an item, the latest rated one counts.

    `judged` holds probe judgments, each with its `variant`. `made_with` is passed on to each `Trial`.
    """
    ratings_of: defaultdict[tuple[str, str], list[Rating]] = defaultdict(list)
    for text_name, rating in judged:
        ratings_of[rating.id, text_name].append(rating)
    pairwise = {criterion.name for criterion in rubric.criteria if criterion.scale.paired}

    variants: dict[tuple[str, str], Variant] = {}
    sides_of_dose: defaultdict[tuple[str, str], dict[tuple[str, str], _Sides]] = defaultdict(dict)
    for record in _variant_records(db):
        dose = record.probe, record.dose
        variants[dose] = Variant.model_validate({"probe": record.probe, "dose": record.dose, "expect": record.expect})
        original, changed = ratings_of[record.item, record.original], ratings_of[record.item, record.changed]
        if changed and rubric.has_checklist:
            checks = checklist_of(items[record.item]).values()
            spared = {check.id for check in checks if not variants[dose].applies_to(check)}
            original, changed = ([each for each in side if each.check not in spared] for side in (original, changed))
        # A pairwise value is stored as A's win, and a trial wants the win of the answer that changes.
        flipped = pairwise if "output_b" in record.texts else set()
        for judge in {rating.source for rating in changed}:
            sides_of_dose[dose][judge, record.item] = _Sides(
                original=_by_judge(original, judge, flipped), changed=_by_judge(changed, judge, flipped)
            )

    return tuple(
        Trial(
            variant=variants[dose],
            original=Ratings.from_rows(rating for each in sides.values() for rating in each.original),
            changed=Ratings.from_rows(rating for each in sides.values() for rating in each.changed),
            made_with=made_with,
        )
        for dose, sides in sorted(sides_of_dose.items())
    )


def _variant_records(db: sqlite3.Connection) -> Iterator[VariantRecord]:
    """Yield every change that a probe made to an item, the earliest first."""
    for row in db.execute(f"SELECT {', '.join(VariantRecord._fields)} FROM variants ORDER BY version"):
        stored = dict(zip(VariantRecord._fields, row, strict=True))
        yield VariantRecord(**stored | {"texts": json.loads(stored["texts"])})


def _by_judge(ratings: list[Rating], judge: str, flipped: set[str]) -> list[Rating]:
    """Return that judge's ratings, with A and B exchanged on the criteria in `flipped`."""
    return [
        rating._replace(value=1 - rating.value) if rating.criterion in flipped else rating
        for rating in ratings
        if rating.source == judge
    ]
