"""One file of scores as a monitor reads it: who scored what, and the outlines of its answers."""

from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

from judgeaudit.core.answer_record import AnswerRecord
from judgeaudit.core.item import Item
from judgeaudit.core.scores import Scores
from judgeaudit.core.wording import count
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.sheet import open_sheet
from judgeaudit.inputs.table import Table, quoted, source_name
from judgeaudit.loading.halves import with_split_of_rubric
from judgeaudit.loading.outlines import Outline, Outlines, outlines_in_scores, read_outlines
from judgeaudit.loading.scores import ScoresRead, is_run, with_questions
from judgeaudit.loading.sight import as_judged
from judgeaudit.loading.sources import Sources, read_against, require_common_ids, unlike_scored
from judgeaudit.loading.succession import Stint, stints_in


@dataclass(frozen=True, kw_only=True)
class Feed:
    sources: Sources
    scores: Scores
    """Of the given items it has only those with labels."""
    stints: list[Stint]
    outlines: list[Outlines]
    """The first that knows a thing counts."""
    label_tables: list[Table]
    score_columns: dict[str, str]
    unlike_items: set[str]

    @property
    def name(self) -> str:
        return source_name(self.sources.scores, "scores")

    @cached_property
    def ids(self) -> set[str]:
        return self.ids_scored_by([])

    def ids_scored_by(self, judges: Collection[str]) -> set[str]:
        """By any judge, if none is named."""
        return set().union(*(stint.ratings.id for stint in self.stints if stint.name in judges or not judges))

    def fits(self, item_id: str, where: Mapping[str, list[str]]) -> bool:
        return all(self.field(item_id, name) in values for name, values in where.items())

    def field(self, item_id: str, name: str) -> str | None:
        for outlines in self.outlines:
            if value := outlines.field(item_id, name):
                return value
        return None

    def place_of(self, name: str, value: str) -> str | None:
        """Of the first answer that has this value."""
        return next(filter(None, (outlines.place_of(name, value) for outlines in self.outlines)), None)

    def outline(self, item_id: str) -> Outline:
        known = [outlines.outline(item_id) for outlines in self.outlines if item_id in outlines]
        if item_id in self.scores.records or not known:
            known.append(Outline(Item(id=item_id), self.scores.records.get(item_id, AnswerRecord())))
        return reduce(Outline.completed_by, known)


@dataclass
class FeedReader:
    """Reads once the items that several files share."""

    labels: list[Table]
    fields: Collection[str]
    """Those that the outlines must keep."""
    _given: dict[int, Outlines] = field(default_factory=dict)

    def read(self, sources: Sources) -> Feed:
        read = read_against(sources, self.labels)
        scores = with_questions(read.scores)
        if sources.rubric is not None:
            scores = with_split_of_rubric(scores)
        stints = stints_in(scores, sources.scores if is_run(sources.scores) else None)
        if any(stint.judge.name != stint.name for stint in stints):
            # What an audit would leave out as outdated is the monitor's history.
            outdated = {note for judge in scores.judges.values() for note in judge.left_out}
            scores = replace(scores, notes=tuple(note for note in scores.notes if note not in outdated))
        fields = {*self.fields, *_drawn_by(read)}
        labelled = {item_id for table in read.labels for item_id in table.ids()}
        outlines, unlike = [], set[str]()
        if given := self._items(sources, fields, labelled):
            require_common_ids(scores.ids, given.ids, sources, given.name)
            whole = {item_id: given.whole[item_id] for item_id in labelled if item_id in given.whole}
            outlines, unlike = [given], unlike_scored(scores, as_judged(scores.items, whole))
            notes = (*scores.notes, *given.notes, *_note_on_absent(given, scores.ids))
            scores = replace(scores, items={**scores.items, **as_judged(scores.items, whole)}, notes=notes)
        if read.scores.items:
            outlines.append(Outlines(source_name(sources.scores, "scores"), fields))
            outlines[-1].add(read.scores.items)
        elif read.columns and not (given and all(map(given.has_field, self.fields))):
            outlines.append(outlines_in_scores(sources.scores, sources.reading or ReadOptions(), fields))
        return Feed(
            sources=sources,
            scores=scores,
            stints=stints,
            outlines=outlines,
            label_tables=read.labels,
            score_columns=read.columns,
            unlike_items=unlike,
        )

    def _items(self, sources: Sources, fields: Set[str], labelled: Set[str]) -> Outlines | None:
        if sources.items is None:
            return None
        if (key := id(sources.items)) not in self._given:
            self._given[key] = read_outlines(sources.items, sources.reading or ReadOptions(), fields, labelled)
        return self._given[key]


def _drawn_by(read: ScoresRead) -> set[str]:
    """The fields that sheets were drawn by, with --where."""
    keys = (key for table in read.labels for key in open_sheet(table, read.scores.rubric).keys)
    return {name for key in keys for name in key.where}


def _note_on_absent(items: Outlines, scored: Set[str]) -> list[str]:
    absent = sorted(item_id for item_id in scored if item_id not in items)
    return [f"{items.name} lacks {count(len(absent), 'scored id')} ({quoted(absent)})."] if absent else []
