"""Turns every judge's verdicts into one decision: which judge to use, whether it beats the next, and what to do now."""

from collections import Counter
from collections.abc import Sequence, Set
from statistics import fmean
from typing import NamedTuple

from judgeaudit.advice import Command, NextStep, Option
from judgeaudit.audit.checks.judges import FEWEST_SHARED, Contest, named_or_counted
from judgeaudit.audit.checks.ways import Ways
from judgeaudit.audit.result import Choice, CriterionAudit, JudgeAudit, Placing, gravest
from judgeaudit.audit.rules.gates import step_to_use
from judgeaudit.audit.rules.next_steps import jury_may_mend, needs_a_jury
from judgeaudit.audit.verdict import WORST_FIRST, worst
from judgeaudit.core.formatting import count, decimal, listed
from judgeaudit.core.ratings import MAX_FAILED_SHARE
from judgeaudit.core.result import Verdict
from judgeaudit.stats.estimate import Estimate

_MOST_NAMED = 4

_NEARLY_ALL = 1 - MAX_FAILED_SHARE

_TRY_A_JURY = NextStep(
    "Try ",
    Command("calibrate"),
    " on the same files: a jury of these judges, fitted to these labels, may beat each of them, with no new call. "
    "Then audit the table that it writes.",
)


class _ChosenStep(NamedTuple):
    text: str
    command: Command | None = None
    own_step: str | None = None
    """This is the next step of a criterion's audit, if `text` passes one on."""


def choose(judges: list[JudgeAudit], contests: list[Contest], ways: Sequence[Ways] = ()) -> Choice:
    """Choose among audited judges. They may come from a saved audit, so only what a result holds is read."""
    criteria = list(dict.fromkeys(each.criterion for judge in judges for each in judge.criteria))
    placings, several = _place_judges(judges, criteria, contests), len(judges) > 1
    first = next(judge for judge in judges if judge.judge == placings[0].judge)
    use_for = {name: _best_trusted_on(name, placings) for name in criteria}
    relied_on = [
        (judge.judge, each) for judge in judges for each in judge.criteria if use_for[each.criterion] == judge.judge
    ]
    worse_ways = [each for each in ways if each.outcome == "worse"]
    no_extra_warnings = {judge.judge for judge in judges if _cautions(judge) <= _cautions(first)}
    no_extra_warnings -= {way.judge for each in worse_ways for way in (each.separate, each.together)}
    deciding = _deciding_contests(contests)
    on_judges = _warnings_on_judges(relied_on, first, name_them=several)
    step = _next_step(judges, placings, use_for)
    stricter_tested = _held_back_by_other_answers(judges, placings, deciding)
    comparison = _comparison(placings, criteria, deciding, no_extra_warnings) if several else None
    if comparison and stricter_tested:
        comparison += f" {_on_other_answers(stricter_tested)}"
    return Choice(
        use=first.judge if placings[0].verdict == "trust" else None,
        use_for=use_for,
        beats_next=_beats_next(placings),
        summary=_summary(placings, use_for, is_level=stricter_tested is not None),
        comparison=comparison,
        warnings=[
            *_warnings_on_mocks(judges),
            *(each.finding for each in worse_ways if each.together.judge in use_for.values()),
            *(prefix + text for prefix, text in on_judges),
            *_warnings_on_unequal_answers(judges, placings, use_for, deciding),
        ],
        warnings_from_judges=list(dict.fromkeys(text for _, text in on_judges)),
        next_step=step.text,
        next_command=step.command,
        next_step_from=_criteria_with_step(judges, step.own_step),
        judges=placings,
    )


def _best_trusted_on(criterion: str, placings: list[Placing]) -> str | None:
    return next((each.judge for each in placings if criterion in each.trusted_on), None)


def _cautions(judge: JudgeAudit) -> set[str]:
    return {text for each in judge.criteria for text in each.warnings} | ({"mock"} if judge.mock else set())


def _place_judges(judges: list[JudgeAudit], criteria: list[str], contests: list[Contest]) -> list[Placing]:
    """Put the best judge first.

    Kappa only orders judges with the same verdict, since a biased one may have the most.
    """
    deciding = _deciding_contests(contests)
    first, *others = sorted((_placing(judge, criteria, deciding) for judge in judges), key=_merit, reverse=True)

    def with_gap(other: Placing) -> Placing:
        if first.kappa is None or other.kappa is None:
            return other
        gap = _mean([contest.lead(other.judge, first.judge) for contest in deciding])
        return other.model_copy(update={"gap_to_first": gap})

    return [first, *map(with_gap, others)]


def _deciding_contests(contests: list[Contest]) -> list[Contest]:
    """Return the contests that decide the order: those shared by the judges that entered the most.

    A judge with scores on fewer criteria therefore can't drop a criterion from the others' comparison.
    """
    entered = Counter(judge for contest in contests for judge in contest.kappas)
    most = max(entered.values(), default=0)
    if sum(times == most for times in entered.values()) < 2:
        most = 0
    entrants = {judge for judge, times in entered.items() if times >= most}
    return [contest for contest in contests if contest.kappas.keys() >= entrants]


def _placing(judge: JudgeAudit, criteria: list[str], contests: list[Contest]) -> Placing:
    verdicts: dict[str, Verdict] = {each.criterion: each.verdict for each in judge.criteria}
    kappas = [contest.kappas[judge.judge] for contest in contests if judge.judge in contest.kappas]
    return Placing(
        judge=judge.judge,
        verdict=worst([verdicts.get(name, "inconclusive") for name in criteria]),
        trusted_on=[name for name, verdict in verdicts.items() if verdict == "trust"],
        kappa=_mean(kappas) if kappas and len(kappas) == len(contests) else None,
        gap_to_first=None,
    )


def _merit(placing: Placing) -> tuple[int, int, float]:
    kappa = placing.kappa.point if placing.kappa else float("-inf")
    return WORST_FIRST.index(placing.verdict), len(placing.trusted_on), kappa


def _mean(figures: list[Estimate]) -> Estimate:
    """Average the estimates and their limits. That is exact if the criteria move as one, and otherwise too wide."""
    if undefined := [figure for figure in figures if not figure.defined]:
        return undefined[0]
    value, low, high = map(fmean, zip(*(figure.numbers for figure in figures), strict=True))
    return Estimate.of(value, low, high, min(figure.n for figure in figures), figures[0].method)


def _beats_next(placings: list[Placing]) -> bool | None:
    gap = placings[1].gap_to_first if len(placings) > 1 else None
    return gap.below(0) if gap and gap.defined else None


def _held_back_by_other_answers(
    judges: list[JudgeAudit], placings: list[Placing], contests: list[Contest]
) -> JudgeAudit | None:
    """Return the best untrusted judge that scored more than the trusted one, and meets the kappa gate on those."""
    if placings[0].verdict != "trust" or not contests:
        return None
    by_name = {judge.judge: judge for judge in judges}
    first = by_name[placings[0].judge]
    gates = {each.criterion: gate.threshold for each in first.criteria for gate in each.gates if gate.name == "kappa"}
    for each in placings[1:]:
        rival = by_name[each.judge]
        if each.verdict == "trust" or each.kappa is None or _labelled(first) >= _NEARLY_ALL * _labelled(rival):
            continue
        if all(own.kappas[each.judge].lower >= gates.get(own.criterion, 1) for own in contests):
            return rival
    return None


def _labelled(judge: JudgeAudit) -> int:
    return max(each.labels.answers_compared for each in judge.criteria)


def _on_other_answers(rival: JudgeAudit) -> str:
    return (
        f"On the shared answers {rival.judge} also has the kappa that trust needs, but its verdict rests on all the "
        f"{_labelled(rival):,} that it scored."
    )


def _summary(placings: list[Placing], use_for: dict[str, str | None], is_level: bool) -> str:
    """Give the decision. With `is_level`, an untrusted judge meets the kappa gate too on the shared answers."""
    first, criteria = placings[0], len(use_for)
    if len(placings) == 1:
        return _lone_judge_summary(first, criteria)
    if first.verdict == "trust":
        trusted = sum(each.verdict == "trust" for each in placings)
        on_all = f" on {_all_criteria(criteria)}" if criteria > 1 else ""
        if is_level:
            return f"Use {first.judge}, but only on answers like those that it scored: there it is trusted{on_all}."
        if trusted == 1:
            return f"Use {first.judge}: of {len(placings)} judges, it alone is trusted{on_all}."
        if first.kappa is None:
            return f"Use any of the {trusted} judges that are trusted{on_all}, such as {first.judge}."
        return f"Use {first.judge}: it comes first of the {trusted} judges that are trusted{on_all}."
    if any(use_for.values()):
        return f"No judge is trusted on {_all_criteria(criteria)}. {_judges_by_criterion(use_for)}"
    if first.verdict == "distrust":
        on_any = " on any criterion" if criteria > 1 else ""
        return f"Use none of these {len(placings)} judges: none is trusted{on_any}."
    undecided = [each.judge for each in placings if each.verdict == "inconclusive"]
    named = listed(undecided) if len(undecided) <= _MOST_NAMED else f"{len(undecided)} of the {len(placings)}"
    return f"No judge is trusted yet: there is not enough evidence on {named}."


def _lone_judge_summary(judge: Placing, criteria: int) -> str:
    if judge.verdict == "trust":
        return f"Use it: it is trusted{f' on {_all_criteria(criteria)}' if criteria > 1 else ''}."
    if judge.trusted_on:
        trusted = f"{len(judge.trusted_on)} of {criteria} criteria"
        return f"Use it only for {quoted_criteria(judge.trusted_on)}: it is trusted on {trusted}."
    if judge.verdict == "distrust":
        return f"Do not use it: it is not trusted{' on any criterion' if criteria > 1 else ''}."
    return f"Do not rely on it yet: there is not enough evidence{' on any criterion' if criteria > 1 else ''}."


def _judges_by_criterion(use_for: dict[str, str | None]) -> str:
    by_judge: dict[str | None, list[str]] = {}
    for criterion, judge in use_for.items():
        by_judge.setdefault(judge, []).append(criterion)
    lacking = by_judge.pop(None, [])
    uses = "; ".join(f"{judge} only for {quoted_criteria(own)}" for judge, own in by_judge.items())
    return f"Use {uses}." + (f" None is trusted on {quoted_criteria(lacking)}." if lacking else "")


def _all_criteria(criteria: int) -> str:
    return "both criteria" if criteria == 2 else f"all {criteria} criteria"


def _comparison(
    placings: list[Placing], criteria: list[str], contests: list[Contest], no_extra_warnings: Set[str]
) -> str:
    """Compare the first judge with the next. Those in `no_extra_warnings` have no warning that the first lacks."""
    first, second, *rest = placings
    if first.kappa is None or second.kappa is None or (gap := second.gap_to_first) is None:
        return (
            f"{first.judge} and {second.judge} cannot be compared: that takes {FEWEST_SHARED} or more labelled "
            "answers, not all with the same label, "
            f"that every judge has scored{' on the same criteria' if len(criteria) > 1 else ''}."
        )
    if not gap.defined:
        return f"{first.judge} and {second.judge} cannot be compared: {gap.reason}."
    compared_on, fewest = [each.criterion for each in contests], min(contests, key=lambda each: each.answers)
    shared = fewest.shared if len(contests) == 1 else count(fewest.answers, "shared answer")
    outcome = "cannot be told apart from"
    if gap.below(0):
        outcome = "agrees with people better than"
    elif gap.above(0):
        outcome = "has the better verdicts, but agrees with people less than"
    name = "mean kappa" if len(compared_on) > 1 else "kappa"
    kappas = f"{name} {decimal(first.kappa.point)} against {decimal(second.kappa.point)}"
    text = f"On {shared}, {first.judge} {outcome} the next ({second.judge}): {kappas}."
    if left_out := [each for each in criteria if each not in compared_on]:
        text += f" That leaves out {quoted_criteria(left_out)}, where the judges cannot all be compared."
    if second.verdict == "distrust" and first.verdict != "distrust" and not gap.below(0):
        text += f" But kappa is not all: {second.judge} is shown to be at fault."
    unbeaten = [each for each in (second, *rest) if each.gap_to_first and not each.gap_to_first.below(0)]
    if further := [each.judge for each in unbeaten if each is not second]:
        text += f" It is not shown to beat {named_or_counted(further)}{'' if gap.below(0) else ' either'}."
    if trusted := [each.judge for each in unbeaten if each.verdict == "trust" and each.judge in no_extra_warnings]:
        who = "Both" if trusted == [second.judge] else listed([first.judge, *trusted])
        text += f" {who} are trusted, so cost or speed can decide."
    return text


def _warnings_on_mocks(judges: list[JudgeAudit]) -> list[str]:
    mocks = [judge.judge for judge in judges if judge.mock]
    if len(mocks) == 1:
        return [f"{mocks[0]} is a mock: its scores are simulated."]
    if len(mocks) == len(judges):
        return [f"The {len(mocks)} judges are simulated mocks."]
    return [f"{listed(mocks)} are mocks: their scores are simulated."] if mocks else []


def _warnings_on_judges(
    relied_on: list[tuple[str, CriterionAudit]], first: JudgeAudit, name_them: bool
) -> list[tuple[str, str]]:
    """Return the warnings that hold throughout for the first judge, and all those on a judge where it is to be used.

    Each comes after a prefix that says which judge and criterion it is about.
    """
    throughout = [text for text in first.criteria[0].warnings if all(text in each.warnings for each in first.criteria)]
    warnings = [(f"{first.judge}: " if name_them else "", text) for text in throughout]
    for judge, each in relied_on:
        prefix = f'{judge}, on "{each.criterion}": ' if name_them else f'On "{each.criterion}": '
        warnings += [(prefix, text) for text in each.warnings if judge != first.judge or text not in throughout]
    return warnings


def _warnings_on_unequal_answers(
    judges: list[JudgeAudit], placings: list[Placing], use_for: dict[str, str | None], contests: list[Contest]
) -> list[str]:
    """Warn if the judges scored different answers, since a better verdict may then only mean easier ones."""
    labelled: dict[str, dict[str, int]] = {name: {} for name in use_for}
    by_name = {judge.judge: judge for judge in judges}
    for judge in (by_name[each.judge] for each in placings):
        for each in judge.criteria:
            labelled[each.criterion][judge.judge] = each.labels.answers_compared
    found: dict[str, list[str]] = {}
    for criterion, answers in labelled.items():
        if counts := _unequal_counts(use_for[criterion] or placings[0].judge, answers):
            found.setdefault(counts, []).append(criterion)
    if not found:
        return _warnings_on_few_shared(judges, placings[0], min((each.answers for each in contests), default=0))
    verdicts = [
        f"The verdict {counts}."
        if len(criteria) == len(use_for)
        else f"On {quoted_criteria(criteria)}, the verdict {counts}."
        for counts, criteria in found.items()
    ]
    shared = " The judges are compared on those that all share." if placings[0].kappa else ""
    return [f"The judges did not all score the same answers. {' '.join(verdicts)}{shared}"]


def _unequal_counts(judge: str, labelled: dict[str, int]) -> str | None:
    """Return words to follow "the verdict", if this judge has notably fewer labelled answers than another.

    The judges come best first, so that the closest rival is the one named.
    """
    own = labelled.get(judge, 0)
    if not own:
        return None
    rival = next((name for name, answers in labelled.items() if own < _NEARLY_ALL * answers), None)
    if rival is None:
        return None
    return f"on {judge} rests on {own:,}, and that on {rival} on {labelled[rival]:,}, which may be harder"


def _warnings_on_few_shared(judges: list[JudgeAudit], first: Placing, shared: int) -> list[str]:
    labelled = {judge.judge: _labelled(judge) for judge in judges}
    own, entrants = labelled[first.judge], [name for name, answers in labelled.items() if answers]
    if not own:
        return []
    fewest = min(entrants, key=labelled.__getitem__)
    remedy = f" To compare some of them on more, name those with {Option('judge')}." if len(entrants) > 2 else ""
    if first.kappa and own > 2 * shared:
        too_few = f"The judges share only {shared:,} of the {own:,} labelled answers"
        return [f"{too_few}, and {fewest} scored the fewest.{remedy}"]
    if labelled[fewest] < _NEARLY_ALL * own and (first.kappa or remedy):
        return [
            f"The verdict on {fewest} rests on only {labelled[fewest]:,} of the {own:,} labelled answers. Judges can "
            f"be compared only on those that all share, which may be easier.{remedy}"
        ]
    return []


def _next_step(judges: list[JudgeAudit], placings: list[Placing], use_for: dict[str, str | None]) -> _ChosenStep:
    """Return the best judge's step on the criteria that have no trusted judge, or else say which judge to use."""
    by_name = {judge.judge: judge for judge in judges}
    for judge in (by_name[each.judge] for each in placings):
        if unsettled := [each for each in judge.criteria if use_for[each.criterion] is None]:
            return _step_to_settle(judge, unsettled, judges, criteria=len(use_for))
    used = [each for judge in judges for each in judge.criteria if use_for[each.criterion] == judge.judge]
    if len(judges) == 1:
        text = str(step_to_use("it", used))
        return _ChosenStep(text, own_step=text)
    return _ChosenStep(str(step_to_use(placings[0].judge if placings[0].verdict == "trust" else "each", used)))


def _step_to_settle(
    judge: JudgeAudit, unsettled: list[CriterionAudit], judges: list[JudgeAudit], criteria: int
) -> _ChosenStep:
    deciding = gravest(unsettled)
    rivals = [each for rival in judges for each in rival.criteria if each.criterion == deciding.criterion]
    if len(rivals) > 1 and deciding.verdict == "distrust" and _is_told_to_calibrate(deciding, rivals):
        return _ChosenStep(str(_TRY_A_JURY), _TRY_A_JURY.command)
    step = deciding.next_step
    same = [each.criterion for each in unsettled if each.next_step == step]
    subjects = [judge.judge] if len(judges) > 1 else []
    if len(same) < criteria:
        subjects.append(quoted_criteria(same))
    text = f"For {', on '.join(subjects)}: {step}" if subjects and step else step
    return _ChosenStep(text, deciding.next_command, own_step=step)


def _is_told_to_calibrate(audit: CriterionAudit, rivals: list[CriterionAudit]) -> bool:
    """Say whether the audit's own step offers calibration, either of this judge alone or of a jury."""
    if audit.next_command and audit.next_command.name == "calibrate":
        return True
    return jury_may_mend(audit.reasons[0].code) and needs_a_jury([(each.verdict, each) for each in rivals])


def _criteria_with_step(judges: list[JudgeAudit], step: str | None) -> dict[str, list[str]]:
    criteria = {judge.judge: [each.criterion for each in judge.criteria if each.next_step == step] for judge in judges}
    return {judge: own for judge, own in criteria.items() if own}


def quoted_criteria(criteria: list[str]) -> str:
    """List the first few criteria in quotes, and count the rest."""
    names = [f'"{name}"' for name in criteria]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} more"]
    return listed(names)
