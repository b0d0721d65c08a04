"""Writes a rule's decisions down as an ordinary judge's scores, with the identity and the history that it inherits."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from judgeaudit.calibrate.jury import Jury
from judgeaudit.calibrate.recipe import Decisions, MemberRecord, Recipe
from judgeaudit.calibrate.rule import on_the_judges_scale
from judgeaudit.core.digest import digest
from judgeaudit.core.judge import DERIVED_PROVIDER, Judge, Provenance, RecordedHistory, Strata, StratifiedBy
from judgeaudit.core.ratings import ORDERS, Rating, Ratings
from judgeaudit.core.scores import Scores
from judgeaudit.core.status import ABSTAINED, gravest_status
from judgeaudit.evidence.designs import Stratified

LEFT_TO_PEOPLE = "Left to a person: it is not sure enough."


def derived_scores(
    source: Scores,
    recipe: Recipe,
    ratings: Ratings,
    histories: Mapping[str, RecordedHistory],
    coverage_warnings: Sequence[str] = (),
) -> Scores:
    """Return the source with the derived judge's scores in place of the members'. The items and their records stay.

    `coverage_warnings` say where the members scored too few answers, or the answers are unlike the recipe's. With any,
    the recipe's audit does not hold, so the judge gets another hash.
    """
    members = list(dict.fromkeys(name for part in recipe.criteria for name in part.members))
    judge = Judge(
        recipe.name,
        mock=any(part.history.mock for part in recipe.criteria) or any(source.judge(name).mock for name in members),
        provenance=_provenance(
            digest([recipe.hash, *coverage_warnings]) if coverage_warnings else recipe.hash,
            [made for name in members if (made := source.judge(name).provenance)],
        ),
        derived_from=tuple(members),
        records=histories,
        recorded_together=bool(recipe.together),
    )
    own = {judge.name: judge}
    return replace(source, ratings=ratings, judges=own, trials=(), words={}, versions={}, whole_table=None)


def _provenance(own_hash: str, of_members: Sequence[Provenance]) -> Provenance:
    """Make a provenance whose hashes let a saved audit vouch for this recipe's scores, and for no other's.

    No hash covers the members' layout, or the models that served them, so those are passed on.
    """
    unknown = {name: None for name, field in Provenance.model_fields.items() if field.is_required()}
    known = {"judge_hash": own_hash, "prompt_hash": own_hash, "provider": DERIVED_PROVIDER, "model": ""}
    inherited = {
        "item_first": sorted({name for made in of_members for name in made.item_first}),
        "served_models": dict(sum((Counter(made.served_models) for made in of_members), Counter[str]())),
    }
    no_calls = {"params": {}, "output_modes": [], "repeats": 1, "requests": 0, "retries": 0}
    return Provenance.model_validate(unknown | known | inherited | no_calls)


def ratings_of(name: str, jury: Jury, members: Sequence[str], decisions: Decisions) -> Ratings:
    """Return the derived judge's rating of each answer or check that any judge was asked about.

    The decisions on checks are pass and fail, and are turned back into met and unmet.
    """
    return jury.catalog.as_passes(Ratings.from_rows(_rows_of(name, jury, members, decisions)))


def _rows_of(name: str, jury: Jury, members: Sequence[str], decisions: Decisions) -> Iterator[Rating]:
    scores, confidence, left = decisions
    if jury.criterion is not jury.as_scored:
        scores = on_the_judges_scale(scores, jury.opinions.of_members(members), jury.as_scored)
    statuses, explanations = _unscored_statuses(jury, members), _explanations(jury, members)
    order = ORDERS[0] if jury.criterion.scale.paired else ""
    positions = np.flatnonzero(jury.asked).tolist()
    for position, (item_id, check) in zip(positions, jury.catalog.subjects(jury.asked), strict=True):
        value, status, why = scores[position], "ok", explanations[position]
        if np.isnan(value):
            status, why = statuses.get(position, "error"), "No judge that it is made from gave a score."
        elif left[position]:
            value, status, why = np.nan, ABSTAINED, LEFT_TO_PEOPLE
        yield Rating(
            id=item_id,
            criterion=jury.criterion.name,
            source=name,
            value=float(value),
            order=order,
            status=status,
            explanation=why,
            confidence=float(confidence[position]) if status == "ok" else np.nan,
            check=check,
        )


def _unscored_statuses(jury: Jury, members: Sequence[str]) -> dict[int, str]:
    """Return a status for each answer that a member gave no score, by the answer's position.

    One member's failure makes the answer failed. It is not applicable only if they all say so.
    """
    given: dict[int, set[str]] = {}
    for rows in (jury.panels[name].judgments for name in members):
        for position, status in zip(rows.item[rows.no_score].tolist(), rows.ratings.status[rows.no_score], strict=True):
            given.setdefault(position, set()).add(status)
    return {position: gravest_status(own) for position, own in given.items()}


def _explanations(jury: Jury, members: Sequence[str]) -> list[str]:
    """List the members' scores for each answer, as the derived judge's explanation."""
    scale, lines = jury.as_asked.scale, []
    for name in members:
        votes = jury.panels[name].as_scored.judgments.votes
        usual = votes.averaged() if scale.numeric else votes.majority()
        words = [list[str]() for _ in range(votes.size)]
        for position, value in zip(usual.item.tolist(), usual.value.round(2).tolist(), strict=True):
            check = jury.catalog.check(position)
            words[position].append(scale.label(1 - value if check and check.is_fault else value))
        lines.append([f"{name}: {' or '.join(own)}" if own else "" for own in words])
    return ["; ".join(each for each in own if each) for own in zip(*lines, strict=True)]


def inherited_history(jury: Jury, members: Sequence[str]) -> RecordedHistory:
    """Return the history that the derived judge inherits, which has every fault of these members."""
    history = RecordedHistory.combined([jury.panels[name].history.record() for name in members])
    return replace(history, both_orders=jury.in_both_orders, strata=None)


def with_strata(history: RecordedHistory, jury: Jury) -> RecordedHistory:
    """Put the labels' strata on record. They come from a member's scores, which the derived judge's table lacks."""
    design, first = jury.first.design, jury.first
    if not isinstance(design, Stratified):
        return history
    bands = dict(zip(jury.catalog.ids, first.strata.tolist(), strict=True))
    by = design.by or StratifiedBy(first.judge.name, jury.criterion.name)
    return replace(history, strata=Strata(by, {item: bands[item] for item in design.bands or bands if item in bands}))


def member_record(jury: Jury, name: str) -> MemberRecord:
    panel = jury.panels[name]
    (judge_hash, prompt_hash), per_answer = panel.judge.identity, np.bincount(panel.judgments.item)
    return MemberRecord(
        judge_hash=judge_hash,
        prompt_hash=prompt_hash,
        judgments=int(np.median(per_answer[per_answer > 0])),
        signals=jury.opinions.signals_of(name),
        share=round(panel.scored.sum() / max(jury.scored.sum(), 1), 6),
    )


def is_asked_together(scores: Scores, name: str) -> bool:
    """Say whether this judge is known to have given its scores in joint calls. A run file may hold both ways."""
    judge = scores.judge(name)
    return judge.together if judge.identity.prompt else judge.together or scores.rubric.together


def texts_hash(scores: Scores, item_id: str) -> str | None:
    """Return the answer's hash and, after a colon, that of its input if it has one."""
    answer = scores.answer_hash(item_id)
    return answer and f"{answer}:{scores.input_hash(item_id) or ''}"


def answers_fitted_on(recipe: Recipe, scores: Scores) -> frozenset[str]:
    """Return the ids of the answers that the recipe was fitted on.

    They are matched by their texts under any id or, where the texts are not all known, by their id.
    """
    whole = {each for each in recipe.fitted_on.values() if each and not each.endswith(":")}

    def is_known(item_id: str) -> bool:
        now, then = texts_hash(scores, item_id), recipe.fitted_on.get(item_id)
        if now in whole:
            return True
        if item_id not in recipe.fitted_on:
            return False
        return not (now and then) or now.partition(":")[0] == then.partition(":")[0]

    return frozenset(filter(is_known, scores.ids))
