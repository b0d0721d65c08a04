"""Writes a rule's decisions down as an ordinary judge's ratings, with the history that it inherits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from judgeaudit.core.judge import History, Strata, StratifiedBy
from judgeaudit.core.ratings import ORDERS, Rating
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.status import ABSTAINED, NOT_APPLICABLE
from judgeaudit.mend.criterion_recipe import Decisions
from judgeaudit.mend.jury import Jury
from judgeaudit.mend.opinions import Opinions, mean_of_known
from judgeaudit.stats.estimate import Floats
from judgeaudit.study.designs.stratified import Stratified

_LEFT_TO_PEOPLE = "Left to a person: it is not sure enough."
_NEAR_MISS = 1e-6


def on_the_judges_scale(decisions: Floats, opinions: Opinions, criterion: Criterion) -> Floats:
    """From pass or fail to the members' mean number, moved to that side of the pass mark if need be."""
    scale, mark = criterion.scale, criterion.pass_mark
    assert mark is not None
    numbers = mean_of_known(opinions.numbers, axis=1).round(0 if scale.values else 6)
    # Turned so that higher is better.
    turned, mark = criterion.direction * numbers, criterion.direction * mark
    least_pass, best_fail = (
        (np.ceil(mark), np.ceil(mark) - 1) if scale.values else (mark, mark - _NEAR_MISS * scale.width)
    )
    moved = np.where(decisions == 1, np.maximum(turned, least_pass), np.minimum(turned, best_fail))
    return np.where(np.isnan(decisions), np.nan, (criterion.direction * moved).clip(*scale.bounds) + 0.0)


def ratings_of(name: str, jury: Jury, members: Sequence[str], decisions: Decisions) -> Iterator[Rating]:
    """One for each answer that any judge was asked about."""
    scores, confidence, left = decisions
    if jury.criterion is not jury.as_scored:
        scores = on_the_judges_scale(scores, jury.opinions.of_members(members), jury.as_scored)
    statuses, said = _why_silent(jury, members), _what_members_said(jury, members)
    order = ORDERS[0] if jury.criterion.scale.paired else ""
    for position in np.flatnonzero(jury.asked).tolist():
        value, status, why = scores[position], "ok", said[position]
        if np.isnan(value):
            status, why = statuses.get(position, "error"), "No judge that it is made from gave a score."
        elif left[position]:
            value, status, why = np.nan, ABSTAINED, _LEFT_TO_PEOPLE
        yield Rating(
            id=jury.catalog.ids[position],
            criterion=jury.criterion.name,
            source=name,
            value=float(value),
            order=order,
            status=status,
            explanation=why,
            confidence=float(confidence[position]) if status == "ok" else np.nan,
        )


def _why_silent(jury: Jury, members: Sequence[str]) -> dict[int, str]:
    """By an answer's position. One failure makes it failed; only if all say so is it not applicable."""
    given: dict[int, set[str]] = {}
    for rows in (jury.panels[name].judgments for name in members):
        for position, status in zip(rows.item[rows.no_score].tolist(), rows.ratings.status[rows.no_score], strict=True):
            given.setdefault(position, set()).add(status)
    gravity = {NOT_APPLICABLE: 2, ABSTAINED: 1}
    return {position: min(own, key=lambda each: (gravity.get(each, 0), each)) for position, own in given.items()}


def _what_members_said(jury: Jury, members: Sequence[str]) -> list[str]:
    scale, lines = jury.as_scored.scale, []
    for name in members:
        votes = jury.panels[name].as_scored.judgments.votes
        usual = votes.averaged() if scale.numeric else votes.majority()
        words = [list[str]() for _ in range(votes.size)]
        for position, value in zip(usual.item.tolist(), usual.value.round(2).tolist(), strict=True):
            words[position].append(scale.label(value))
        lines.append([f"{name}: {' or '.join(own)}" if own else "" for own in words])
    return ["; ".join(each for each in own if each) for own in zip(*lines, strict=True)]


def inherited(jury: Jury, members: Sequence[str]) -> History:
    """Every fault of the members that it uses."""
    history = History.combined([jury.panels[name].history for name in members])
    return replace(history, both_orders=jury.in_both_orders, strata=None)


def with_strata(history: History, jury: Jury) -> History:
    """Stratified labels are weighted by a member's scores, which the derived judge's table no longer has."""
    design, first = jury.first.design, jury.first
    if not isinstance(design, Stratified):
        return history
    bands = dict(zip(jury.catalog.ids, first.strata.tolist(), strict=True))
    by = design.by or StratifiedBy(first.judge.name, jury.criterion.name)
    return replace(history, strata=Strata(by, {item: bands[item] for item in design.bands or bands if item in bands}))
