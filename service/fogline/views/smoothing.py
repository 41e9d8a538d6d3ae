"""A camera's last few readings, as one steady reading and a trend."""

from collections import deque

from fogline.alerts.reports import Trend
from fogline_models.reading import Reading

WINDOW_S = 65  # Three frames half a minute apart.
_TREND_POINT_EVERY_S = 10
_TREND_OVER_S = 600
_TREND_LONGEST_GAP_S = 2100
_TREND_FACTOR = 1.5


class Smoothing:
    def __init__(self) -> None:
        self._frames: deque[tuple[float, Reading]] = deque(maxlen=3)
        self._past_m: deque[tuple[float, int]] = deque(maxlen=_TREND_OVER_S // _TREND_POINT_EVERY_S)

    def add(self, now_s: float, frame: Reading) -> None:
        self._frames.append((now_s, frame))

    def steady(self, stood_s: float = 0) -> Reading:
        """The median frame of the last three, whole, so that its figures agree.

        The newest stands alone if they are far apart, or once it has stood so long that none may follow.
        """
        newest_s, newest = self._frames[-1]
        recent = [frame for at_s, frame in self._frames if 0 <= newest_s - at_s <= WINDOW_S]
        chosen = sorted(recent, key=_metres)[1] if len(recent) == 3 and stood_s <= WINDOW_S else newest
        return chosen.model_copy(update={"frame_visibility_m": newest.visibility_m, "region": newest.region})

    def trend(self, now_s: float, steady: Reading) -> Trend | None:
        """The latest clear change in the last ten minutes, or since the last picture if that is older."""
        now_m = _metres(steady)
        ages_s = [(now_s - at_s, metres) for at_s, metres in reversed(self._past_m)]
        if not ages_s or abs(ages_s[0][0]) >= _TREND_POINT_EVERY_S:
            self._past_m.append((now_s, now_m))
        past_m = [metres for age_s, metres in ages_s if 0 < age_s <= _TREND_OVER_S] or [
            metres for age_s, metres in ages_s[:1] if 0 < age_s <= _TREND_LONGEST_GAP_S
        ]
        for then_m in past_m:
            if max(then_m / now_m, now_m / then_m) >= _TREND_FACTOR:
                return "thickening" if now_m < then_m else "lifting"
        return "steady" if past_m else None


def _metres(reading: Reading) -> int:
    assert reading.visibility_m is not None
    return reading.visibility_m
