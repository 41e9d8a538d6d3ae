"""When to try a failed camera again."""

import random

_FIRST_S, _LONGEST_S = 1, 30
# A few bad logins make some cameras lock a client out for 30 minutes.
_FIRST_AFTER_REFUSAL_S, _LONGEST_AFTER_REFUSAL_S = 1200, 7200
_REBOOT_S = 120


class Retries:
    def __init__(self, has_login: bool) -> None:
        self._has_login = has_login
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
        if not (login_refused and self._has_login):
            self._failures += 1
            return _doubling(_FIRST_S, _LONGEST_S, self._failures)
        if self._login_has_worked:  # A camera may refuse everyone while it starts up.
            self._login_has_worked = False
            return _REBOOT_S
        self._refusals += 1
        return _doubling(_FIRST_AFTER_REFUSAL_S, _LONGEST_AFTER_REFUSAL_S, self._refusals)


def _doubling(first_s: float, longest_s: float, attempt: int) -> float:
    return min(longest_s, first_s * 2.0 ** min(attempt - 1, 30))
