"""What could overturn the decision, and so stands beside it."""

from judgeaudit.audit.result import CriterionAudit, JudgeAudit, Placing
from judgeaudit.core.wording import listed

_MUCH_MORE = 1.1


def on_the_judges(relied_on: list[tuple[str, CriterionAudit]], first: JudgeAudit, name_them: bool) -> list[str]:
    """All the warnings on a judge where it is to be used, and those that hold throughout for the first."""
    throughout = [text for text in first.criteria[0].warnings if all(text in each.warnings for each in first.criteria)]
    warnings = [f"{first.judge}: {text}" if name_them else text for text in throughout]
    for judge, each in relied_on:
        place = f'{judge}, on "{each.criterion}"' if name_them else f'On "{each.criterion}"'
        warnings += [f"{place}: {text}" for text in each.warnings if judge != first.judge or text not in throughout]
    return warnings


def on_unequal_answers(judges: list[JudgeAudit], placings: list[Placing]) -> list[str]:
    """A verdict rests on all that its judge scored, so a better one may only mean easier answers."""
    labelled = {judge.judge: max(each.labels.compared for each in judge.criteria) for judge in judges}
    first, own = placings[0], labelled[placings[0].judge]
    if own and (rival := next((each.judge for each in placings if labelled[each.judge] > _MUCH_MORE * own), None)):
        return [
            f"The judges did not all score the same answers. The verdict on {first.judge} rests on {own:,}, and that "
            f"on {rival} on {labelled[rival]:,}, which may be harder. The judges are compared on those that all share."
        ]
    if first.kappa and own > 2 * first.kappa.n:
        fewest = min((name for name, answers in labelled.items() if answers), key=labelled.__getitem__)
        return [
            f"The judges share only {first.kappa.n:,} of the {own:,} labelled answers, and {fewest} scored the fewest. "
            "To compare some of them on more, name those with --judge."
        ]
    return []


def on_mocks(judges: list[JudgeAudit]) -> list[str]:
    mocks = [judge.judge for judge in judges if judge.mock]
    if len(mocks) == 1:
        return [f"{mocks[0]} is a mock: its scores are simulated."]
    if len(mocks) == len(judges):
        return [f"The {len(mocks)} judges are simulated mocks."]
    return [f"{listed(mocks)} are mocks: their scores are simulated."] if mocks else []
