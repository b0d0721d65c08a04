"""Sets a project's rubric, items and judge against its run file, to find what is scored and what has gone stale."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from functools import cached_property
from typing import Any, Literal

from judgeaudit.advice import Command, Option
from judgeaudit.core.direction import with_lower_is_better
from judgeaudit.core.formatting import count, listed, listed_in_quotes
from judgeaudit.core.item import Item
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Rubric
from judgeaudit.errors import InputError
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.project import JUDGE_VARIABLE, Project, may_be_named
from judgeaudit.judging.batch.waiting import RequestFile
from judgeaudit.judging.blocking import run_blocking
from judgeaudit.judging.job import Job
from judgeaudit.judging.result import Scoring
from judgeaudit.options.groups import JudgingOptions
from judgeaudit.store.holdings import Judges, read_holdings, read_states
from judgeaudit.store.records import Setup, StoredRun, own_wordings_of, texts_judged, wordings_of

StaleKind = Literal["rubric", "judge", "new_answers", "changed_answers", "labels", "saved_audit"]


class Stale(Section):
    """Something that has changed since the scores or the labels were given."""

    kind: StaleKind
    text: str


class Judgments(Section):
    """The judge's judgments that count under today's rubric and settings."""

    scored: int = 0
    failed: int = 0
    retryable: int = 0
    """This many of the failures may pass, so `score` asks for them again."""
    undecided: int = 0
    """The judge left these to a person, or said that the criterion does not apply."""
    not_asked: int = 0
    """A run planned these, and stopped before it got to them."""


class ToScore(Section):
    """What `score` would send now."""

    calls: int
    cost: float | None
    """The estimate is in US dollars. It is None if the price is unknown."""


class Progress:
    """How far a project's judge has got. The scoring is planned as in a dry run, and set against the run file.

    `named` is the judge that the project or the environment names. With `loads_judge` off it is not set up, so that
    nothing that it needs must be at hand, and an edit to a Python function then goes unseen.
    """

    def __init__(
        self, project: Project, reading: ReadOptions, named: str | None, judges: Judges | None, loads_judge: bool = True
    ) -> None:
        assert project.items and project.rubric and project.run
        self._project, self._judges = project, judges
        judge = _latest_judge(judges) if judges and (named is None or is_a_stand_in(named, judges)) else named
        self._before = before = scored_as(judge, judges) if judges and judge else None
        self._held = read_holdings(project.run, before) if before else None
        again = _settings_typed(before, judge, self._held.repeats) if before and judge and self._held else {}
        again = {name: value for name, value in again.items() if name not in project.asking}
        # The run file may be a stranger's, so neither the code nor the address that it names is used or offered.
        self._usable = judge if loads_judge and judge and (judge == named or may_be_named(judge)) else None
        self._job = job = _job(project, reading, self._usable, again, before)
        self.judge = before.judge if before else judge and job.name
        """The judge's name in the run file, or None if no judge is named yet."""
        self.rubric, self.items, self.notes = job.rubric, job.items, list(job.notes)
        if self._usable is None or self._usable != named:
            again["judge"] = self._usable or "JUDGE"
            self.notes.append(_how_to_name(judge, project))
        if before and before.setup.address != job.backend.setup.address:
            job.backend.setup = job.backend.setup.model_copy(update={"address": before.setup.address})
            again["base_url"] = "ADDRESS"
        self.command = Command("score", **again)
        """The command that scores as before. It has the settings that were typed then, and that the project lacks."""

    @cached_property
    def stale(self) -> list[Stale]:
        """The changes that take another `score`."""
        job, before, project = self._job, self._before, self._project
        if not (self._judges and before and self._held):
            return []
        return [
            *_stale_rubric(job.rubric, self._judges.rubric, before, project),
            *_stale_judge(job.backend.setup, before),
            *_stale_items(job, self._held.items, project),
        ]

    @property
    def removed(self) -> int:
        """The run file has this many answers that the items no longer have."""
        return len(self._held.items.keys() - self.items.keys()) if self._held else 0

    @property
    def shares_answers(self) -> bool:
        """Whether any of the items is in the run file."""
        return bool(self._held and self.removed < len(self._held.items))

    @cached_property
    def judgments(self) -> Judgments:
        if not (self._before and self._held) or any(each.kind in ("rubric", "judge") for each in self.stale):
            return Judgments()
        states = read_states(self._job.run, self._before, self._held.items)
        return Judgments(
            scored=states["scored"],
            failed=states["failed"] + states["retryable"],
            retryable=states["retryable"],
            undecided=states["abstained"] + states["not_applicable"],
            not_asked=states["not_asked"],
        )

    @property
    def to_score(self) -> ToScore:
        dry_run = self._planned.dry_run
        assert dry_run
        return ToScore(calls=dry_run.calls, cost=dry_run.cost if self._usable else None)

    @property
    def waiting(self) -> list[RequestFile]:
        return self._planned.waiting

    @cached_property
    def _planned(self) -> Scoring:
        return run_blocking(self._job.carry_out(self._job.plan(self._job.chosen())))


def _unscored_criteria(rubric: Rubric, scored: Rubric) -> list[str]:
    """Return the names of the criteria that the scored rubric lacks, or words in another way."""
    # The run may have been told with a flag that lower is better.
    faults = [each.name for each in scored.criteria if not each.higher_is_better and rubric.find(each.name)]
    now, then = own_wordings_of(with_lower_is_better(rubric, faults)), own_wordings_of(scored)
    return [name for name, wording in now.items() if then.get(name) != wording]


def is_a_stand_in(judge: str, judges: Judges) -> bool:
    """Tell whether this is the mock that a new project names, and a flag has since named another judge."""
    return judge == "mock" and any(name != "mock" for name in judges.latest)


def scored_as(judge: str, judges: Judges) -> StoredRun | None:
    """Return this judge's latest run, under its own name or else under one that it was given."""
    runs = list(reversed(judges.latest.values()))
    by_name = (run for run in runs if run.judge in (judge, f"{judge} together"))
    return next(by_name, None) or next((run for run in runs if _spec_of(run) == judge), None)


def _spec_of(run: StoredRun) -> str:
    if run.setup.provider == "mock":
        name = run.judge.removesuffix(" together")
        return name if name.partition(":")[0] == "mock" else "mock"
    return f"{run.setup.provider}:{run.setup.model}"


def _latest_judge(judges: Judges) -> str:
    """Return the judge that scored last, as it would be typed. The plain mock counts only if it is alone."""
    runs = [run for name, run in judges.latest.items() if name != "mock"] or list(judges.latest.values())
    return _spec_of(runs[-1])


def _job(
    project: Project, reading: ReadOptions, judge: str | None, settings: Mapping[str, Any], before: StoredRun | None
) -> Job:
    """Set up a dry run. Where there is no judge to load, a mock takes the stored one's place in the planning."""
    assert project.items and project.rubric
    options = JudgingOptions(**project.asking, **settings, reading=reading, dry_run=True)
    try:
        with _leaving_no_trace():
            job = Job(project.items, project.rubric, judge or "mock", project.run, options)
    except InputError as error:
        if not (keys := [name for name in project.asking if str(Option(name)) in str(error)]):
            raise
        raise InputError(f"{error} It is {project.file} that sets {listed_in_quotes(keys)}.") from None
    if before and judge is None:
        given = {name: getattr(options, name) for name in project.asking.keys() & {"temperature", "max_tokens"}}
        job.name = before.judge
        job.backend.setup = before.setup.model_copy(update={"settings": before.setup.settings | given})
        if "temperature" in given:  # as a job stores it
            job.backend.setup.settings["temperature"] = float(given["temperature"])
    return job


def _how_to_name(judge: str | None, project: Project) -> str:
    if judge and may_be_named(judge):
        return f'The latest scores are by {judge}. To make it the default, write judge = "{judge}" in {project.file}.'
    if judge:
        return (
            f"The latest scores are by {judge}, which only you can name, since it runs code. If it is yours, set "
            f"{JUDGE_VARIABLE} to it."
        )
    return f'No judge is named yet. Write one in {project.file}, as in judge = "openai:MODEL" or "ollama:MODEL".'


@contextmanager
def _leaving_no_trace() -> Iterator[None]:
    """A judge that is a Python function is imported, which must neither write a file nor print into the JSON."""
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.dont_write_bytecode = before


def _settings_typed(run: StoredRun, judge: str, repeats: int) -> dict[str, Any]:
    """Return the options that a stored run must have been given."""
    setup = run.setup
    settings = {
        "name": None if run.judge in (judge, f"{judge} together") else run.judge,
        "together": run.rubric.together or None,
        "temperature": setup.settings.get("temperature"),
        "max_tokens": setup.settings.get("max_tokens"),
        "params": setup.params or None,
        "probabilities": setup.probabilities or None,
        "repeats": repeats if repeats > 1 else None,
    }
    return {name: value for name, value in settings.items() if value is not None}


def _stale_rubric(rubric: Rubric, scored: Rubric, before: StoredRun, project: Project) -> Iterator[Stale]:
    if not (unscored := _unscored_criteria(rubric, before.rubric) or _unscored_criteria(rubric, scored)):
        if not wordings_of(rubric).items() <= wordings_of(before.rubric).items():
            change = "the criteria that it asks together" if before.rubric.together else '"together"'
            yield Stale(kind="rubric", text=f"{project.rubric} was edited after the scoring, in {change}.")
        return
    reworded = [name for name in unscored if before.rubric.find(name)]
    added = [name for name in unscored if name not in reworded]
    changes = [
        f"{listed_in_quotes(names)} {what}" for names, what in [(reworded, "reworded"), (added, "added")] if names
    ]
    yield Stale(kind="rubric", text=f"{project.rubric} was edited after the scoring, with {listed(changes)}.")


def _stale_judge(setup: Setup, before: StoredRun) -> Iterator[Stale]:
    if setup.hash() == before.setup_hash:
        return
    now, then = ({"probabilities": each.probabilities, **each.settings} for each in (setup, before.setup))
    changed = [str(Option(name)) for name in sorted(now.keys() | then.keys()) if now.get(name) != then.get(name)]
    what = f"the setting of {listed(changed)}" if changed else "its prompt"
    what = "its Python source" if setup.source_hash != before.setup.source_hash else what
    yield Stale(kind="judge", text=f'The judge "{before.judge}" has changed since it scored, in {what}.')


def _stale_items(job: Job, stored: Mapping[str, Item], project: Project) -> Iterator[Stale]:
    def as_read(item: Item) -> object:
        return texts_judged(item, job.backend.setup, job.rubric)

    if new := len(job.items.keys() - stored.keys()):
        yield Stale(kind="new_answers", text=f"{project.items} has {count(new, 'new answer')} since the scoring.")
    known = ((item, stored[each]) for each, item in job.items.items() if each in stored)
    if changed := sum(now != then and as_read(now) != as_read(then) for now, then in known):
        yield Stale(
            kind="changed_answers", text=f"{project.items} has {count(changed, 'answer')} edited since the scoring."
        )
