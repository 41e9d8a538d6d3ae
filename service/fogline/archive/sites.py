"""Where each camera stood, and which cameras a question about a place and a time means."""

from collections.abc import Collection, Iterable
from datetime import datetime
from itertools import groupby
from typing import Annotated, Self

import sqlalchemy as sa
from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from fogline.archive.database import put
from fogline.archive.tables import sites
from fogline.cameras.camera import CameraId, Text
from fogline.runtime.clock import to_ms
from fogline.runtime.errors import NotFoundError
from fogline.store.handover import Site, SiteChange

MOST_NAMED_CAMERAS = 500


def _in_our_era(time: datetime) -> datetime:
    if not 1970 <= time.year < 3000:
        raise ValueError("the year must be from 1970 to 2999")
    return time


Time = Annotated[AwareDatetime, AfterValidator(_in_our_era)]


class Scope(BaseModel):
    """Cameras, or a stretch of a route, during a time."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    camera: list[CameraId] = Field([], max_length=MOST_NAMED_CAMERAS)
    route: Text | None = None
    from_km: float | None = None
    to_km: float | None = None
    since: Time
    until: Time

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.camera) == bool(self.route):
            raise ValueError("give either cameras or a route")
        if not self.route and (self.from_km, self.to_km) != (None, None):
            raise ValueError("from_km and to_km need a route")
        if self.from_km is not None and self.to_km is not None and self.from_km > self.to_km:
            raise ValueError("from_km is beyond to_km")
        if self.since >= self.until:
            raise ValueError("since must be before until")
        return self

    def covers(self, site: Site) -> bool:
        """A camera with no km may be anywhere on its route, so it is in every stretch of it."""
        km = site.km
        is_before = km is not None and self.from_km is not None and km < self.from_km
        is_beyond = km is not None and self.to_km is not None and km > self.to_km
        return site.route == self.route and not is_before and not is_beyond


def add(connection: sa.Connection, changes: Iterable[SiteChange]) -> None:
    rows = {
        (each.camera, to_ms(each.time)): {
            "camera": each.camera,
            "since": each.time,
            "site": each.site and each.site.model_dump_json(),
        }
        for each in changes
    }
    put(connection, sites, list(rows.values()))


def read(connection: sa.Connection, cameras: Collection[str] = ()) -> dict[str, list[SiteChange]]:
    """Oldest first. With no cameras, of all."""
    query = sites.select().order_by(sites.c.camera, sites.c.since)
    rows = connection.execute(query.where(sites.c.camera.in_(cameras)) if cameras else query)
    return {
        camera: [
            SiteChange(camera=camera, time=row.since, site=row.site and Site.model_validate_json(row.site))
            for row in changes
        ]
        for camera, changes in groupby(rows, lambda row: row.camera)
    }


def during(changes: list[SiteChange], since: datetime, until: datetime) -> list[SiteChange]:
    """The sites that a camera had in this time. Its first reaches back to before the archive began."""
    ends = [*(change.time for change in changes[1:]), until]
    return [
        change
        for change, end in zip(changes, ends, strict=True)
        if change.site and end > since and (change.time < until or change is changes[0])
    ]


def find(connection: sa.Connection, scope: Scope) -> dict[str, list[SiteChange]]:
    """The scope's cameras, in order along the road, with their sites during its time."""
    known = read(connection, scope.camera)
    if unknown := [camera for camera in scope.camera if camera not in known]:
        raise NotFoundError(f"the archive knows no camera with the id {unknown[0]!r}")
    found = {camera: during(changes, scope.since, scope.until) for camera, changes in known.items()}
    if scope.route:
        found = {
            camera: changes
            for camera, changes in found.items()
            if any(change.site and scope.covers(change.site) for change in changes)
        }
    if not found:
        raise NotFoundError("no camera stood on this route and stretch at this time")
    return dict(sorted(found.items(), key=lambda each: along_the_road(*each)))


def along_the_road(camera: str, changes: list[SiteChange]) -> tuple[str, bool, float, str]:
    site = last_site(changes)
    return site.route or "", site.km is None, site.km or 0, camera


def last_site(changes: list[SiteChange]) -> Site:
    return next((change.site for change in reversed(changes) if change.site), Site())


def removed_at(connection: sa.Connection, camera: str) -> datetime | None:
    query = sa.select(sa.func.max(sites.c.since)).where(sites.c.camera == camera, sites.c.site.is_(None))
    time: datetime | None = connection.scalar(query)
    return time
