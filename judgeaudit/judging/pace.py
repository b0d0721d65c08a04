"""How fast a run goes: the user's limit on requests, and the server's pleas to slow down."""

import time


class Pace:
    """A 429 pauses every worker and halves the calls in flight; each success then wins a little back.

    This is TCP's additive increase and multiplicative decrease (Chiu and Jain, 1989), but the window starts at the
    user's concurrency and never grows past it.
    """

    def __init__(self, concurrency: int, rpm: float | None) -> None:
        self._most = self._window = float(concurrency)
        self._gap = 60 / rpm if rpm else 0.0
        self._not_before = self._slowed_at = 0.0
        self.in_flight = 0

    @property
    def wait(self) -> float:
        """Seconds until the next request may start."""
        return self._not_before - time.monotonic()

    @property
    def is_full(self) -> bool:
        return self.in_flight + 1 > self._window

    def start(self) -> float:
        now = time.monotonic()
        self._not_before = now + self._gap
        self.in_flight += 1
        return now

    def finish(self) -> None:
        self.in_flight -= 1

    def speed_up(self) -> None:
        self._window = min(self._most, self._window + 1 / self._window)

    def slow_down(self, started: float, pause: float) -> None:
        now = time.monotonic()
        self._not_before = max(self._not_before, now + pause)
        # The calls that were in flight together bring the same news; act on it once.
        if started >= self._slowed_at:
            self._window, self._slowed_at = max(1.0, self._window / 2), now
