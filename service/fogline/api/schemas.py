"""Cameras as the API shows them: no secrets, and nothing that has expired."""

from datetime import datetime
from typing import Self

from pydantic import Field

from fogline.alerts.condition import Sight, condition
from fogline.alerts.events import AlertEvent, Snooze
from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import ReferenceState, Trend, ViewState
from fogline.alerts.status import State, Status
from fogline.cameras import address
from fogline.cameras.camera import Camera, CameraOptions, Origin
from fogline_models.reading import Reading


class CameraView(CameraOptions):
    id: str
    address: str = Field(description="The URL's scheme, host and port. The rest may hold a secret.")
    origin: Origin
    state: State
    detail: str | None = Field(description="Why the camera is not online.")
    reading_with: str | None = Field(description="keyframes, every frame, opencv, snapshot or hls.")
    reading: Reading | None = Field(description="Null unless it is current.")
    alert: AlertEvent | None
    sight: Sight = Field(description="Only `clear` means that the road is seen to be above every limit.")
    view: ViewState | None = Field(description="While it is `moved`, the camera's readings do not count.")
    suspected_m: int | None = Field(
        description="Fog that a moved camera seems to see, for someone to confirm."
    )
    snooze: Snooze | None
    trend: Trend | None = Field(description="The latest clear change in the last ten minutes.")
    reference: ReferenceState | None = Field(description="Whether it knows this view in clear air.")
    lens_dirty: bool

    @classmethod
    def of(cls, camera: Camera, status: Status, now: datetime, policy: AlertPolicy) -> Self:
        copied = {name: getattr(camera, name) for name in camera.model_fields_set & _COPIED}
        return cls(
            **copied,
            **condition(camera, status, now, policy)._asdict(),
            origin=camera.origin,
            address=address.shown(camera.url),
            reading_with=status.reader,
        )


_COPIED = {"id", *CameraOptions.model_fields}
