"""Cameras, alerts and history as the API shows them: no secrets, and nothing that has expired."""

from datetime import UTC, datetime
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, Field

from fogline.alerts.events import AlertEvent
from fogline.alerts.reports import ReferenceState, Trend
from fogline.alerts.status import State, Status
from fogline.cameras import address
from fogline.cameras.camera import Camera, CameraOptions, Origin
from fogline.store.history import Point
from fogline_models.reading import Level, Reading, grade_of, level_of


class Condition(NamedTuple):
    state: State
    detail: str | None
    reading: Reading | None
    alert: AlertEvent | None
    trend: Trend | None = None
    reference: ReferenceState | None = None
    lens_dirty: bool = False


def condition(camera: Camera, status: Status, now: datetime) -> Condition:
    if why := camera.why_inactive:
        return Condition("offline", why, None, None)
    state, detail, reading = status.at(now)
    insight = status.insight
    trend = insight.trend if reading else None
    return Condition(
        state, detail, reading, status.alert_at(now), trend, insight.reference, insight.lens_dirty
    )


class CameraView(CameraOptions):
    id: str
    address: str = Field(description="The URL's scheme, host and port. The rest may hold a secret.")
    origin: Origin
    state: State
    detail: str | None = Field(description="Why the camera is not online.")
    reading_with: str | None = Field(description="keyframes, every frame, opencv, snapshot or hls.")
    reading: Reading | None = Field(description="Null unless it is current.")
    alert: AlertEvent | None
    trend: Trend | None = Field(description="The latest clear change in the last ten minutes.")
    reference: ReferenceState | None = Field(description="Whether it knows this view in clear air.")
    lens_dirty: bool

    @classmethod
    def of(cls, camera: Camera, status: Status, now: datetime) -> Self:
        copied = {name: getattr(camera, name) for name in camera.model_fields_set & _COPIED}
        return cls(
            **copied,
            **condition(camera, status, now)._asdict(),
            origin=camera.origin,
            address=address.shown(camera.url),
            reading_with=status.reader,
        )


_COPIED = {"id", *CameraOptions.model_fields}


class PastReading(BaseModel):
    camera: str
    time: datetime
    status: Literal["ok", "unusable"]
    reason: str | None
    visibility_m: int | None
    sees_to_m: int | None
    grade: int | None
    level: Level | None

    @classmethod
    def of(cls, camera: str, point: Point) -> Self:
        metres = point.visibility_m
        return cls(
            camera=camera,
            time=datetime.fromtimestamp(point.time_ms / 1000, UTC),
            status="unusable" if metres is None else "ok",
            reason=point.reason,
            visibility_m=metres,
            sees_to_m=point.sees_to_m,
            grade=None if metres is None else grade_of(metres),
            level=None if metres is None else level_of(metres),
        )
