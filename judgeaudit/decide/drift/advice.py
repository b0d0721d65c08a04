"""What a check for drift found, in words, and what to do next."""

from judgeaudit.core.wording import count, listed_in_quotes, sentence
from judgeaudit.decide.drift.result import CriterionDrift, DriftStatus, NewAnswers, gravest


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
