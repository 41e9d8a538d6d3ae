"""The one result type, and its scales. A distance that falls on a cut belongs to the clearer side."""

from bisect import bisect_right
from datetime import datetime
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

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


Fault = Literal["blank", "placeholder", "corrupt", "covered"]
Region = tuple[float, float, float, float]
FAULTS: tuple[Fault, ...] = get_args(Fault)


class Reading(BaseModel):
    """What one picture says about visibility. An unusable picture has a reason and no figures."""

    model_config = ConfigDict(frozen=True)

    source: str | None = Field(None, description="The file that was graded.")
    camera: str | None = None
    time: datetime | None = Field(None, description="When the picture was captured, if known.")
    status: Literal["ok", "unusable"]
    reason: str | None = Field(None, description=f"Why it is unusable: {', '.join(FAULTS)} or moved.")
    visibility_m: int | None = Field(
        None, description=f"Meteorological optical range. {CEILING_M} means this or more."
    )
    frame_visibility_m: int | None = Field(
        None, description="For a camera, the figure from this frame alone."
    )
    interval_m: tuple[int, int] | None = Field(None, description="An 80% interval for the visibility.")
    sees_to_m: int | None = Field(
        None,
        description="Set when the view is too short to show thinner fog. It means: at least this.",
    )
    grade: int | None = Field(None, description="From 1, the densest fog, to 6. Null beyond a short view.")
    range: str | None = None
    level: Level | None = None
    probabilities: tuple[float, ...] | None = Field(None, description="Of grades 1 to 6.")
    region: Region | None = Field(
        None,
        description="The farthest visible region: left, top, right, bottom, in fractions of the picture.",
    )
    model: str
