"""One judge's rows in a run file, and which of them still count."""

import math
import sqlite3
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from judgeaudit.core.item import Item
from judgeaudit.core.probe import Trial
from judgeaudit.core.provenance import Provenance
from judgeaudit.core.ratings import Rating
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.unseen import UNSEEN
from judgeaudit.core.wording import count
from judgeaudit.store.probabilities import confidence_and_probabilities
from judgeaudit.store.provenance import provenance_of
from judgeaudit.store.records import Setup, wording_hash
from judgeaudit.store.schema import JOIN_OUTCOME
from judgeaudit.store.trials import trials_of
from judgeaudit.store.versions import Sight, Texts

_HASHED = "setup_hash, criterion, wording_hash, item, text_hash, asked.key"
_OF_JUDGE = {False: "judge = ? AND variant = ''", True: "judge = ? AND variant > ''"}
_LEFT_OUT = {
    "setup": "made with another model, address or settings",
    "criterion": "on criteria that the latest rubric does not have",
    "wording": "made under an earlier wording or scale of a criterion",
    "text": "of an earlier text of an item",
    "unseen": f"{UNSEEN}; `judgeaudit score` asks for them again",
    "unmade": "planned but never made; the same command makes them",
}
_PROBES_LEFT_OUT = {
    "criterion": "on criteria that the current rubric does not have",
    "wording": "made under another wording or scale of a criterion",
    "text": "of another text of an item",
    "unseen": UNSEEN,
}
"""Where the words differ: these may be later than the scores."""


class _Row(NamedTuple):
    """A judgment and its outcome. The last four are NULL if it was never made."""

    setup_hash: str
    criterion: str
    wording_hash: str
    item: str
    text_hash: str
    key: str
    variant: str
    repeat: int
    shown_order: str
    status: Any
    score: Any
    explanation: Any
    probabilities: Any


class JudgeRows:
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
        """`called` names an earlier version of the judge. The rows of its other versions then get no note."""
        self.name, self.setup, self.rubric = called or name, setup, rubric
        self.stored_name, self.is_earlier = name, called is not None
        self._left_out: Counter[tuple[bool, str]] = Counter()
        self._db, self._setup_hash, self._items = db, setup_hash, items
        self._wordings = {criterion.name: wording_hash(rubric, criterion) for criterion in rubric.criteria}
        # A few labels recur in every row, so each is read once.
        self._read_label = {each.name: lru_cache(1024)(each.scale.read) for each in rubric.criteria}
        self._scales = {each.name: each.scale for each in rubric.criteria}
        self._texts = Texts(items, setup, rubric)
        self._outdated = set() if self._texts.are_all_plain else self._asked_again()
        self._on_raw_json = 0

    def _asked_again(self) -> set[tuple[str, str, str]]:
        """The item, text and key of each judgment that gives way to the same one on another form of its item.

        Today's form wins, unless only the first release's call has been made.
        """
        earlier, newer = {}, {}
        for row in (*self._rows(probes=False), *self._rows(probes=True)):
            if row.setup_hash == self._setup_hash and row.wording_hash == self._wordings.get(row.criterion):
                slot = row.criterion, row.item, row.repeat, row.shown_order, row.variant
                if self._sight(row) in ("raw", "unseen"):
                    earlier[slot] = row
                elif self._sight(row) == "whole":
                    newer[slot] = row

        def loser(old: _Row, new: _Row) -> _Row | None:
            if new.status is not None or old.status is None:
                return old
            return new if self._sight(old) == "raw" else None

        losers = (loser(earlier[slot], newer[slot]) for slot in earlier.keys() & newer.keys())
        return {(row.item, row.text_hash, row.key) for row in losers if row}

    def _sight(self, row: _Row) -> Sight:
        return self._texts.sight(row.criterion, row.item, row.text_hash)

    def _why_stale(self, setup: str, criterion: str, wording: str, item: str, text: str, key: str) -> str:
        """Given a judgment's _HASHED columns: a key of _LEFT_OUT, "outdated", or "" if the judgment is current."""
        if setup != self._setup_hash:
            return "setup"
        if criterion not in self._wordings:
            return "criterion"
        if wording != self._wordings[criterion]:
            return "wording"
        sight = self._texts.sight(criterion, item, text)
        if self._outdated and (item, text, key) in self._outdated:
            return "outdated"
        return {"other": "text", "unseen": "unseen"}.get(sight, "")

    def _rows(self, probes: bool) -> Iterator[_Row]:
        """Each judgment, current or not."""
        among, values = self._among(probes)
        rows = self._db.execute(
            f"SELECT {_HASHED}, variant, repeat, shown_order, status, score, explanation, probabilities "
            f"FROM judgments AS asked {JOIN_OUTCOME} "
            f"WHERE {among} ORDER BY variant, criterion, item, repeat, shown_order",
            values,
        )
        return map(_Row._make, rows)

    def _among(self, probes: bool) -> tuple[str, list[str]]:
        """The condition for its rows, and its parameters. A probe under other settings may still bear on a version."""
        condition, values = _OF_JUDGE[probes], [self.stored_name]
        if self.is_earlier:
            condition += f" AND wording_hash IN ({', '.join('?' * len(self._wordings))})"
            values += self._wordings.values()
        if self.is_earlier and not probes:
            condition += " AND setup_hash = ?"
            values.append(self._setup_hash)
        return condition, values

    def _rating(self, row: _Row) -> Rating:
        # SQLite makes new strings for every row. Shared ones keep a large run small in memory.
        rating = Rating(
            id=self._items[row.item].id,
            criterion=sys.intern(row.criterion),
            source=self.name,
            value=self._read_label[row.criterion](row.score) if row.status == "ok" else math.nan,
            repeat=row.repeat,
            order=sys.intern(row.shown_order),
            status=sys.intern(row.status),
            explanation=str.strip(row.explanation),  # a TypeError, and so a damaged row, unless it is text
        )
        if row.probabilities is None or row.status != "ok":
            return rating
        scale = self._scales[row.criterion]
        confidence, probabilities = confidence_and_probabilities(row.probabilities, rating.value, scale)
        return rating._replace(confidence=confidence, probabilities=probabilities)

    def ratings(self, probes: bool) -> Iterator[tuple[str, Rating]]:
        """The current scores or the current probe judgments, each with its variant."""
        for row in self._rows(probes):
            if why := self._why_stale(
                row.setup_hash, row.criterion, row.wording_hash, row.item, row.text_hash, row.key
            ):
                if row.status is not None and why != "outdated":
                    self._left_out[probes, why] += 1
            elif row.status is None:
                self._left_out[probes, "unmade"] += 1
            else:
                if not (probes or self._texts.are_all_plain):
                    self._on_raw_json += self._sight(row) == "raw"
                yield row.variant, self._rating(row)

    def notes(self) -> Iterator[str]:
        """On what `ratings` has passed over."""
        for (probes, why), number in sorted(self._left_out.items()):
            judgments = f"{number} {'probe ' * probes}judgment{'s' * (number != 1)}"
            cause = _PROBES_LEFT_OUT.get(why, _LEFT_OUT[why]) if probes else _LEFT_OUT[why]
            yield f'Left out {judgments} by "{self.name}" {cause}.'
        if self._on_raw_json:
            yield (
                f'{count(self._on_raw_json, "judgment")} by "{self.name}" saw a trace or passages as raw JSON, and '
                "count. To have them made as people are now shown them, score with --ask-again raw_json."
            )

    def trials_made_otherwise(self, setups: Mapping[str, Setup]) -> Iterator[Trial]:
        """The probes of this very model and wording that are stale only for their sampling settings or texts."""
        model = self.setup.without_sampling()
        alike = {setup_hash for setup_hash, setup in setups.items() if setup.without_sampling() == model}
        judged: defaultdict[tuple[str, bool], list[tuple[str, Rating]]] = defaultdict(list)
        other_text: dict[tuple[str, str], str] = {}
        for row in self._rows(probes=True):
            is_alike = row.setup_hash in alike and row.wording_hash == self._wordings.get(row.criterion)
            if not is_alike or row.status is None or self._sight(row) == "unseen":
                continue
            if (row.item, row.text_hash, row.key) in self._outdated:
                continue
            same_text = self._sight(row) in ("whole", "raw")
            # One text of each item, so that a changed answer is set against its own original.
            if same_text or row.text_hash == other_text.setdefault((row.setup_hash, row.item), row.text_hash):
                judged[row.setup_hash, same_text].append((row.variant, self._rating(row)))
        judged.pop((self._setup_hash, True), None)
        for (setup_hash, _), ratings in sorted(judged.items()):
            made_with = "other texts" if setup_hash == self._setup_hash else "other settings"
            yield from trials_of(self._db, ratings, self.rubric, made_with)

    def progress(self) -> Counter[str]:
        rows = self._db.execute(
            f"SELECT {_HASHED}, CASE WHEN status IS NULL OR retryable THEN 'pending' "
            "WHEN status = 'ok' THEN 'scored' WHEN status IN ('abstained', 'not_applicable') THEN status "
            f"ELSE 'failed' END FROM judgments AS asked {JOIN_OUTCOME} WHERE {_OF_JUDGE[False]}",
            (self.stored_name,),
        )
        return Counter(state for *hashed, state in rows if not self._why_stale(*hashed))

    def provenance(self, probes: bool) -> Provenance:
        self._db.create_function("why_stale", 6, self._why_stale)
        among, values = self._among(probes)
        current = f"(SELECT key, repeat FROM judgments AS asked WHERE {among} AND why_stale({_HASHED}) = '')"
        return provenance_of(self._db, current, values, self.setup, self.rubric)
