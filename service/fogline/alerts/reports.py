"""What can be learnt about a camera at one moment."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from fogline_models.media.pixels import Pixels
from fogline_models.reading import CLEAR_M, Reading, Region


class StoredPicture(NamedTuple):
    jpeg: bytes
    captured_at: datetime
    reading: Reading | None = None  # Of this frame alone.

    @property
    def visibility_m(self) -> float:
        return (self.reading and self.reading.visibility_m) or math.inf


@dataclass(frozen=True)
class Attachments:
    """What is stored beside a camera's reports. It is large, so only the newest waits for the store."""

    picture: StoredPicture | None = None
    foggiest: StoredPicture | None = None  # Of the pictures that a newer one replaced while they waited.
    clear_pictures: Mapping[int, StoredPicture] = field(default_factory=dict)  # By the view's slot.
    views: bytes = b""  # As the tracker saves them.

    @property
    def worst_picture(self) -> StoredPicture | None:
        pictures = filter(None, [self.picture, self.foggiest])
        return min(pictures, key=lambda picture: picture.visibility_m, default=None)

    def followed_by(self, newer: Attachments) -> Attachments:
        return Attachments(
            newer.picture or self.picture,
            self.worst_picture,
            {**self.clear_pictures, **newer.clear_pictures},
            newer.views or self.views,
        )


NOTHING = Attachments()


TroubleState = Literal["stale", "offline", "unauthorized", "unusable"]
Trend = Literal["thickening", "steady", "lifting"]
ReferenceState = Literal["learning", "ready"]
ViewState = Literal["known", "learning", "moved"]

MOVED = "moved"


@dataclass(frozen=True)
class Sample:
    """A picture on its way to the grader."""

    camera: str
    captured_at: datetime
    expires_at: datetime
    pixels: Pixels
    reader: str
    roi: Region | None = None
    jpeg: bytes | None = None
    refresh_s: float | None = None  # How often a snapshot usually changes, if that is known.


@dataclass(frozen=True)
class Insight:
    """What a camera's past adds to its reading."""

    trend: Trend | None = None
    reference: ReferenceState | None = None
    slot: int | None = None  # Of the clear view in use, once that has a picture.
    lens_dirty: bool = False
    view: ViewState | None = None
    view_id: int = 0
    judged_views: tuple[int, ...] = ()  # The ids of all the camera's views whose readings count.
    awaits_until_s: float = 0  # Until then, another picture is expected that is worth waiting for.


@dataclass(frozen=True)
class Graded:
    camera: str
    captured_at: datetime
    expires_at: datetime
    reading: Reading
    reader: str
    insight: Insight = field(default_factory=Insight)
    attachments: Attachments = NOTHING


@dataclass(frozen=True)
class Unchanged:
    """The camera answers, and its newest picture is still the one from `captured_at`."""

    camera: str
    time: datetime
    captured_at: datetime
    expires_at: datetime
    graded: Graded | None = None  # That picture's report, in case it never reached the store.


@dataclass(frozen=True)
class Trouble:
    camera: str
    time: datetime
    state: TroubleState
    detail: str


CaptureMessage = Sample | Unchanged | Trouble  # From a camera to the grader.
Report = Graded | Unchanged | Trouble  # From the grader to the store.


def withhold(reading: Reading) -> Reading:
    """For a view that cannot be judged. The frame's own figure stays, as a suspicion and no more."""
    kept = reading.model_dump(include={"camera", "time", "model"})
    frame_m = reading.frame_visibility_m or reading.visibility_m or CLEAR_M
    return Reading(
        status="unusable", reason=MOVED, frame_visibility_m=frame_m if frame_m < CLEAR_M else None, **kept
    )
