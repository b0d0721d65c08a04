"""From every judge's verdicts to one decision."""

from judgeaudit.audit.checks.contest import Contest
from judgeaudit.audit.choice import warnings
from judgeaudit.audit.choice.comparison import beats_next, comparison
from judgeaudit.audit.choice.placing import deciding_contests, place_judges
from judgeaudit.audit.choice.summary import quoted_criteria, summary
from judgeaudit.audit.result import Choice, CriterionAudit, JudgeAudit, Placing, gravest
from judgeaudit.audit.rules.mending import CALIBRATE
from judgeaudit.core.wording import uncapitalised

_JURY = (
    f"Try {CALIBRATE} on the same files: a jury of these judges, fitted to these labels, may beat each of them, with "
    "no new call. Then audit the table that it writes."
)


def choose(judges: list[JudgeAudit], contests: list[Contest]) -> Choice:
    criteria = list(dict.fromkeys(each.criterion for judge in judges for each in judge.criteria))
    placings, several = place_judges(judges, criteria, contests), len(judges) > 1
    first = next(judge for judge in judges if judge.judge == placings[0].judge)
    use_for = {name: _best_trusted_on(name, placings) for name in criteria}
    relied_on = [
        (judge.judge, each) for judge in judges for each in judge.criteria if use_for[each.criterion] == judge.judge
    ]
    as_fit = {judge.judge for judge in judges if _cautions(judge) <= _cautions(first)}
    compared_on = [contest.criterion for contest in deciding_contests(contests)]
    return Choice(
        use=first.judge if placings[0].verdict == "trust" else None,
        use_for=use_for,
        beats_next=beats_next(placings),
        summary=summary(placings, use_for),
        comparison=comparison(placings, criteria, compared_on, as_fit) if several else None,
        warnings=[
            *warnings.on_mocks(judges),
            *warnings.on_the_judges(relied_on, first, name_them=several),
            *warnings.on_unequal_answers(judges, placings, use_for),
        ],
        next_step=_next_step(judges, placings, use_for),
        judges=placings,
    )


def _cautions(judge: JudgeAudit) -> set[str]:
    return {text for each in judge.criteria for text in each.warnings} | ({"mock"} if judge.mock else set())


def _best_trusted_on(criterion: str, placings: list[Placing]) -> str | None:
    return next((each.judge for each in placings if criterion in each.trusted_on), None)


def _next_step(judges: list[JudgeAudit], placings: list[Placing], use_for: dict[str, str | None]) -> str:
    """That of the best judge on the criteria that still lack one."""
    by_name = {judge.judge: judge for judge in judges}
    for judge in (by_name[each.judge] for each in placings):
        if unsettled := [each for each in judge.criteria if use_for[each.criterion] is None]:
            return _step_to_settle(judge, unsettled, judges, criteria=len(use_for))
    # A judge that leaves some answers to people has more to its step, and that must not be lost.
    used = (each for judge in judges for each in judge.criteria if use_for[each.criterion] == judge.judge)
    step = max((each.next_step for each in used), key=len)
    if len(judges) == 1:
        return step
    return step.replace("Use it", f"Use {placings[0].judge}" if placings[0].verdict == "trust" else "Use each", 1)


def _step_to_settle(judge: JudgeAudit, unsettled: list[CriterionAudit], judges: list[JudgeAudit], criteria: int) -> str:
    deciding = gravest(unsettled)
    step = deciding.next_step
    jurors = sum(each.criterion == deciding.criterion for juror in judges for each in juror.criteria)
    if jurors > 1 and deciding.verdict == "distrust" and CALIBRATE in step:
        return _JURY
    same = [each.criterion for each in unsettled if each.next_step == step]
    subjects = [judge.judge] if len(judges) > 1 else []
    if len(same) < criteria:
        subjects.append(quoted_criteria(same))
    return f"For {', on '.join(subjects)}: {uncapitalised(step)}" if subjects and step else step
