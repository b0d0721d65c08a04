"""Audits the labels in the background, so that the rater never waits for it."""

import threading
from collections.abc import Callable, Hashable
from typing import Literal, NamedTuple

from judgeaudit.audit.result import Audit
from judgeaudit.audit.rules.sequence import FUTILE

LabellingStatus = Literal["labelling", "settled", "futile"]


class Look(NamedTuple):
    """One interim audit of the labels so far."""

    status: LabellingStatus = "labelling"
    report: str = ""
    """As HTML."""
    trouble: str = ""
    """Why the audit failed, if it did."""
    of: Hashable = None
    """What it was asked for with."""


def labelling_status(audit: Audit) -> LabellingStatus:
    unsettled = [each for judge in audit.judges for each in judge.criteria if each.verdict == "inconclusive"]
    if not unsettled:
        return "settled"
    return "futile" if all(FUTILE in {reason.code for reason in each.reasons} for each in unsettled) else "labelling"


class BackgroundAuditor:
    """Looks that come due while one is under way become one."""

    def __init__(self, look: Callable[[], Look]) -> None:
        self._look = look
        self.latest = Look()
        self._wanted: Hashable = None
        self._due, self._closed = threading.Event(), False
        threading.Thread(target=self._work, daemon=True).start()

    def look_at(self, labels: Hashable) -> None:
        """Has a look taken, unless the last was asked for with the same `labels`."""
        if labels != self._wanted:
            self._wanted = labels
            self._due.set()

    def _work(self) -> None:
        while self._due.wait() and not self._closed:
            self._due.clear()
            wanted = self._wanted
            try:
                self.latest = self._look()._replace(of=wanted)
            except Exception as error:  # the rater must hear of any failure, or would label for ever
                self.latest = Look(trouble=str(error) or repr(error), of=wanted)

    def close(self) -> None:
        self._closed = True
        self._due.set()
