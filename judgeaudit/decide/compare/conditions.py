"""How each system's answers were made, and whether they were made alike."""

import statistics
from collections.abc import Callable, Sequence

from judgeaudit.core.item import Item, settings_used
from judgeaudit.core.wording import listed
from judgeaudit.decide.compare.result import System


def describe_system(name: str, answers: Sequence[Item]) -> System:
    def summary(column: str, summarise: Callable[[list[float]], float]) -> float | None:
        values = [value for item in answers if (value := getattr(item, column)) is not None]
        return round(summarise(values), 10) if values else None

    return System(
        system=name,
        answers=len(answers),
        latency_median=summary("latency", statistics.median),
        cost_mean=summary("cost", statistics.fmean),
        attempts_mean=summary("attempts", statistics.fmean),
        settings=settings_used(answers) or None,
    )


def setting_text(values: list[str] | None) -> str:
    return " or ".join(values) if values else "not recorded"


def not_run_alike(baseline: System, candidate: System) -> list[str]:
    first, second = baseline.settings or {}, candidate.settings or {}
    differences = [
        f"{key} ({setting_text(first.get(key))} against {setting_text(second.get(key))})"
        for key in sorted({*first, *second})
        if first.get(key) != second.get(key)
    ]
    attempts = baseline.attempts_mean or 1, candidate.attempts_mean or 1
    if max(attempts) > 1.05 * min(attempts):
        written = (
            f"{each.attempts_mean:.3g}" if each.attempts_mean else "not recorded" for each in (baseline, candidate)
        )
        differences.insert(0, f"attempts ({' against '.join(written)})")
    if not differences:
        return []
    return [f"The two were not run alike. They differ in {listed(differences)}; any of that may be the cause."]
