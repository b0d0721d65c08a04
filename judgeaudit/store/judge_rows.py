"""Reads one judge's rows in a run file, and decides which of its scores and probe trials still count."""

import json
import math
import sqlite3
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain, starmap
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


class _Row(NamedTuple):
    """A judgment and its outcome. The last five fields are NULL if it was never made."""

    criterion: str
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


_Text = tuple[str, str, str]
"""The criterion, the item and the text hash of a row."""
_Columns = dict[str, Sequence[Any]]
"""Some rows, as a column for each field of `_Row`."""


class JudgeRows:
    """One judge's rows in a run file, read under one setup, rubric and set of items.

    For an earlier version of the judge, `called` is the name to give it. The rows of its other versions then get no
    note. Without `explanations`, the ratings have none.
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
        explanations: bool = True,
    ) -> None:
        self.name, self.setup, self.rubric = called or name, setup, rubric
        self.stored_name, self.is_earlier = name, called is not None
        self._left_out: Counter[tuple[bool, str]] = Counter()
        self._asked = {False: JudgmentSet(), True: JudgmentSet()}
        self._db, self._setup_hash, self._explanations = db, setup_hash, explanations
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
        for row in chain(self._rows(probes=False), self._rows(probes=True)):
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

    def _why_stale(self, criterion: str, item: str, text: str) -> str:
        """Return why a judgment of this text does not count, as a key of `_WHY_LEFT_OUT`. Return "" if it does."""
        match = self._texts.match(criterion, item, text)
        if match == "different" and self._scales[criterion].per_check:
            return "check"
        return _STALE_BY_MATCH.get(match, "")

    def _is_asked_so(self, setup_hash: str) -> tuple[str, list[str]]:
        """Return the SQL condition that a row has this setup and today's wording, and its parameters."""
        wording = f"CASE criterion {'WHEN ? THEN ? ' * len(self._wordings)}END"
        return f"(setup_hash = ? AND wording_hash IS {wording})", [setup_hash, *chain(*self._wordings.items())]

    def _select(self, probes: bool, setup_hash: str) -> sqlite3.Cursor:
        """Select, as `_Row` has them, the scores or probe judgments that have this setup and today's wording."""
        is_asked_so, values = self._is_asked_so(setup_hash)
        by_check = "part, length(check_id), check_id, " if self.rubric.has_checklist else ""
        explanation = "explanation" if self._explanations else "''"
        return self._db.execute(
            "SELECT criterion, item, text_hash, asked.key, variant, repeat, shown_order, check_id, "
            f"attempts.id, status, score, {explanation}, probabilities FROM judgments AS asked {JOIN_OUTCOME} "
            f"WHERE {_OF_JUDGE[probes]} AND {is_asked_so} "
            f"ORDER BY variant, criterion, item, {by_check}repeat, shown_order",
            [self.stored_name, *values],
        )

    def _rows(self, probes: bool, setup_hash: str | None = None) -> Iterator[_Row]:
        """Yield the rows that have today's wording, whatever their text. The setup is today's unless one is given."""
        return map(_Row._make, self._select(probes, setup_hash or self._setup_hash))

    def _count_asked_otherwise(self, probes: bool) -> None:
        """Tally for `notes` the judgments that were made under another setup or wording.

        Those of an earlier version's fellows get no note, but a probe under other settings may still bear on it.
        """
        is_asked_so, values = self._is_asked_so(self._setup_hash)
        for setup_hash, criterion, wording, number in self._db.execute(
            f"SELECT setup_hash, criterion, wording_hash, count(*) FROM judgments AS asked WHERE {_OF_JUDGE[probes]} "
            f"AND NOT {is_asked_so} AND EXISTS (SELECT 1 FROM attempts WHERE key = asked.key) GROUP BY 1, 2, 3",
            [self.stored_name, *values],
        ):
            if not self.is_earlier or (probes and wording in self._wordings.values()):
                of_rubric = "wording" if criterion in self._wordings else "criterion"
                self._left_out[probes, of_rubric if setup_hash == self._setup_hash else "setup"] += number

    def _as_ratings(self, columns: _Columns) -> Ratings:
        criteria, statuses, size = columns["criterion"], columns["status"], len(columns["item"])
        checks: Sequence[str] = columns["check_id"]
        if self.rubric.has_checklist:
            checks = list(map(self._texts.check_id, criteria, columns["item"], columns["text_hash"], checks))
        ratings = Ratings(
            id=_shared(columns["item"], sys.intern),
            criterion=_shared(criteria, sys.intern),
            source=_shared([self.name] * size, str),
            value=np.array(list(map(self._value, criteria, statuses, columns["score"])), float),
            repeat=np.array(columns["repeat"], np.int64),
            order=_shared(columns["shown_order"], sys.intern),
            status=_shared(statuses, sys.intern),
            explanation=_shared(columns["explanation"], str.strip),
            confidence=np.full(size, math.nan),
            probabilities=np.full(size, None, object),
            check=_shared(checks, sys.intern),
        )
        if columns["probabilities"].count(None) < size:
            for place, stored in enumerate(columns["probabilities"]):
                if stored is not None and statuses[place] == "ok":
                    ratings.confidence[place], ratings.probabilities[place] = confidence_and_probabilities(
                        stored, float(ratings.value[place]), self._scales[criteria[place]]
                    )
        return ratings.compacted()

    def _current_columns(self, probes: bool) -> Iterator[_Columns]:
        """Yield in batches the rows that count and were made. The others are tallied for `notes`."""
        asked = self._asked[probes] = JudgmentSet()
        self._count_asked_otherwise(probes)
        cursor = self._select(probes, self._setup_hash)
        while rows := cursor.fetchmany(_ROWS_A_BATCH):
            columns = _as_columns(rows)
            stale = {text: why for text in set(_texts_of(columns)) if (why := self._why_stale(*text))}
            if stale or self._superseded:
                columns = _as_columns(self._not_stale(_as_rows(columns), stale, probes))
            asked.repeats = max([asked.repeats, *set(columns["repeat"])])
            asked.outcomes.extend([each for each in columns["attempt"] if each is not None])
            if None in columns["attempt"]:
                columns = _as_columns(self._made_or_left_behind(_as_rows(columns), probes))
            if self._texts.has_outdated_forms and not probes:
                self._in_other_layout += list(starmap(self._texts.match, _texts_of(columns))).count("other_layout")
            if columns["item"]:
                yield columns

    def _not_stale(self, rows: Iterable[_Row], stale: Mapping[_Text, str], probes: bool) -> Iterator[_Row]:
        for row in rows:
            if (row.item, row.text_hash, row.key) in self._superseded:
                continue
            if not (why := stale.get((row.criterion, row.item, row.text_hash))):
                yield row
            elif row.status is not None:
                self._left_out[probes, why] += 1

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
        return map(self._as_ratings, self._current_columns(probes=False))

    def probe_ratings(self) -> Iterator[tuple[str, Rating]]:
        """Yield the current probe judgments, each with its variant."""
        return chain.from_iterable(map(self._with_variants, self._current_columns(probes=True)))

    def _with_variants(self, columns: _Columns) -> Iterator[tuple[str, Rating]]:
        return zip(columns["variant"], self._as_ratings(columns).rows(), strict=True)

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
        for setup_hash in sorted(each for each, setup in setups.items() if setup.without_sampling() == model):
            judged: defaultdict[bool, list[_Row]] = defaultdict(list)
            other_text: dict[str, str] = {}
            for row in self._rows(probes=True, setup_hash=setup_hash):
                if row.status is None or self._match(row) == "incomplete":
                    continue
                if (row.item, row.text_hash, row.key) in self._superseded:
                    continue
                same_text = self._match(row) in ("same", "other_layout")
                if row.check_id and not same_text:  # the check may be gone, and with it the sign of its points
                    continue
                # One text of each item, so that a changed answer is set against its own original.
                if same_text or row.text_hash == other_text.setdefault(row.item, row.text_hash):
                    judged[same_text].append(row)
            if is_current := setup_hash == self._setup_hash:
                judged.pop(True, None)
            for _, rows in sorted(judged.items()):
                ratings, made_with = self._with_variants(_as_columns(rows)), "texts" if is_current else "settings"
                yield from trials_of(self._db, ratings, self.rubric, self._items, f"other {made_with}")

    def progress(self) -> Counter[str]:
        """Count the current judgments by how far they have got."""
        is_asked_so, values = self._is_asked_so(self._setup_hash)
        rows = self._db.execute(
            "SELECT criterion, item, text_hash, asked.key, "
            "CASE WHEN status IS NULL THEN 'not_asked' WHEN retryable THEN 'retryable' "
            "WHEN status = 'ok' THEN 'scored' WHEN status IN ('abstained', 'not_applicable') THEN status "
            f"ELSE 'failed' END FROM judgments AS asked {JOIN_OUTCOME} WHERE {_OF_JUDGE[False]} AND {is_asked_so}",
            [self.stored_name, *values],
        )
        return Counter(
            state
            for criterion, item, text, key, state in rows
            if not (self._why_stale(criterion, item, text) or (item, text, key) in self._superseded)
        )

    def provenance(self, probes: bool) -> Provenance:
        """Return the provenance of the judgments that `scores` or `probe_ratings` has yielded."""
        return provenance_of(self._db, self._asked[probes], self.setup, self.rubric)


def _as_columns(rows: Iterable[Sequence[Any]]) -> _Columns:
    columns = list(zip(*rows, strict=True)) or [()] * len(_Row._fields)
    return dict(zip(_Row._fields, columns, strict=True))


def _as_rows(columns: _Columns) -> Iterator[_Row]:
    return map(_Row._make, zip(*columns.values(), strict=True))


def _texts_of(columns: _Columns) -> Iterator[_Text]:
    return zip(columns["criterion"], columns["item"], columns["text_hash"], strict=True)


def _shared(cells: Sequence[str], read: Callable[[str], str]) -> NDArray[Any]:
    """Read each distinct text once. SQLite makes new strings for every row, and shared ones save memory.

    `sys.intern` and `str.strip` raise a TypeError, which marks a damaged row, for anything but text.
    """
    texts = {cell: read(cell) for cell in set(cells)}
    return np.fromiter(map(texts.__getitem__, cells), object, len(cells))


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
