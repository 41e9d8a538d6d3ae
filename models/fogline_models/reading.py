"""The one result type."""

from datetime import datetime
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from fogline_models.scales import CEILING_M, Level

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
    reason: str | None = Field(None, description=f"Why it is unusable: {', '.join(FAULTS)}.")
    visibility_m: int | None = Field(
        None, description=f"Meteorological optical range. {CEILING_M} means this or more."
    )
    frame_visibility_m: int | None = Field(
        None, description="For a camera, the figure from this frame alone."
    )
    interval_m: tuple[int, int] | None = Field(None, description="An 80% interval for the visibility.")
    sees_to_m: int | None = Field(None, description="Set when the view is too short to show thinner fog.")
    grade: int | None = Field(None, description="From 1, the densest fog, to 6.")
    range: str | None = None
    level: Level | None = None
    probabilities: tuple[float, ...] | None = Field(None, description="Of grades 1 to 6.")
    region: Region | None = Field(
        None,
        description="The farthest visible region: left, top, right, bottom, in fractions of the picture.",
    )
    model: str
