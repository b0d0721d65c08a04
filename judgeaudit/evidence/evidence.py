"""The evidence that every command works from: scores, labels, items and each judge's whole history, joined.

`build.build_evidence` reads it from a command's files. Labels leave it only for a stated purpose, through the table in
`eligibility.py`, so a command can't forget a rule that another one knows.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import get_args

from judgeaudit.advice import Command, Option
from judgeaudit.core.formulas import AllChecksPass, ChecklistScore, Formula, TotalScore
from judgeaudit.core.judge import Judge, RecordedHistory
from judgeaudit.core.probe import Trial
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.scale import Binary
from judgeaudit.core.scores import Scores
from judgeaudit.core.split import SplitKey
from judgeaudit.core.status import ABSTAINED
from judgeaudit.errors import InputError
from judgeaudit.evidence.catalog import Catalog, CheckCatalog, Rows
from judgeaudit.evidence.designs import Design
from judgeaudit.evidence.eligibility import (
    HALVE,
    Eligible,
    Exclusion,
    GradedJudge,
    Purpose,
    eligible,
    notes_on,
    treatment,
)
from judgeaudit.evidence.history import Biases, History
from judgeaudit.evidence.labelled import SharedFigures
from judgeaudit.evidence.labels import Labels
from judgeaudit.evidence.missing_rows import Gaps, gaps_among_items, sharing_a_case, with_failed_checks
from judgeaudit.evidence.panel import Panel
from judgeaudit.evidence.position_bias import check_position
from judgeaudit.evidence.probe_results import probes_of
from judgeaudit.evidence.prompt_leakage import answers_in_prompt
from judgeaudit.evidence.settings import Settings
from judgeaudit.evidence.worked_out import with_results
from judgeaudit.options.groups import Half, Pooling
from judgeaudit.stats.estimate import Bools


class Evidence:
    """All that is known for one command. Whatever is costly to work out is worked out on first use."""

    def __init__(
        self,
        scores: Scores,
        labels: Labels | None = None,
        settings: Settings | None = None,
        unchosen: Callable[[], Scores | None] = lambda: None,
    ) -> None:
        self.scores, self.settings = scores, settings or Settings()
        self._read_unchosen = unchosen
        self._labels = Labels.none() if labels is None else labels
        self._histories: dict[tuple[str, str], History] = {}
        self._prompt_searches: dict[tuple[int, str], frozenset[str]] = {}
        self._rows_on: dict[str, dict[str, Rows]] = {}

    def with_scores(self, scores: Scores) -> "Evidence":
        """Return the same labels and settings as evidence about other scores, such as those of a derived judge."""
        return Evidence(scores, self._labels, self.settings)

    def with_settings(self, settings: Settings) -> "Evidence":
        return Evidence(self.scores, self._labels, settings)

    def with_labels_on(self, ids: Set[str]) -> "Evidence":
        """Return the same evidence as if only these answers had been labelled."""
        return Evidence(self.scores, self._labels.where("id", ids), self.settings)

    @cached_property
    def by_answer(self) -> "Evidence":
        """The same evidence with one score for each answer on every criterion, and the rubric's total as one more.

        A checklist keeps its name, and has each answer's score in place of its checks. Commands that ask how good the
        answers are work from this. Those that grade the judge's single decisions, or ask for labels, do not.
        """
        rubric, scores = self.scores.rubric, self.scores
        checklists = [each for each in rubric.criteria if each.scale.per_check]
        formulas: list[Formula] = [
            ChecklistScore.of(each, map(scores.checklist, self.catalog.ids)) for each in checklists
        ]
        total = TotalScore.of(rubric)
        return self._worked_out([*formulas, *filter(None, [total])], lambda other: other.by_answer)

    @cached_property
    def by_all_checks(self) -> "Evidence":
        """The same evidence with each checklist as pass or fail, where an answer passes if all its checks do."""
        checklists = [each for each in self.scores.rubric.criteria if each.scale.per_check]
        return self._worked_out(list(map(AllChecksPass.of, checklists)), lambda other: other.by_all_checks)

    def _worked_out(self, formulas: Sequence[Formula], view: Callable[["Evidence"], "Evidence"]) -> "Evidence":
        if not formulas:
            return self
        scores, labels = with_results(self.scores, self._labels, formulas, self.history, self._is_complete)
        return Evidence(scores, labels, self.settings, lambda: view(self._unchosen).scores if self._unchosen else None)

    def criterion_named(self, name: str) -> Criterion:
        return next(each for each in self.scores.rubric.criteria if each.name == name)

    # The answers

    @cached_property
    def catalog(self) -> Catalog:
        """Every answer that has a judgment or a label, or should have had a judgment, with its item and its group."""
        ids = self.scores.asked_ids | self._labelled | self._sharing_a_case
        for trial in self.scores.trials:
            ids.update(trial.original.id, trial.changed.id)
        return Catalog(sorted(ids), self.scores.items, self.scores.records, self.scores.rubric.columns_shown)

    def catalog_for(self, criterion: Criterion) -> Catalog:
        """Return the catalog of what is rated on this criterion: the answers, or their checks."""
        return self._checks if criterion.scale.per_check else self.catalog

    @cached_property
    def _checks(self) -> CheckCatalog:
        return self.catalog.of_checks(self.scores.checklist)

    def missing_rows(self, judge: str, criterion: Criterion, purpose: Purpose) -> Gaps:
        """Return the labelled answers that have no row from this judge, and the paired ones if scores are compared."""
        rows, expected = self._rows(criterion)[judge], set(self._labelled_on.get(criterion.name, ()))
        if not (len(rows) and (expected or purpose is Purpose.CORRECT)):
            return Gaps()
        present = set(rows.ratings.id)
        if purpose is Purpose.CORRECT:
            expected |= sharing_a_case(present, self.scores.items, self.scores.filter) & self.catalog.positions.keys()
        return gaps_among_items(expected - present, present, self.scores.items, self._is_complete(judge, criterion))

    def rows_added(self, judge: str, criterion: Criterion) -> Ratings:
        """Return the failed rows that stand in for this judge's missing ones: of labelled answers, and of checks."""
        rows, _ = self._rows_and_gaps(judge, criterion, Purpose.DECIDE)
        return rows.ratings[~self._rows(criterion)[judge].present[rows.item]]

    def _rows_and_gaps(self, judge: str, criterion: Criterion, purpose: Purpose) -> tuple[Rows, Gaps]:
        """Return the judge's rows, with a failed one wherever a row is missing."""
        rows, gaps = self._rows(criterion)[judge], self.missing_rows(judge, criterion, purpose)
        catalog, failed = self.catalog_for(criterion), set(gaps.failed)
        if criterion.scale.per_check and not self._is_complete(judge, criterion):
            failed.update(rows.ratings.id)  # an answer that has rows should have one for each of its checks
        if failed and (lacking := catalog.among(failed) & ~rows.present).any():
            rows = Rows.of(with_failed_checks(rows.ratings, catalog.subjects(lacking), judge, criterion), catalog)
        return rows, gaps

    def _is_complete(self, judge: str, criterion: Criterion) -> bool:
        return self.settings.partly_scored or self.history(judge, criterion).is_complete

    @cached_property
    def _sharing_a_case(self) -> set[str]:
        if self.settings.partly_scored or all(history.is_complete for history in self.histories):
            return set()
        scored, items = set(self.scores.ratings.id), self.scores.items
        return set(gaps_among_items(sharing_a_case(scored, items, self.scores.filter), scored, items, False).failed)

    def ids_in(self, half: Half) -> set[str]:
        """Return the ids in one half of the answers. Refuses if the halves are not those that a tuning used."""
        scores = self.scores
        ties = [scores.ties(each) for each in scores.ids] if scores.recorded_split_keys else []
        for key in scores.recorded_split_keys:
            if key != "id" and not any(each.by(key) for each in ties):
                now, mend = "have none", f"Give the items with their {key}s"
            elif key != "group" and _cuts_a_group(scores, key):
                now, mend = "have groups that it cuts in two", 'Give the items without their "group"'
            elif key != scores.split_key:
                now, mend = f"were also split by {scores.split_key}", "Give the rubric that they were first tuned with"
            else:
                continue
            raise InputError(
                f"The answers were split by {key} when the wording was tuned, and these {now}. The test half would "
                f"then hold answers that taught it. {mend} or, if these are all new answers, score them into a new "
                "run file with `split` taken out of the rubric."
            )
        return scores.ids_in(half, self.catalog.ids)

    def untaught(self, histories: Sequence[History]) -> set[str]:
        """Return the ids that can test these judges: the test half, and whatever came after every tuning."""
        test, ids = self.ids_in("test"), self.catalog.ids
        tuned = [history for history in histories if history.tuned_by]
        return test.union(set(ids).difference(*(history.taught(ids) for history in tuned))) if tuned else test

    def half_for(self, purpose: Purpose, histories: Sequence[History]) -> Half | None:
        """Return the half that a command is confined to: the one asked for, or else the test half of a tuned judge."""
        is_tuned = any(history.tuned_by for history in histories)
        is_halved = is_tuned and treatment(Exclusion.TUNE_HALF, purpose) is HALVE
        return self.settings.split or ("test" if is_halved else None)

    # The judges

    def history(self, judge: str, criterion: Criterion) -> History:
        if (key := (judge, criterion.name)) not in self._histories:
            self._histories[key] = History(
                judge=self.scores.judge(judge),
                criterion=criterion,
                _scores=self.scores,
                _labelled=self._labelled,
                _is_split_asked=self.settings.split is not None,
                _measure_biases=partial(self._biases, judge, criterion),
                _search_prompt=self._search_prompt,
            )
        return self._histories[key]

    @property
    def histories(self) -> list[History]:
        """The history of every judge on every criterion."""
        return [self.history(name, each) for name in self.scores.judge_names for each in self.scores.rubric.criteria]

    def recorded(self, record: Callable[[History], RecordedHistory] = History.record) -> Scores:
        """Return the scores with each judge's history on record, so that it can travel without its source."""
        judges: dict[str, Judge] = {}
        for history in self.histories:
            judge = judges.get(history.judge.name, history.judge)
            judges[judge.name] = judge.with_record(history.criterion.name, record(history))
        scores = replace(self.scores, judges={**self.scores.judges, **judges})
        versions = {
            name: replace(version, judges={name: judges[name]})
            if name in judges
            else self.with_scores(scores.as_version(version)).recorded(record)
            for name, version in scores.versions.items()
        }
        return replace(scores, versions=versions)

    def _search_prompt(self, rubric: Rubric, criterion: Criterion) -> frozenset[str]:
        if (key := (id(rubric), criterion.name)) not in self._prompt_searches:
            self._prompt_searches[key] = answers_in_prompt(rubric, criterion, self.scores.ids, self.scores.items)
        return self._prompt_searches[key]

    def _biases(self, judge: str, criterion: Criterion) -> Biases:
        """Measure the judge's biases. A later audit may pool judgments in either way, so the worse is kept."""
        recorded = self.history(judge, criterion).recorded
        if not (self.scores.trials or recorded.probes or criterion.scale.paired):
            return Biases((), recorded.position_bias)
        found = []
        for panels in self._unlabelled_panels(criterion):
            if panel := panels.get(judge):
                position = check_position(panel)
                flagged = position.finding if position and position.status == "flagged" else recorded.position_bias
                found.append(RecordedHistory(probes=tuple(probes_of(panel)), position_bias=flagged))
        gravest = RecordedHistory.combined(found or [recorded])
        return Biases(gravest.probes, gravest.position_bias)

    def _unlabelled_panels(self, criterion: Criterion) -> list[dict[str, Panel]]:
        return [each.panels(criterion, Purpose.DECIDE) for each in self._without_labels]

    @cached_property
    def _without_labels(self) -> list["Evidence"]:
        return [Evidence(self.scores, settings=Settings(judgments=pooling)) for pooling in get_args(Pooling)]

    def _rows(self, criterion: Criterion) -> dict[str, Rows]:
        """Return the rows of each judge that was asked about this criterion, or probed on it."""
        if criterion.name not in self._rows_on:
            catalog = self.catalog_for(criterion)
            rows = Rows.of(catalog.as_passes(self.scores.ratings.where("criterion", {criterion.name})), catalog)
            judges = set(rows.ratings.source).union(*(trial.changed.source for trial in self._trials(criterion)))
            self._rows_on[criterion.name] = {name: rows[rows.ratings.source == name] for name in sorted(judges)}
        return self._rows_on[criterion.name]

    def _trials(self, criterion: Criterion) -> list[Trial]:
        own = [trial.where("criterion", {criterion.name}) for trial in self.scores.trials]
        turned = self.catalog_for(criterion).as_passes
        return [replace(trial, original=turned(trial.original), changed=turned(trial.changed)) for trial in own]

    # The labels

    @property
    def design(self) -> Design:
        """How the labelled answers were drawn."""
        return self._labels.design

    @property
    def is_sequential(self) -> bool:
        """Whether the verdict must hold however often it is looked at, as when labelling stopped on the result."""
        return self.settings.sequential or self._labels.sequential

    @property
    def labelled_ids(self) -> set[str]:
        """The ids of the answers that anyone has labelled, whether or not those labels are eligible."""
        return self._labelled

    @property
    def unfit_labels(self) -> dict[Exclusion, list[str]]:
        """The ids whose labels can grade no judge, by the reason: not blind, or of another question or answer."""
        return self._labels.excluded_by_origin()

    @property
    def has_labels(self) -> bool:
        """Whether any label was given, eligible or not."""
        return bool(self._labelled)

    @cached_property
    def _labelled(self) -> set[str]:
        return self._labels.ids

    @cached_property
    def _labelled_on(self) -> dict[str, set[str]]:
        ratings = self._labels.ratings
        return {name: set(ratings.id[ratings.criterion == name]) for name in set(ratings.criterion)}

    def panels(self, criterion: Criterion, purpose: Purpose) -> dict[str, Panel]:
        """Return a panel for each judge that was asked about this criterion, with the labels that may grade it."""
        trials, shared, panels = self._trials(criterion), SharedFigures(), {}
        catalog, label_rows = self.catalog_for(criterion), dict[int, Rows]()

        @cache
        def answers_panels() -> dict[str, Panel]:
            return self.by_answer.panels(self.by_answer.criterion_named(criterion.name), purpose)

        def answers_panel(judge: str) -> Panel | None:
            return answers_panels().get(judge)

        def rows_of(labels: Labels) -> Rows:
            if id(labels) not in label_rows:  # most judges have the very same labels
                label_rows[id(labels)] = Rows.of(catalog.as_passes(labels.ratings), catalog)
            return label_rows[id(labels)]

        for name, labels in self._eligible_by_judge(criterion, purpose).items():
            rows, gaps = self._rows_and_gaps(name, criterion, purpose)
            own_trials = (trial.where("source", {name}) for trial in trials)
            panel = Panel(
                history=self.history(name, criterion),
                criterion=criterion.on_scale(Binary()) if criterion.scale.per_check else criterion,
                purpose=purpose,
                catalog=catalog,
                bounds={key[2]: own for key, own in self.scores.bounds.items() if key[:2] == (name, criterion.name)},
                floors=self.scores.floors.get(criterion.name),
                judgments=rows,
                gaps=gaps,
                contenders=self.history(name, criterion).recorded.picked_among,
                settings=self.settings,
                trials=tuple(trial for trial in own_trials if len(trial.changed)),
                shared=shared,
                _eligible=labels,
                formula=self.scores.formulas.get(criterion.name),
                _answers_panel=partial(answers_panel, name) if criterion.scale.per_check else None,
                _label_rows=rows_of(labels.used),
                _first_rows=None if labels.first is None else rows_of(labels.first),
            )
            if criterion.name in self._labels.pass_fail:
                panel = panel.at_pass_mark()
            half = self.half_for(purpose, [panel.history])
            panels[name] = panel.in_half(half, self._in_half(half, panel.history)) if half else panel
        return panels

    def _in_half(self, half: Half, history: History) -> Bools:
        ids = self.untaught([history]) if half == "test" else self.ids_in(half)
        if ids.isdisjoint(self._with_a_row):
            raise InputError(f"No answer of the {half} half has a score. Score it with {Command('score', split=half)}.")
        return self.catalog_for(history.criterion).among(ids)

    @cached_property
    def _with_a_row(self) -> set[str]:
        return set(self.scores.ratings.id)

    def unchosen_panels(self, criterion: Criterion) -> list[Panel]:
        """Return the panels of the source's other judges, where the user chose only some for an audit."""
        return list(self._unchosen.panels(criterion, Purpose.AUDIT).values()) if self._unchosen else []

    @cached_property
    def _unchosen(self) -> "Evidence | None":
        scores = self._read_unchosen()
        return None if scores is None else self.with_scores(scores)

    def labels(self, purpose: Purpose) -> Labels:
        """Return the labels that are eligible for every judge, on all criteria, for a command that needs no panel."""
        parts = [self._eligible_for_all(criterion, purpose).used for criterion in self.scores.rubric.criteria]
        return self._labels.made_of(parts)

    def left_out(self, purpose: Purpose) -> dict[Exclusion, set[str]]:
        """Return, for each reason, the ids of the answers that lose a label to it on any criterion."""
        left_out = defaultdict[Exclusion, set[str]](set)
        for criterion in self.scores.rubric.criteria if self.has_labels else ():
            for exclusion, ids in self._eligible_for_all(criterion, purpose).left_out.items():
                left_out[exclusion] |= ids
        return dict(left_out)

    def notes(self, purpose: Purpose) -> list[str]:
        """Say what was assumed in reading the files, and which labels are left out for this purpose."""
        return [*self.scores.notes, *self.notes_on(self.left_out(purpose))]

    def notes_on(self, left_out: Mapping[Exclusion, Set[str]]) -> list[str]:
        return notes_on(left_out, self._labels.remedy)

    def _eligible_by_judge(self, criterion: Criterion, purpose: Purpose) -> dict[str, Eligible]:
        """Return each judge's eligible labels. Judges that are fitted together all get the same ones."""
        if purpose is Purpose.FIT:
            return dict.fromkeys(self._rows(criterion), self._eligible_for_all(criterion, purpose))
        given = self._labels.where("criterion", {criterion.name})
        # Versions of a judge may have been asked different questions, and each has a verdict of its own.
        by_own_question = purpose in (Purpose.AUDIT, Purpose.REVIEW)
        return {
            name: eligible(
                given.against_questions(judge.history.questions) if by_own_question else given, [judge], purpose
            )
            for name, judge in self._graded(criterion, purpose).items()
        }

    def _eligible_for_all(self, criterion: Criterion, purpose: Purpose) -> Eligible:
        given = self._labels.where("criterion", {criterion.name})
        return eligible(given, list(self._graded(criterion, purpose).values()), purpose)

    def _graded(self, criterion: Criterion, purpose: Purpose) -> dict[str, GradedJudge]:
        def left_to_people(judge: str, rows: Rows) -> set[tuple[str, str]]:
            left = ~rows.votes.present
            if not self.scores.judge(judge).derived_from:
                # A corrected score weights failed calls apart, so a sheet of them stands for them alone.
                failed = rows.failed & (purpose is Purpose.CORRECT)
                left &= rows.share(rows.with_status(ABSTAINED) | failed) > 0
            return set(self.catalog_for(criterion).subjects(left))

        return {
            name: GradedJudge(self.history(name, criterion), partial(left_to_people, name, rows))
            for name, rows in self._rows(criterion).items()
        }


def with_missing_checks(scores: Scores) -> Scores:
    """Return one judge's scores with a failed row for each check that lacks one, where its answer has others."""
    evidence, ratings = Evidence(scores), scores.ratings
    asked = [each for each in scores.rubric.criteria if each.scale.per_check and each.name in ratings.criterion]
    added = [evidence.rows_added(scores.only_judge.name, each) for each in asked]
    return replace(scores, ratings=Ratings.joined([ratings, *added])) if any(map(len, added)) else scores


def _cuts_a_group(scores: Scores, key: SplitKey) -> bool:
    """Return whether a split by this key puts answers of one given group into both halves."""
    tune, test = ({scores.ties(each).group for each in scores.ids_in(half, scores.ids, key)} for half in get_args(Half))
    return bool(tune & test - {None})


def notes_on_tries(evidence: Evidence) -> list[str]:
    """Say so where the test half is used, and the source can't show how often it has been tried before."""
    scores = evidence.scores
    tested = [each for each in evidence.histories if evidence.half_for(Purpose.AUDIT, [each]) == "test"]
    if tested and scores.split_usage is None and not all(each.recorded.run for each in tested):
        return [
            "The judges in this table count as the uses of the test half. Earlier tries are unknown: if there were "
            "any, add their scores to it under other names."
        ]
    if tested and scores.split_usage and scores.split_usage().is_temporary and not scores.versions:
        return [
            f"Earlier tries are unknown to a new run file. Score each wording with the last result as {Option('run')}."
        ]
    return []
