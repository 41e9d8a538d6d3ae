"""Visibility scales. A distance that falls on a cut belongs to the clearer side."""

from bisect import bisect_right
from typing import Literal

Level = Literal["poor", "moderate", "good"]

FLOOR_M = 15
CEILING_M = 2000
BEYOND_CEILING_M = 2 * CEILING_M  # Where "the ceiling or more" sits when distances are averaged or fitted.
GRADE_CUTS_M = (50, 100, 200, 500, 1000)
FOG_M, CLEAR_M = GRADE_CUTS_M[-2:]  # Under the first, a reading alerts by default.
LEVEL_CUTS_M = (200, 1000)
LEVELS: tuple[Level, ...] = ("poor", "moderate", "good")


def grade_of(visibility_m: float) -> int:
    """From 1, the densest fog, to 6."""
    return bisect_right(GRADE_CUTS_M, visibility_m) + 1


def level_of(visibility_m: float) -> Level:
    return LEVELS[bisect_right(LEVEL_CUTS_M, visibility_m)]


def range_of(grade: int) -> str:
    edges = (0, *GRADE_CUTS_M)
    return f"{edges[-1]}+ m" if grade == len(edges) else f"{edges[grade - 1]}-{edges[grade]} m"
