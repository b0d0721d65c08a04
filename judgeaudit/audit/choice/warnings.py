"""What could overturn the decision, and so stands beside it."""

from judgeaudit.audit.checks.failures import MOST_FAILED
from judgeaudit.audit.choice.summary import quoted_criteria
from judgeaudit.audit.result import CriterionAudit, JudgeAudit, Placing
from judgeaudit.core.wording import listed, uncapitalised

_NEARLY_ALL = 1 - MOST_FAILED


def on_the_judges(relied_on: list[tuple[str, CriterionAudit]], first: JudgeAudit, name_them: bool) -> list[str]:
    """All the warnings on a judge where it is to be used, and those that hold throughout for the first."""
    throughout = [text for text in first.criteria[0].warnings if all(text in each.warnings for each in first.criteria)]
    warnings = [f"{first.judge}: {text}" if name_them else text for text in throughout]
    for judge, each in relied_on:
        place = f'{judge}, on "{each.criterion}"' if name_them else f'On "{each.criterion}"'
        warnings += [f"{place}: {text}" for text in each.warnings if judge != first.judge or text not in throughout]
    return warnings


def on_unequal_answers(judges: list[JudgeAudit], placings: list[Placing], use_for: dict[str, str | None]) -> list[str]:
    """A verdict rests on all that its judge scored, so a better one may only mean easier answers."""
    labelled: dict[str, dict[str, int]] = {name: {} for name in use_for}
    for judge in judges:
        for each in judge.criteria:
            labelled[each.criterion][judge.judge] = each.labels.compared
    found: dict[str, list[str]] = {}
    for criterion, answers in labelled.items():
        if text := _on_fewer_answers(use_for[criterion] or placings[0].judge, answers):
            found.setdefault(text, []).append(criterion)
    if not found:
        return _on_few_shared(judges, placings[0])
    verdicts = [
        text if len(criteria) == len(use_for) else f"On {quoted_criteria(criteria)}, {uncapitalised(text)}"
        for text, criteria in found.items()
    ]
    shared = " The judges are compared on those that all share." if placings[0].kappa else ""
    return [f"The judges did not all score the same answers. {' '.join(verdicts)}{shared}"]


def _on_fewer_answers(judge: str, labelled: dict[str, int]) -> str | None:
    own = labelled.get(judge, 0)
    if not own:
        return None
    rival = max(labelled, key=labelled.__getitem__)
    if own >= _NEARLY_ALL * labelled[rival]:
        return None
    return f"The verdict on {judge} rests on {own:,}, and that on {rival} on {labelled[rival]:,}, which may be harder."


def _on_few_shared(judges: list[JudgeAudit], first: Placing) -> list[str]:
    labelled = {judge.judge: max(each.labels.compared for each in judge.criteria) for judge in judges}
    own, entrants = labelled[first.judge], [name for name, answers in labelled.items() if answers]
    if not own:
        return []
    fewest = min(entrants, key=labelled.__getitem__)
    way_out = " To compare some of them on more, name those with --judge." if len(entrants) > 2 else ""
    if first.kappa and own > 2 * first.kappa.n:
        shared = f"The judges share only {first.kappa.n:,} of the {own:,} labelled answers"
        return [f"{shared}, and {fewest} scored the fewest.{way_out}"]
    if labelled[fewest] < _NEARLY_ALL * own and (first.kappa or way_out):
        return [
            f"The verdict on {fewest} rests on only {labelled[fewest]:,} of the {own:,} labelled answers. Judges can "
            f"be compared only on those that all share, which may be easier.{way_out}"
        ]
    return []


def on_mocks(judges: list[JudgeAudit]) -> list[str]:
    mocks = [judge.judge for judge in judges if judge.mock]
    if len(mocks) == 1:
        return [f"{mocks[0]} is a mock: its scores are simulated."]
    if len(mocks) == len(judges):
        return [f"The {len(mocks)} judges are simulated mocks."]
    return [f"{listed(mocks)} are mocks: their scores are simulated."] if mocks else []
