"""A camera's past readings, thinned with age so that the worst of each period is what remains."""

import math
from collections.abc import Iterable
from typing import NamedTuple

# From this age on, one point is kept for each period of this length.
_PERIODS_S = ((2 * 86_400, 3600), (3600, 300))


class Point(NamedTuple):
    time_ms: int
    visibility_m: int | None
    sees_to_m: int | None
    reason: str | None


def surplus(points: Iterable[Point], now_s: float) -> list[Point]:
    """The points to drop."""
    periods: dict[tuple[int, int], list[Point]] = {}
    for point in points:
        age_s = now_s - point.time_ms / 1000
        if length_s := next((length_s for from_age_s, length_s in _PERIODS_S if age_s >= from_age_s), None):
            periods.setdefault((length_s, point.time_ms // 1000 // length_s), []).append(point)
    return [point for period in periods.values() for point in sorted(period, key=_worst_first)[1:]]


def _worst_first(point: Point) -> float:
    return math.inf if point.visibility_m is None else point.visibility_m
