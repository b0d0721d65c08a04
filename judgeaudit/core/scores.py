"""All that one source of scores holds, with the earlier versions of each judge."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from judgeaudit.advice import Option
from judgeaudit.core.answer_record import AnswerRecord, answer_hash, input_hash
from judgeaudit.core.checklist import Checklist, checklist_of
from judgeaudit.core.digest import digest
from judgeaudit.core.formulas import Formula
from judgeaudit.core.groups import Ties, group_answers
from judgeaudit.core.item import Item
from judgeaudit.core.judge import Judge, rubric_hash
from judgeaudit.core.probe import Trial
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.split import SplitKey, SplitUsage, half_of
from judgeaudit.errors import InputError
from judgeaudit.options.groups import Half

ScoreBounds = Mapping[tuple[str, str, str], tuple[float, float]]
"""By judge, criterion and id, the lowest and the highest value that a missing score could have had."""


@dataclass(frozen=True)
class Scores:
    """Judges' ratings, with all else that their source holds. A plain table has nothing but the ratings."""

    ratings: Ratings
    rubric: Rubric
    items: Mapping[str, Item] = field(default_factory=dict)
    judges: Mapping[str, Judge] = field(default_factory=dict)
    """The judges of which more than the name is known, by name."""
    records: Mapping[str, AnswerRecord] = field(default_factory=dict)
    """By id, what an exported table kept of the answers that were scored."""
    replaced: frozenset[str] = frozenset()
    """The ids that once belonged to another answer, so that a label given then is not of this one."""
    reworded_checks: frozenset[tuple[str, str]] = frozenset()
    """The answers' and checks' ids that once stood for another requirement, so that a label may be of that one."""
    points_are_assumed: bool = False
    """No checklist was given, so each check is taken to be worth one point."""
    bounds: ScoreBounds = field(default_factory=dict)
    """The bounds of each total or checklist's score that is missing because only some of its parts have a score."""
    floors: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """For each criterion that is worked out from parts, the lowest score of each answer that can fall below 0."""
    trials: tuple[Trial, ...] = ()
    """The probes' judgments, which are no part of `ratings`."""
    notes: tuple[str, ...] = ()
    """Notes on what was left out in reading, for the report to pass on."""
    words: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """By criterion, the distinct scores as a table spelt them."""
    unread_columns: Mapping[str, str] = field(default_factory=dict)
    """For a table's column of confidence or probabilities that could not be read, the note that says why."""
    assumptions: tuple[str, ...] = ()
    """Notes on which way the scores were assumed to run, for a report that calls one answer better."""
    versions: Mapping[str, "Scores"] = field(default_factory=dict)
    """Each version of each judge, by name and the earliest first. Empty unless some are no longer current."""
    split_usage: Callable[[], SplitUsage] | None = None
    """Reads, once, when each wording scored each answer. It is None unless the scores are from a run file."""
    whole_table: Ratings | None = None
    """The ratings of every judge in the table, before any was chosen. It is None unless the scores are from a table."""
    filter: Mapping[str, list[str]] = field(default_factory=dict)
    """The values that the judgments were kept by. `items` still has the others too."""
    exported_rubric_hash: str | None = None
    """The hash of the run's rubric, where these scores are its export and `rubric` is only what that implies."""
    asked_rubric_hash: str | None = None
    """The hash of the rubric as it was asked, where `rubric` has the results of its checklists and total instead."""
    formulas: Mapping[str, Formula] = field(default_factory=dict)
    """The formula of each criterion that holds such results."""
    unjudged: frozenset[str] = frozenset()
    """Before any judge has run, the ids of the answers that one is to score. There are then no ratings."""

    @property
    def judge_names(self) -> list[str]:
        """The names of the judges that have scored or been probed."""
        return sorted({*self.ratings.source, *(judge for trial in self.trials for judge in trial.changed.source)})

    @cached_property
    def ids(self) -> set[str]:
        """The ids of the answers that were scored or probed, or that await a first judge."""
        return self.asked_ids.union(*(trial.changed.id for trial in self.trials))

    @property
    def asked_ids(self) -> set[str]:
        """The ids of the answers that a judge was asked about or, before any has run, will be."""
        return set(self.ratings.id).union(self.unjudged)

    @property
    def asked_criteria(self) -> set[str]:
        return {each.name for each in self.rubric.criteria} if self.unjudged else set(self.ratings.criterion)

    def where(self, column: str, kept: Set[str]) -> Self:
        """Keep only the judgments, including the probes', that have one of these values in a column."""
        trials = tuple(trial.where(column, kept) for trial in self.trials)
        unjudged = self.unjudged.intersection(kept) if column == "id" else self.unjudged
        return replace(self, ratings=self.ratings.where(column, kept), trials=trials, unjudged=unjudged)

    def answer_hash(self, item_id: str) -> str | None:
        """Return the hash of the answer that was scored, if that is known."""
        record = self.records.get(item_id)
        return (record and record.hash) or answer_hash(self.items.get(item_id))

    def input_hash(self, item_id: str) -> str | None:
        """Return the hash of the input that was scored, if that is known."""
        record = self.records.get(item_id)
        return (record and record.input_hash) or input_hash(self.items.get(item_id))

    def checklist(self, item_id: str) -> Checklist:
        """Return the answer's checks, from its item or else from a table's record, which lacks their texts."""
        if item_id not in self._checklists:
            recorded = self.records[item_id].checks if item_id in self.records else ()
            self._checklists[item_id] = checklist_of(self.items.get(item_id)) or {each.id: each for each in recorded}
        return self._checklists[item_id]

    @cached_property
    def _checklists(self) -> dict[str, Checklist]:
        return {}

    def ties(self, item_id: str) -> Ties:
        """Return the answer's group, case and question, from its item or else from an export's record."""
        if item_id not in self._ties:
            self._ties[item_id] = Ties.of(self.items.get(item_id), self.records.get(item_id), item_id)
        return self._ties[item_id]

    @cached_property
    def _ties(self) -> dict[str, Ties]:
        return {}

    @cached_property
    def recorded_split_keys(self) -> frozenset[SplitKey]:
        """The keys by which these answers have been halved before."""
        records = [record for judge in self.judges.values() for record in judge.records.values()]
        return frozenset().union(*(record.tuned_by | record.split_keys for record in records))

    @cached_property
    def split_key(self) -> SplitKey:
        """What the answers are halved by. A recorded split keeps its key, and a new one keeps groups whole."""
        if self.recorded_split_keys:
            return min(self.recorded_split_keys)
        return group_answers([self.ties(each) for each in self.ids.union(self.items, self.records)]).key

    def ids_in(self, half: Half, ids: Iterable[str], key: SplitKey | None = None) -> set[str]:
        """Return those of these answers that are in one half, by `split_key` unless another is given."""
        key = key or self.split_key
        return {each for each in ids if half_of(each, None if key == "id" else self.ties(each).by(key)) == half}

    @property
    def rubric_hash(self) -> str:
        """The hash by which a saved audit knows the rubric. An export has that of the run that it came from.

        A judge's prompt hash says whether it was asked in one call. Where there is none, this hash must.
        """
        if self.asked_rubric_hash:
            return self.asked_rubric_hash
        is_derived = any(judge.derived_from for judge in self.judges.values())
        own = (not is_derived and self.exported_rubric_hash) or rubric_hash(self.rubric)
        unhashed = (judge for judge in map(self.judge, self.judge_names) if not judge.provenance)
        return digest([own, "together"]) if any(each.together or self.rubric.together for each in unhashed) else own

    def judges_tried_on_test_half(self, criterion: str) -> set[str]:
        """Return the names of the table's judges that have been tried on the test half. A run file knows better."""
        if self.whole_table is None:
            return set()
        own = self.whole_table.where("criterion", {criterion})
        return set(own.where("id", self.ids_in("test", set(own.id))).source)

    def as_version(self, version: "Scores") -> Self:
        """Return one version's judgments, with all that these scores know of the answers."""
        own = {name: getattr(version, name) for name in ("ratings", "trials", "judges", "rubric", "notes")}
        return replace(self, versions={}, **own)

    def judge(self, name: str) -> Judge:
        return self.judges.get(name) or Judge(name)

    @property
    def only_judge(self) -> Judge:
        """The judge, for scores that are known to have exactly one."""
        (name,) = self.ratings.sources
        return self.judge(name)


def is_scored_alike(first: Criterion, second: Criterion) -> bool:
    return (first.scale, first.higher_is_better) == (second.scale, second.higher_is_better)


def of_versions(run: Scores, names: Sequence[str]) -> Scores:
    """Return the scores of only these versions of a run's judges, each with all that it scored in its own wording."""
    chosen = [version for name, version in run.versions.items() if name in names]
    criteria = _criteria_of(chosen, run)
    about_judges = {note for judge in run.judges.values() for note in judge.left_out}
    notes = [note for note in run.notes if note not in about_judges]
    return replace(
        run,
        ratings=Ratings.joined([version.ratings for version in chosen]),
        trials=tuple(trial for version in chosen for trial in version.trials),
        judges={name: judge for version in chosen for name, judge in version.judges.items()},
        rubric=chosen[-1].rubric.with_only(*criteria),
        notes=(*notes, *(note for version in chosen for note in version.notes)),
    )


def _criteria_of(versions: list[Scores], run: Scores) -> tuple[Criterion, ...]:
    """Return the criteria as the latest version words each, with today's gates and pass mark if those still apply."""
    criteria: dict[str, Criterion] = {}
    for version in versions:
        for criterion in version.rubric.criteria:
            if not is_scored_alike(criterion, criteria.get(criterion.name, criterion)):
                raise InputError(
                    f'"{version.judge_names[0]}" scored "{criterion.name}" on another scale than the others. '
                    f"Choose them one at a time with {Option('judge')}."
                )
            criteria[criterion.name] = criterion
    for today in run.rubric.criteria:
        if today.name in criteria and is_scored_alike(today, criteria[today.name]):
            policy = {"gates": today.gates, "pass_at": today.pass_at}
            criteria[today.name] = criteria[today.name].model_copy(update=policy)
    return tuple(criteria.values())
