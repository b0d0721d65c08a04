"""Sets versions of a judge that were asked in other words beside the current ones."""

from collections.abc import Sequence
from dataclasses import replace

from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError


def is_scored_alike(first: Criterion, second: Criterion) -> bool:
    return (first.scale, first.higher_is_better) == (second.scale, second.higher_is_better)


def of_versions(run: Scores, names: Sequence[str]) -> Scores:
    """Just these versions of its judges, each with all that it scored in its own words."""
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
    """As the latest of them words each, and with today's gates and pass mark where those still apply."""
    criteria: dict[str, Criterion] = {}
    for version in versions:
        for criterion in version.rubric.criteria:
            if not is_scored_alike(criterion, criteria.get(criterion.name, criterion)):
                raise InputError(
                    f'--judge "{version.judge_names[0]}" scored "{criterion.name}" on another scale than the others. '
                    "Take them one at a time."
                )
            criteria[criterion.name] = criterion
    for today in run.rubric.criteria:
        if today.name in criteria and is_scored_alike(today, criteria[today.name]):
            policy = {"gates": today.gates, "pass_at": today.pass_at}
            criteria[today.name] = criteria[today.name].model_copy(update=policy)
    return tuple(criteria.values())
