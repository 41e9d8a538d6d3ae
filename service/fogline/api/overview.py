"""All that the console's first page shows, from one moment, in one small answer."""

import json
import time
from datetime import datetime

from pydantic import BaseModel

from fogline.alerts.condition import Sight, condition
from fogline.alerts.events import AlertEvent, Snooze
from fogline.alerts.fog_banks import NEIGHBOUR_KM, Post, Route, routes
from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import Trend, ViewState
from fogline.alerts.status import State
from fogline.api.callers import Caller
from fogline.api.context import Service
from fogline.archive.corrections import MAX_CORRECTIONS
from fogline.runtime.clock import utc_now
from fogline_models.reading import CEILING_M, FLOOR_M, GRADE_CUTS_M, range_of

_SHARED_FOR_COSTS, _LONGEST_SHARED_S = 10, 1


class Tile(BaseModel):
    id: str
    name: str | None
    route: str | None
    km: float | None
    state: State
    detail: str | None
    trend: Trend | None
    lens_dirty: bool
    alert: AlertEvent | None
    sight: Sight
    view: ViewState | None
    suspected_m: int | None
    snooze: Snooze | None
    visibility_m: int | None
    sees_to_m: int | None
    grade: int | None


class Limit(BaseModel):
    below_m: int
    severity: str
    severity_number: int
    advice: str | None


class Scale(BaseModel):
    limits: list[Limit]  # Thinnest fog first.
    floor_m: int = FLOOR_M
    ceiling_m: int = CEILING_M
    neighbour_km: float = NEIGHBOUR_KM
    grades: list[str] = [range_of(grade) for grade in range(1, len(GRADE_CUTS_M) + 2)]


class Overview(BaseModel):
    time: datetime
    simulated_cameras: int
    interval_s: float
    most_corrections: int = MAX_CORRECTIONS
    scale: Scale
    warnings: list[str]
    cameras: list[Tile]
    routes: list[Route]


class SharedOverview:
    """An answer that was slow to make serves other consoles too, for a moment."""

    def __init__(self) -> None:
        self._latest = (0.0, "")

    def json(self, service: Service, caller: Caller) -> str:
        who = json.dumps({"name": caller.name, "role": caller.role, "via": caller.via})
        return f'{{"caller":{who},{self._shared(service).removeprefix("{")}'

    def _shared(self, service: Service) -> str:
        good_until, text = self._latest
        if (started_at := time.monotonic()) < good_until:
            return text
        text = _overview(service).model_dump_json(exclude_none=True)
        shared_s = min(_SHARED_FOR_COSTS * (time.monotonic() - started_at), _LONGEST_SHARED_S)
        self._latest = (started_at + shared_s, text)
        return text


def _overview(service: Service) -> Overview:
    policy, now = service.settings.alerts, utc_now()
    posts, tiles, simulated = [], [], 0
    for camera, status in service.store.cameras():
        seen = condition(camera, status, now, policy)
        posts.append(Post(camera.id, camera.route, camera.km, seen))
        simulated += camera.simulated
        tiles.append(
            Tile(
                id=camera.id,
                name=camera.name,
                route=camera.route,
                km=camera.km,
                state=seen.state,
                detail=seen.detail,
                trend=seen.trend,
                lens_dirty=seen.lens_dirty,
                alert=seen.alert,
                sight=seen.sight,
                view=seen.view,
                suspected_m=seen.suspected_m,
                snooze=seen.snooze,
                visibility_m=seen.visibility_m,
                sees_to_m=seen.sees_to_m,
                grade=seen.reading.grade if seen.reading else None,
            )
        )
    idle = [] if service.store.fleet.members()[0] else ["no worker is running, so no camera is being read"]
    return Overview(
        time=now,
        simulated_cameras=simulated,
        interval_s=service.settings.interval_s,
        scale=_scale(policy),
        warnings=idle + service.housekeeping.warnings() + service.archive.warnings(),
        cameras=tiles,
        routes=routes(posts),
    )


def _scale(policy: AlertPolicy) -> Scale:
    return Scale(
        limits=[
            Limit(
                below_m=step.below_m,
                severity=step.severity,
                severity_number=policy.severity_number(rank),
                advice=step.advice,
            )
            for rank, step in enumerate(policy.steps, 1)
        ]
    )
