"""Fills in what was not typed from the project's judgeaudit.toml, and says what was taken."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_origin

from judgeaudit.advice import Command, Option
from judgeaudit.cli.flags import FlagWording, flag_of
from judgeaudit.cli.parsing import READING
from judgeaudit.errors import InputError
from judgeaudit.inputs.project import JUDGE_VARIABLE, PROJECT_FILE, Project, judge_in_environment, read_project
from judgeaudit.options import commands, groups
from judgeaudit.options.spec import Declaration, Options, Spec, group

if TYPE_CHECKING:
    from judgeaudit.store.holdings import Judges

_WITH_A_RUN_FILE = (
    commands.ExportOptions,
    commands.RereadOptions,
    commands.BatchReadOptions,
    commands.BatchReleaseOptions,
)
_WITH_ITEMS = (commands.LeakageOptions, commands.PerplexityOptions)
_BEFORE_ANY_JUDGE = (commands.LabelOptions, commands.SampleOptions, commands.ReviewOptions)
_WRITING_LABELS = (commands.LabelOptions, commands.SampleOptions)
_KEYED = ("columns", "labels", "encoding")
"""A flag among these overrules only what the project says of the same column, word or table."""


@group
class NoProjectFlag(Options):
    no_project: Annotated[bool, Spec(f"Take no defaults from {PROJECT_FILE}.")] = False


def takes_defaults(options: type[Options]) -> bool:
    return issubclass(options, (groups.JudgeArguments, groups.EvidenceOptions, *_WITH_A_RUN_FILE, *_WITH_ITEMS))


def may_give(options: type[Options], name: str) -> bool:
    """Tell whether a project may give a value that the command otherwise requires."""
    is_shared = name in ("items", "rubric", "judge", "run", "scores", "human")
    return takes_defaults(options) and (is_shared or (name == "out" and options in _WRITING_LABELS))


@dataclass(frozen=True)
class Defaults(FlagWording):
    """The values that a command takes from its surroundings. It words advice without what need not be typed."""

    declared: Mapping[str, Declaration] = field(default_factory=dict)
    project: Project | None = None
    from_project: Mapping[str, Any] = field(default_factory=dict)
    judge: str | None = None
    """The judge, if it is taken from the environment."""
    remarks: Sequence[str] = ()

    def filled(self, given: Mapping[str, Any]) -> dict[str, Any]:
        flags = {**given, **self.from_project}
        for name in self.from_project.keys() & _KEYED:
            flags[name] = [*self.from_project[name], *(given[name] or ())]
        return flags | ({"judge": _as_typed(self.declared["judge"], [self.judge])} if self.judge else {})

    def notices(self) -> Iterator[str]:
        if self.from_project:
            taken = (self._typed(name) for name in self.declared if name in self.from_project)
            yield f"Taken from {PROJECT_FILE}: {' '.join(taken)}"
        if self.judge:
            yield f"Taken from {JUDGE_VARIABLE}: {self.option(Option('judge', self.judge))}"
        yield from self.remarks

    def is_output_of_project(self, flags: Mapping[str, Any]) -> bool:
        return "out" in self.from_project or bool(self.project and _same(flags.get("run"), self.project.run))

    def how_to_give(self, name: str) -> str:
        """Return a sentence on how to give a required value that is missing."""
        if self.project is None:
            return "Give it, or start a project that remembers it with `judgeaudit init --from LOGS`."
        if name == "human":
            return "The project has no labels yet. `judgeaudit label` asks for them."
        key = {"scores": "run", "out": "sheet"}.get(name, name)
        return f'Give it, or set "{key}" in {PROJECT_FILE}.'

    def after(self, error: str) -> str:
        """Return a line for an error that names something that the user did not type, or else an empty text."""
        files = [each for value in self.from_project.values() for each in _listed(value) if isinstance(each, Path)]
        names = [*map(flag_of, self.from_project), *map(str, files)]
        if not any(name in error for name in names):
            return ""
        return (
            f"\nSome of these values come from {PROJECT_FILE}. `judgeaudit status` gives the project's next step, "
            "and --no-project leaves that file out."
        )

    def command(self, command: Command) -> str:
        if not (project := self.project):
            return super().command(command)
        own = {"rubric": project.rubric, "run": project.run, "items": project.items}
        is_on_own_file = command.arguments and _same(command.arguments[0], self._first_argument(command.name))
        if len(command.arguments) != 1 or not is_on_own_file:
            return super().command(command)
        options = {name: value for name, value in command.options.items() if not _same(value, own.get(name))}
        if any(_same(options.get("human"), each) for each in (*project.human, project.sheet)):
            del options["human"]
        return super().command(Command(command.name, **options))

    def _first_argument(self, name: str) -> Path | None:
        assert self.project
        if name in ("score", "probe", "tune", "batch write"):
            return self.project.items
        return None if name in ("drift", "init", "batch read", "batch release") else self.project.run

    def _typed(self, name: str) -> str:
        value = self.from_project[name]
        if self.declared[name].spec.argument:
            return shlex.join(map(str, _listed(value)))
        return self.option(Option(name, value))


def defaults_for(options: type[Options], declared: Sequence[Declaration], typed: Mapping[str, Any]) -> Defaults:
    """Return a command's defaults. `typed` has the values that the user gave, which overrule any default."""
    if not takes_defaults(options):
        return Defaults()
    by_name = {each.name: each for each in declared}
    project = None if typed.get("no_project") else read_project()
    asks, named = issubclass(options, groups.JudgeArguments), judge_in_environment()
    if project is None:
        return Defaults(by_name, judge=named if asks and "judge" not in typed else None)
    remarks: list[str] = []
    values: dict[str, Any] = {"run": project.run}
    if asks:
        values |= _for_asking(options, project, typed, named)
    elif options in _WITH_ITEMS:
        values["items"] = project.items
    elif issubclass(options, groups.EvidenceOptions) and "scores" in by_name:
        values |= _for_evidence(options, project, typed, named or project.judge, remarks)
    taken = {
        name: _as_typed(by_name[name], value) if name in ("scores", "items", "human", "judge") else value
        for name, value in (values | dict(project.reading)).items()
        if name in by_name and value not in (None, [], ()) and value is not False
    }
    for name in typed.keys() & taken.keys():
        if kept := _kept(name, _listed(taken.pop(name)), typed):
            taken[name] = kept
    of_environment = _listed(taken.pop("judge"))[0] if named and "judge" in taken else None
    return Defaults(by_name, project, taken, of_environment, remarks)


def _for_asking(
    options: type[Options], project: Project, typed: Mapping[str, Any], named: str | None
) -> dict[str, Any]:
    brings_a_secret = "headers" in typed or "token_command" in typed
    if brings_a_secret and project.judge and not (named or "judge" in typed or "base_url" in typed):
        raise InputError(
            f"A header or a token goes only to a judge that you name yourself, and not to one that {PROJECT_FILE} "
            f"names. Add {Option('judge', project.judge)} if that is the one you mean, or set {JUDGE_VARIABLE}."
        )
    values: dict[str, Any] = {"items": project.items, "rubric": project.rubric, "judge": named or project.judge}
    if options is commands.TuneOptions:
        from judgeaudit.api.project import label_files

        values["human"] = label_files(project).filled
    # To `probe` and `tune`, a sample is a draw of something else.
    scores = options in (commands.ScoreOptions, commands.BatchWriteOptions)
    return values | {name: value for name, value in project.asking.items() if scores or name != "sample"}


def _for_evidence(
    options: type[Options], project: Project, typed: Mapping[str, Any], judge: str | None, remarks: list[str]
) -> dict[str, Any]:
    """Return the scores, items, rubric, labels and judge for a command that reads scores."""
    from judgeaudit.api.project import label_files
    from judgeaudit.store.holdings import read_judges
    from judgeaudit.store.read import is_run_file

    sources = _listed(typed.get("scores", []))
    if len(sources) > 1:
        return {}  # the project's files belong to one of them at most
    labels = label_files(project)
    values: dict[str, Any] = {} if "recipe" in typed else {"human": labels.filled}
    if options is commands.SampleOptions:
        values["out"] = labels.next_sheet
        values["human"] = [each for each in labels.filled if not _same(each, typed.get("extend"))]
        if "out" in typed and not any(_same(typed["out"], each) for each in (labels.next_sheet, *project.human)):
            remarks.append(f'Once {typed["out"]} is filled in, add it to "human" in {PROJECT_FILE}, so that it counts.')
    elif options is commands.LabelOptions:
        out = typed.get("out", labels.served)
        values |= {"out": out, "human": [each for each in labels.filled if not _same(each, out)]}
    is_own_run = project.run is not None and all(_same(each, project.run) for each in sources)
    if any(_same(each, project.items) for each in sources):  # an export that has scores of its own, or bare answers
        values["rubric"] = project.rubric if options in _BEFORE_ANY_JUDGE else None
    elif is_own_run or not any(map(is_run_file, sources)):  # another run file has items and a rubric of its own
        values |= {"items": project.items, "rubric": None if "scale" in typed else project.rubric}
    if not (is_own_run and project.run) or (typed.get("notes") and not sources):  # raters' notes need no scores
        return values
    judges = read_judges(project.run)
    if not (judges and judges.has_scores):
        if sources or options in _BEFORE_ANY_JUDGE:
            return values
        raise InputError(f"No answer has a score in {project.run} yet. Run {Command('score')} first.")
    if "judge" not in typed and options is not commands.CalibrateOptions:  # which makes a jury of them all
        values["judge"] = _judge_among(judges, judge, project, remarks)
    return values | _for_todays_answers(options, project, typed, judge, judges, remarks) | {"scores": project.run}


def _for_todays_answers(
    options: type[Options],
    project: Project,
    typed: Mapping[str, Any],
    judge: str | None,
    judges: "Judges",
    remarks: list[str],
) -> dict[str, Any]:
    """Refuse stale scores, whose verdict would pass for the project's. Return what suits answers that have gone."""
    from judgeaudit.api.project import parsed_reading
    from judgeaudit.inputs.options import ReadOptions
    from judgeaudit.project.scoring import Progress

    if "items" in typed or not (project.items and (rubric := typed.get("rubric", project.rubric))):
        return {}
    project = replace(project, rubric=rubric, asking={} if "judge" in typed else project.asking)
    given = {name: typed[name] for name in READING & typed.keys()}
    merged = {
        name: [*_kept(name, _listed(project.reading.get(name, [])), given), *given[name]]
        for name in given.keys() & _KEYED
    }
    reading = ReadOptions(**parsed_reading({**project.reading, **given, **merged}))
    named = None if "judge" in typed else judge
    try:
        progress = Progress(project, reading, named, judges, loads_judge=named is not None)
    except InputError:  # reading scores needs neither the judge's address nor its code
        progress = Progress(replace(project, asking=_settings(project)), reading, named, judges, loads_judge=False)
    for stale in progress.stale:
        if stale.kind != "new_answers" or typed.get("gate") or not progress.shares_answers:
            raise InputError(
                f"{stale.text} Run {Command('score')} first. To use the earlier scores, name {project.run} and add "
                f"{Option('no_project', True)}."
            )
        remarks.append(f"{stale.text} They are left out until you run {Command('score')}.")
    return {"only_items": True} if progress.removed and issubclass(options, groups.OnlyItemsOption) else {}


def _settings(project: Project) -> dict[str, Any]:
    return {name: value for name, value in project.asking.items() if name in ("temperature", "max_tokens")}


def _judge_among(judges: "Judges", judge: str | None, project: Project, remarks: list[str]) -> list[str]:
    """Return the project's judge under its name in the run file, or nothing if all the judges there are meant."""
    from judgeaudit.project.scoring import is_a_stand_in, scored_as

    run = project.run
    if judge is None or is_a_stand_in(judge, judges):
        return []
    if (own := scored_as(judge, judges)) is None:
        raise InputError(
            f'The project\'s judge is "{judge}", which has no scores in {run}. Run {Command("score")} first, or name '
            f"one that has, as in {Option('judge', next(reversed(judges.latest)))}."
        )
    if others := [name for name, each in judges.latest.items() if each is not own and each.setup.provider != "mock"]:
        remarks.append(f"{run} has another judge's scores too. To use them, give {Option('judge', others[-1])}.")
    return [own.judge] if len(judges.latest) > 1 else []


def _kept(name: str, entries: list[str], typed: Mapping[str, Any]) -> list[str]:
    """Return those of the project's entries for an option that its flag, which was typed too, does not overrule."""
    return [each for each in entries if _key(each) not in map(_key, typed[name])] if name in _KEYED else []


def _key(assignment: str) -> str:
    """Return what an entry such as items.output=answer is about. With no table named, that is the items."""
    return assignment.rpartition("=")[0].strip().casefold().removeprefix("items.")


def _as_typed(option: Declaration, value: Any) -> Any:
    """Return one value or several as the option's flag would give them."""
    values = _listed(value)
    if get_origin(option.spec.cli) is list:
        return values
    if len(values) > 1:
        raise InputError(f"{PROJECT_FILE} names several files of labels, and this takes one. Give {Option('human')}.")
    return values[0]


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _same(first: object, second: object) -> bool:
    """Tell whether two values name one file."""
    if not (isinstance(first, str | Path) and isinstance(second, str | Path)):
        return False
    return os.path.realpath(first) == os.path.realpath(second)
