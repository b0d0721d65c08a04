"""Lines two runs up, and has the answers that they share and those that are new checked."""

from collections.abc import Set
from dataclasses import replace

from judgeaudit.core.answer_record import AnswerRecord, steps_hash
from judgeaudit.core.item import SHOWN_COLUMNS, Item
from judgeaudit.core.provenance import Provenance
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scores import Scores
from judgeaudit.decide.drift.advice import next_step, summary
from judgeaudit.decide.drift.answers import Shift
from judgeaudit.decide.drift.judge import Rerun
from judgeaudit.decide.drift.result import Drift, Run, SetupChange, gravest
from judgeaudit.decide.tolerance import check_tolerance
from judgeaudit.errors import InputError
from judgeaudit.study.labels import Labels
from judgeaudit.study.panel import Panel
from judgeaudit.study.settings import Settings
from judgeaudit.study.study import Study

FEWEST_SHARED = 30
"""So many shared answers are worth comparing even where they are a small part of both runs."""
UNPAIRED_SLACK = 2
"""Different answers differ by chance far more than two runs on the same ones, so their tolerance is wider."""
_SIDES = ("before", "after")


def measure_drift(before: Scores, after: Scores, labels: Labels, tolerance: float, settings: Settings) -> Drift:
    """Each of `before` and `after` holds one judge's scores."""
    check_tolerance(tolerance)
    criteria, notes = _shared_criteria(before, after)
    old, new = set(before.ratings.id), set(after.ratings.id)
    alike = {each: _same_answer(before, after, each) for each in old & new}
    same = {each for each, verdict in alike.items() if verdict is not False}
    reruns, shift = [], None
    if len(same) >= min(FEWEST_SHARED, len(old) / 2, len(new) / 2):
        ratings = before.ratings.where("id", same), after.ratings.where("id", same)
        items, records = {**after.items, **before.items}, {**after.records, **before.records}
        both = Scores(_joined(*ratings), before.rubric, items, records=records)
        study = Study(both, labels.where("id", same), settings)
        reruns = [Rerun(*pair) for pair in _panels(study, criteria)]
    elif len(labels):
        notes.append("The human labels were not used, as the runs share too few answers.")
    if len(same) < len(new) / 2 and (pairs := _panels(_apart(before, after, new - same, settings), criteria)):
        shift = Shift(pairs)
    if not (reruns or shift):
        raise InputError("No answers of the two runs were judged on the same criterion. Use one rubric for both.")
    tests = max(1, sum(each.tests for each in reruns) + (shift.tests if shift else 0))
    judged = [each.check(tolerance, tests) for each in reruns]
    answers = shift.check(UNPAIRED_SLACK * tolerance, tests) if shift else None
    status = gravest([each.status for each in judged] + ([answers.status] if answers else []))
    return Drift(
        status=status,
        summary=summary(judged, answers, len(same), tolerance),
        next_step=next_step(status, judged),
        before=_run(before),
        after=_run(after),
        same_answers=len(same),
        text_changed=len(alike) - len(same),
        text_unknown=sum(verdict is None for verdict in alike.values()),
        criteria=judged,
        new_answers=answers,
        setup_changes=_setup_changes(before.only_judge.provenance, after.only_judge.provenance),
        tolerance=tolerance,
        looks=tests,
        level=settings.confidence.level,
        seed=settings.confidence.seed,
        notes=list(dict.fromkeys([*before.notes, *after.notes, *notes])),
    )


def _shared_criteria(before: Scores, after: Scores) -> tuple[list[Criterion], list[str]]:
    old, new = set(before.ratings.criterion), set(after.ratings.criterion)
    scales = {each.name: each.scale for each in after.rubric.criteria}
    shared = sorted((each for each in before.rubric.criteria if each.name in old & new), key=lambda each: each.name)
    for each in shared:
        if each.scale != scales[each.name]:
            raise InputError(
                f'"{each.name}" is scored {each.scale.describe()} in the first run and '
                f"{scales[each.name].describe()} in the second. Give both the same scale, with --rubric or --scale."
            )
    return shared, [f'Only one run scored "{name}", so it is left out.' for name in sorted(old ^ new)]


def _same_answer(before: Scores, after: Scores, item_id: str) -> bool | None:
    """By the texts or else, for an exported table, by their hashes. None where neither is known on both sides."""
    by_text = _same_text(before.items.get(item_id), after.items.get(item_id))
    if by_text is not None or not (before.records or after.records):
        return by_text
    first, second = before.answer_hash(item_id), after.answer_hash(item_id)
    return first == second if first and second else None


def _same_text(first: Item | None, second: Item | None) -> bool | None:
    """None where the answer's text is not known on both sides."""
    if first is None or second is None:
        return None
    known = [name for name in SHOWN_COLUMNS if None not in (first.field(name), second.field(name))]
    if any(first.field(name) != second.field(name) for name in known):
        return False
    if len({steps_hash(first), steps_hash(second)} - {None}) > 1:
        return False
    return any(name.startswith("output") for name in known) or None


def _joined(*sides: Ratings) -> Ratings:
    """Both runs as one table, in which each is a judge."""
    return Ratings.joined([own.by(name) for name, own in zip(_SIDES, sides, strict=True)])


def _apart(before: Scores, after: Scores, new: Set[str], settings: Settings) -> Study:
    """Each run's answers under ids of their own. Two answers that had one id are in one group."""
    sides, items, records = [], {}, {}
    for side, scores in zip(_SIDES, (before, replace(after, ratings=after.ratings.where("id", new))), strict=True):
        ratings = scores.ratings
        sides.append(ratings.under(f"{side}/"))
        for each in set(ratings.id):
            item = scores.items.get(each) or Item(id=each)
            records[f"{side}/{each}"] = record = scores.records.get(each, AnswerRecord())
            items[f"{side}/{each}"] = item.model_copy(update={"group": item.group or record.group or each})
    return Study(Scores(_joined(*sides), before.rubric, items, records=records), Labels.none(), settings)


def _panels(study: Study, criteria: list[Criterion]) -> list[tuple[Panel, Panel]]:
    return [(each["before"], each["after"]) for each in map(study.panels, criteria) if len(each) == len(_SIDES)]


def _run(scores: Scores) -> Run:
    ratings = scores.ratings
    judge, failed = scores.only_judge, int(ratings.failed.sum())
    return Run(judge=judge.name, mock=judge.mock, answers=len(set(ratings.id)), judgments=len(ratings), failed=failed)


def _setup_changes(before: Provenance | None, after: Provenance | None) -> list[SetupChange] | None:
    if before is None or after is None:
        return None
    old, new = before.settings, after.settings
    return [SetupChange(setting=name, before=old[name], after=new[name]) for name in old if old[name] != new[name]]
