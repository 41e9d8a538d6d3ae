"""When the next picture is due, and when a camera that has failed is tried again."""

import random

HURRIED_S = 2.0
_EARLY = 0.15  # Of the wait. A keyframe that comes a little early is better than the next one.
# Fog that wavers around a limit asks for haste again and again, on every camera of a road at once.
_MOST_HURRIED = 8
_EARNED_PER_PICTURE = 0.25

_FIRST_RETRY_S, _LONGEST_RETRY_S = 1, 30
# A few bad logins make some cameras lock a client out for 30 minutes.
_FIRST_AFTER_REFUSAL_S, _LONGEST_AFTER_REFUSAL_S = 1200, 7200
_REBOOT_S = 120


class Cadence:
    """Keeps to the interval on average, even when pictures come only every few seconds."""

    def __init__(self, interval_s: float, first_share: float = 1) -> None:
        """A shorter first interval keeps cameras that start together from coming due together ever after."""
        self.interval_s, self._first_share = interval_s, first_share
        self._due_at: float | None = None
        self._taken_at = 0.0
        self._is_hurried = False
        self._may_hurry: float = _MOST_HURRIED

    def is_due(self, now: float) -> bool:
        return self.free_s(now) <= 0

    def free_s(self, now: float) -> float:
        """Until a picture would be taken."""
        return self.wait_s(now) - (HURRIED_S if self._is_hurried else self.interval_s) * _EARLY

    def wait_s(self, now: float) -> float:
        if self._due_at is None:
            return 0
        return max(0, (self._taken_at + HURRIED_S if self._is_hurried else self._due_at) - now)

    def is_urgent(self, now: float) -> bool:
        return self._is_hurried and not self.wait_s(now)

    def hurry(self) -> None:
        """Brings the next picture forward. Any thread may call this."""
        self._is_hurried = self.interval_s > HURRIED_S and self._may_hurry >= 1

    def taken(self, now: float) -> None:
        was_hurried, self._is_hurried = self._is_hurried, False
        self._may_hurry = min(self._may_hurry + (-1 if was_hurried else _EARNED_PER_PICTURE), _MOST_HURRIED)
        if self._due_at is None:
            self._due_at = now - (1 - self._first_share) * self.interval_s
        elif was_hurried or now - self._due_at > self.interval_s * (1 - _EARLY):
            self._due_at = now
        self._due_at += self.interval_s
        self._taken_at = now


class Retries:
    def __init__(self) -> None:
        self._failures = self._refusals = 0
        self._login_has_worked = False
        self.was_working = False

    def worked(self) -> None:
        self._failures = self._refusals = 0
        self._login_has_worked = self.was_working = True

    def delay_s(self, login_refused: bool) -> float:
        """Jittered, so that cameras that failed together do not come back together."""
        self.was_working = False
        return self._longest_delay_s(login_refused) * random.uniform(0.5, 1)

    def _longest_delay_s(self, login_refused: bool) -> float:
        if not login_refused:
            self._failures += 1
            return _doubling(_FIRST_RETRY_S, _LONGEST_RETRY_S, self._failures)
        if self._login_has_worked:  # A camera may refuse everyone while it starts up.
            self._login_has_worked = False
            return _REBOOT_S
        self._refusals += 1
        return _doubling(_FIRST_AFTER_REFUSAL_S, _LONGEST_AFTER_REFUSAL_S, self._refusals)


def _doubling(first_s: float, longest_s: float, attempt: int) -> float:
    return min(longest_s, first_s * 2.0 ** min(attempt - 1, 30))
