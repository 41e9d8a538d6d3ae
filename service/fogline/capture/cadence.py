"""When the next picture is due."""

_EARLY = 0.15  # Of the interval. A keyframe that comes a little early is better than the next one.


class Cadence:
    """Keeps to the interval on average, even when pictures come only every few seconds."""

    def __init__(self, interval_s: float) -> None:
        self.interval_s = interval_s
        self._due_at: float | None = None

    def is_due(self, now: float) -> bool:
        return self.wait_s(now) <= self.interval_s * _EARLY

    def wait_s(self, now: float) -> float:
        return 0 if self._due_at is None else max(0, self._due_at - now)

    def taken(self, now: float) -> None:
        if self._due_at is None or now - self._due_at > self.interval_s * (1 - _EARLY):
            self._due_at = now
        self._due_at += self.interval_s
