"""Lines two runs up, has their shared and their new answers checked, and says what was found."""

from collections.abc import Set
from dataclasses import replace

from judgeaudit.core.answer_record import AnswerRecord, steps_hash
from judgeaudit.core.formatting import count, listed_in_quotes, sentence
from judgeaudit.core.item import SHOWN_COLUMNS, Item
from judgeaudit.core.judge import Provenance
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.panel import Panel
from judgeaudit.evidence.settings import Settings
from judgeaudit.monitor.drift.changes import Rerun, Shift
from judgeaudit.monitor.drift.result import CriterionDrift, Drift, DriftStatus, NewAnswers, Run, SetupChange, gravest


def summary(judged: list[CriterionDrift], answers: NewAnswers | None, same_answers: int, tolerance: float) -> str:
    return " ".join(filter(None, [_judge_summary(judged, same_answers, tolerance), _answers_summary(answers)]))


def _judge_summary(judged: list[CriterionDrift], same: int, tolerance: float) -> str:
    if not judged:
        return ""
    status = gravest([each.status for each in judged])
    if status == "unchanged":
        return f"The judge is unchanged on {count(same, 'answer')}, to within {tolerance * 100:g} points in 100."
    worst = [each for each in judged if each.status == status]
    names = listed_in_quotes(each.criterion for each in worst)
    lead = "the judge changed" if status == "changed" else "not enough evidence to say whether the judge changed"
    return sentence(f"{lead} on {names}" + (f": {worst[0].finding}" if len(worst) == 1 else ""))


def _answers_summary(answers: NewAnswers | None) -> str:
    if answers is None:
        return ""
    lead = {
        "changed": "the new answers do not look like the earlier ones",
        "unchanged": "the new answers look like the earlier ones",
        "inconclusive": "not enough evidence to say whether the new answers look like the earlier ones",
    }
    return sentence(f"{lead[answers.status]}: {answers.finding}")


def next_step(status: DriftStatus, judged: list[CriterionDrift]) -> str:
    if any(each.status == "changed" for each in judged):
        return "Audit the judge again, and don't compare its scores from before and after the change."
    if status == "changed":
        return "Label a sample of the new answers and audit the judge on them: an earlier audit may not hold here."
    if status == "unchanged":
        return "Nothing to do." if judged else "To check the judge itself, score the earlier answers again."
    open_ = [each for each in judged if each.status == "inconclusive"]
    if any(all(measure.name != "excess_flips" for measure in each.measures) for each in open_):
        return "Score more of the same answers, with --repeats 2 or more so that noise can be measured."
    return f"Score more {'of the same answers in both runs' if open_ else 'answers'}, or allow a wider --tolerance."


FEWEST_SHARED = 30
"""So many shared answers are worth comparing even where they are a small part of both runs."""
UNPAIRED_SLACK = 2
"""Different answers differ by chance far more than two runs on the same ones, so their tolerance is wider."""
_SIDES = ("before", "after")


def measure_drift(earlier: Evidence, after: Scores, tolerance: float, settings: Settings) -> Drift:
    """Compare one judge's later scores with one judge's earlier evidence, whose labels grade them both."""
    before = earlier.scores
    # A label that either judge may have learnt from would favour that one.
    later = Evidence(after, earlier.labels(Purpose.CORRECT))
    labels = later.labels(Purpose.CORRECT)
    criteria, notes = _shared_criteria(before, after)
    old, new = set(before.ratings.id), set(after.ratings.id)
    alike = {each: _same_answer(before, after, each) for each in old & new}
    same = {each for each, verdict in alike.items() if verdict is not False}
    reruns, shift = [], None
    if len(same) >= min(FEWEST_SHARED, len(old) / 2, len(new) / 2):
        ratings = before.ratings.where("id", same), after.ratings.where("id", same)
        items, records = {**after.items, **before.items}, {**after.records, **before.records}
        both = Scores(_joined(*ratings), before.rubric, items, records=records)
        reruns = [Rerun(*pair) for pair in _panels(Evidence(both, labels.where("id", same), settings), criteria)]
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
        notes=list(dict.fromkeys([*earlier.notes(Purpose.CORRECT), *later.notes(Purpose.CORRECT), *notes])),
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


def _apart(before: Scores, after: Scores, new: Set[str], settings: Settings) -> Evidence:
    """Each run's answers under ids of their own. Two answers that had one id are in one group."""
    sides, items, records = [], {}, {}
    for side, scores in zip(_SIDES, (before, replace(after, ratings=after.ratings.where("id", new))), strict=True):
        ratings = scores.ratings
        sides.append(ratings.under(f"{side}/"))
        for each in set(ratings.id):
            item = scores.items.get(each) or Item(id=each)
            records[f"{side}/{each}"] = record = scores.records.get(each, AnswerRecord())
            items[f"{side}/{each}"] = item.model_copy(update={"group": item.group or record.group or each})
    return Evidence(Scores(_joined(*sides), before.rubric, items, records=records), settings=settings)


def _panels(evidence: Evidence, criteria: list[Criterion]) -> list[tuple[Panel, Panel]]:
    by_side = (evidence.panels(criterion, Purpose.CORRECT) for criterion in criteria)
    return [(each["before"], each["after"]) for each in by_side if len(each) == len(_SIDES)]


def _run(scores: Scores) -> Run:
    ratings = scores.ratings
    judge, failed = scores.only_judge, int(ratings.failed.sum())
    return Run(judge=judge.name, mock=judge.mock, answers=len(set(ratings.id)), judgments=len(ratings), failed=failed)


def _setup_changes(before: Provenance | None, after: Provenance | None) -> list[SetupChange] | None:
    if before is None or after is None:
        return None
    old, new = before.settings, after.settings
    return [SetupChange(setting=name, before=old[name], after=new[name]) for name in old if old[name] != new[name]]
