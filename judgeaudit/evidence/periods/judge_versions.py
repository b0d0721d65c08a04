"""Judges that took over from one another, as the one judge that a monitor watches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from judgeaudit.advice import Option
from judgeaudit.core.judge import Judge
from judgeaudit.core.ratings import UNNAMED_JUDGE, Ratings
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.scores import Scores, is_scored_alike
from judgeaudit.errors import InputError
from judgeaudit.inputs.table import quoted

_SERVED = "model served"


@dataclass(frozen=True)
class VersionScores:
    """What one version of one judge scored, in one file."""

    judge: Judge
    ratings: Ratings
    """Their source is the name that it scored under."""

    @property
    def name(self) -> str:
        return str(self.ratings.source[0])

    @cached_property
    def answers(self) -> set[tuple[str, str]]:
        """Each id and criterion."""
        return set(zip(self.ratings.id, self.ratings.criterion, strict=True))

    def without(self, answers: Set[tuple[str, str]]) -> "VersionScores":
        own = zip(self.ratings.id, self.ratings.criterion, strict=True)
        return replace(self, ratings=self.ratings[np.array([each not in answers for each in own], bool)])

    @property
    def settings(self) -> dict[str, set[str]]:
        made = self.judge.provenance
        recorded = made.settings if made else dict(zip(("judge hash", "prompt hash"), self.judge.hashes, strict=True))
        settings = {"name": {self.name}} | {setting: {value} for setting, value in recorded.items() if value}
        if made:
            del settings["reply format"]  # of all its replies together, so a later one would change it
            ids = set(self.ratings.id)
            served = [model for model, own in self.judge.served.items() if not ids.isdisjoint(own)]
            settings[_SERVED] = set(served if self.judge.served else made.served_models)
        return {setting: values for setting, values in settings.items() if values}


def stints_in(scores: Scores) -> list[VersionScores]:
    """With a run file's earlier versions of each judge, in the order in which they first scored."""
    stints, current = [], scores.ratings.sources
    for name in dict.fromkeys([*scores.versions, *current]):
        if name in current:
            own = scores.ratings if len(current) == 1 else scores.ratings.where("source", {name})
            stints.append(VersionScores(scores.judge(name), own))
        else:
            stints.append(_of_earlier_version(scores.versions[name], name, scores.rubric))
    return [stint for stint in stints if len(stint.ratings)]


def _of_earlier_version(version: Scores, name: str, rubric: Rubric) -> VersionScores:
    judge, criteria = version.judge(name), version.rubric.criteria
    alike = {each.name for each in criteria if (today := rubric.find(each.name)) and is_scored_alike(each, today)}
    return VersionScores(judge, version.ratings.where("criterion", alike).by(judge.version_of or name))


def first_of_each_judge(stints: Sequence[VersionScores]) -> list[VersionScores]:
    """Where several versions scored an answer, the first counts: scoring it again must not rewrite the past."""
    names = dict.fromkeys(stint.name for stint in stints)
    return [kept for name in names for kept in _first([stint for stint in stints if stint.name == name])]


def in_succession(stints: Sequence[VersionScores], chosen: Sequence[str]) -> list[VersionScores]:
    """Where two of the `chosen` judges scored one answer, the first named counts. Unchosen, two may not overlap."""
    if chosen:
        return _first([stint for name in chosen for stint in stints if stint.name == name])
    if overlap(stints):
        raise InputError(
            f"Several judges scored the same answers ({quoted(sorted({stint.name for stint in stints}), 30)}). Choose "
            f"one with {Option('judge')}. If one took over from another, name each of them, the earlier first."
        )
    return list(stints)


def overlap(stints: Sequence[VersionScores]) -> bool:
    return sum(len(stint.ratings) for stint in _first(stints)) < sum(len(stint.ratings) for stint in stints)


def _first(stints: Sequence[VersionScores]) -> list[VersionScores]:
    kept, taken = list(stints[:1]), set[tuple[str, str]]()
    for stint in stints[1:]:
        taken |= kept[-1].answers
        if len((rest := stint.without(taken)).ratings):
            kept.append(rest)
    return kept


def notes_on_versions(stints: Sequence[VersionScores]) -> Iterator[str]:
    for name in dict.fromkeys(stint.name for stint in stints if stint.judge.name != stint.name):
        if overlap(versions := [stint for stint in stints if stint.name == name]):
            latest_first = sorted(versions, key=lambda stint: stint.judge.is_current)[::-1]
            by_latest = Option("judge", [stint.judge.name for stint in latest_first])
            yield (
                f'Several versions of "{name}" scored some answers. The first counts, so that the past stays as it '
                f"was. To go by the latest, give {by_latest}"
            )


def as_one_judge(judges: Sequence[Judge], name: str = UNNAMED_JUDGE) -> Judge:
    """With the history of them all."""
    members = tuple(dict.fromkeys(member for judge in judges for member in judge.derived_from))
    return replace(Judge.derived(name, judges), derived_from=members)


def settings_of(stints: Sequence[VersionScores]) -> dict[str, set[str]]:
    settings = defaultdict[str, set[str]](set)
    for stint in stints:
        for setting, values in stint.settings.items():
            settings[setting] |= values
    return dict(settings)
