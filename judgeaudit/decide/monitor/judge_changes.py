"""When the judge's recorded settings changed."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from judgeaudit.core.wording import listed
from judgeaudit.decide.monitor.result import (
    JudgeChange,
)


@dataclass
class SetupLog:
    changes: list[JudgeChange] = field(default_factory=list)
    _latest: dict[str, Set[str]] = field(default_factory=dict)

    def add(self, period: str, setup: Mapping[str, Set[str]]) -> None:
        """An old value that runs on into a period, or stops, is no news."""
        found = []
        for setting, values in setup.items():
            before = self._latest.get(setting, values)
            if new := values - before:
                old, now = listed(sorted(before)), listed(sorted(new))
                found.append(JudgeChange(period=period, setting=setting, before=old, after=now))
            self._latest[setting] = values
        # The hash covers the other settings, so it is news only where they show nothing.
        self.changes += [each for each in found if each.setting != "judge hash"] or found


def change_in_words(change: JudgeChange) -> str:
    return f"In {change.period} the judge's {change.setting} went from {change.before} to {change.after}."
