"""Which judge to use, in a sentence. It never names one as fit for a criterion that it is not trusted on."""

from judgeaudit.audit.result import Placing
from judgeaudit.core.wording import listed

_MOST_NAMED = 4


def summary(placings: list[Placing], use_for: dict[str, str | None]) -> str:
    first, criteria = placings[0], len(use_for)
    if len(placings) == 1:
        return _of_a_lone_judge(first, criteria)
    if first.verdict == "trust":
        trusted = sum(each.verdict == "trust" for each in placings)
        on_all = f" on {_all(criteria)}" if criteria > 1 else ""
        if trusted == 1:
            return f"Use {first.judge}: of {len(placings)} judges, it alone is trusted{on_all}."
        if first.kappa is None:
            return f"Use any of the {trusted} judges that are trusted{on_all}, such as {first.judge}."
        return f"Use {first.judge}: it comes first of the {trusted} judges that are trusted{on_all}."
    if any(use_for.values()):
        return f"No judge is trusted on {_all(criteria)}. {_each_for_its_criteria(use_for)}"
    if first.verdict == "distrust":
        on_any = " on any criterion" if criteria > 1 else ""
        return f"Use none of these {len(placings)} judges: none is trusted{on_any}."
    undecided = [each.judge for each in placings if each.verdict == "inconclusive"]
    named = listed(undecided) if len(undecided) <= _MOST_NAMED else f"{len(undecided)} of the {len(placings)}"
    return f"No judge is trusted yet: there is not enough evidence on {named}."


def _of_a_lone_judge(judge: Placing, criteria: int) -> str:
    if judge.verdict == "trust":
        return f"Use it: it is trusted{f' on {_all(criteria)}' if criteria > 1 else ''}."
    if judge.trusted_on:
        trusted = f"{len(judge.trusted_on)} of {criteria} criteria"
        return f"Use it only for {quoted_criteria(judge.trusted_on)}: it is trusted on {trusted}."
    if judge.verdict == "distrust":
        return f"Do not use it: it is not trusted{' on any criterion' if criteria > 1 else ''}."
    return f"Do not rely on it yet: there is not enough evidence{' on any criterion' if criteria > 1 else ''}."


def _each_for_its_criteria(use_for: dict[str, str | None]) -> str:
    by_judge: dict[str | None, list[str]] = {}
    for criterion, judge in use_for.items():
        by_judge.setdefault(judge, []).append(criterion)
    lacking = by_judge.pop(None, [])
    uses = "; ".join(f"{judge} only for {quoted_criteria(own)}" for judge, own in by_judge.items())
    return f"Use {uses}." + (f" None is trusted on {quoted_criteria(lacking)}." if lacking else "")


def _all(criteria: int) -> str:
    return "both criteria" if criteria == 2 else f"all {criteria} criteria"


def quoted_criteria(criteria: list[str]) -> str:
    """The first few, and the number of the rest."""
    names = [f'"{name}"' for name in criteria]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} more"]
    return listed(names)
