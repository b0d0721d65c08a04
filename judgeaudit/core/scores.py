"""All that one source of scores holds."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from judgeaudit.core.answer_record import AnswerRecord, answer_hash, input_hash
from judgeaudit.core.halves import Half, SplitKey, half_of
from judgeaudit.core.item import Item
from judgeaudit.core.judge import Judge
from judgeaudit.core.probe import Trial
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import Rubric


@dataclass(frozen=True)
class Scores:
    """A plain table knows only its ratings; a run file knows it all."""

    ratings: Ratings
    rubric: Rubric
    items: Mapping[str, Item] = field(default_factory=dict)
    judges: Mapping[str, Judge] = field(default_factory=dict)
    """By name, those of which more than the name is known."""
    records: Mapping[str, AnswerRecord] = field(default_factory=dict)
    """By id, what an exported table kept of the answers that were scored."""
    replaced: frozenset[str] = frozenset()
    """The ids that once belonged to another answer, so that a label given then is not of this one."""
    trials: tuple[Trial, ...] = ()
    """The probes' judgments, which are no part of `ratings`."""
    notes: tuple[str, ...] = ()
    """What the reader left out, for the report to pass on."""
    words: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """By criterion, the different scores as a table had them."""
    assumptions: tuple[str, ...] = ()
    """Which way the scores were taken to run, where nothing said. For a report that calls one answer better."""
    versions: Mapping[str, "Scores"] = field(default_factory=dict)
    """Each version of each judge, by name and the earliest first. Empty unless some are no longer current."""

    @property
    def judge_names(self) -> list[str]:
        """Of those that have scored or been probed."""
        return sorted({*self.ratings.source, *(judge for trial in self.trials for judge in trial.changed.source)})

    @cached_property
    def ids(self) -> set[str]:
        """Of the answers that were scored or probed."""
        return set(self.ratings.id).union(*(trial.changed.id for trial in self.trials))

    def where(self, column: str, kept: Set[str]) -> Self:
        """Only the judgments, the probes' too, that have one of these values in a column."""
        trials = tuple(trial.where(column, kept) for trial in self.trials)
        return replace(self, ratings=self.ratings.where(column, kept), trials=trials)

    def answer_hash(self, item_id: str) -> str | None:
        """Of the answer that was scored, where that is known."""
        record = self.records.get(item_id)
        return (record and record.hash) or answer_hash(self.items.get(item_id))

    def input_hash(self, item_id: str) -> str | None:
        """Of the input that was scored, where that is known."""
        record = self.records.get(item_id)
        return (record and record.input_hash) or input_hash(self.items.get(item_id))

    def group(self, item_id: str) -> str | None:
        item, record = self.items.get(item_id), self.records.get(item_id)
        return (item and item.group) or (record and record.group) or None

    @cached_property
    def split_key(self) -> SplitKey:
        return "group" if any(map(self.group, self.ids)) else "id"

    def ids_in(self, half: Half, ids: Iterable[str]) -> set[str]:
        return {each for each in ids if half_of(each, self.group(each)) == half}

    def judge(self, name: str) -> Judge:
        return self.judges.get(name) or Judge(name)

    @property
    def only_judge(self) -> Judge:
        """Where these are known to be one judge's scores."""
        (name,) = self.ratings.sources
        return self.judge(name)
