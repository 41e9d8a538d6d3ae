"""Holds, each of which keeps some cameras' record of some time from expiring."""

import uuid
from datetime import datetime
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, Field

from fogline.archive import sites
from fogline.archive.tables import holds
from fogline.runtime.clock import to_ms, utc_now
from fogline.runtime.errors import NotFoundError


class Hold(BaseModel):
    id: str
    cameras: list[str] = Field([], description="Those that stood there then, as known when it was made.")
    since: datetime
    until: datetime
    reason: str
    made_at: datetime


def add(connection: sa.Connection, scope: sites.Scope, reason: str) -> Hold:
    times = {"since": scope.since, "until": scope.until, "made_at": utc_now()}
    hold = Hold(id=uuid.uuid4().hex, cameras=sorted(sites.find(connection, scope)), reason=reason, **times)
    row = {"id": hold.id, "since_ms": to_ms(hold.since), "until_ms": to_ms(hold.until)}
    about = hold.model_dump_json(exclude={"cameras"})
    connection.execute(holds.insert(), [row | {"camera": camera, "about": about} for camera in hold.cameras])
    return hold


def read(connection: sa.Connection) -> list[Hold]:
    """The last one made is first."""
    rows = connection.execute(holds.select().order_by(holds.c.id))
    found = [
        Hold.model_validate_json(about).model_copy(update={"cameras": sorted(row.camera for row in held)})
        for about, held in groupby(rows, lambda row: row.about)
    ]
    return sorted(found, key=lambda hold: hold.made_at, reverse=True)


def release(connection: sa.Connection, hold_id: str) -> Hold:
    if (hold := next((each for each in read(connection) if each.id == hold_id), None)) is None:
        raise NotFoundError("there is no hold with this id")
    connection.execute(holds.delete().filter_by(id=hold_id))
    return hold


def is_held(
    camera: sa.ColumnElement[str], start_ms: sa.ColumnElement[Any], end_ms: sa.ColumnElement[Any]
) -> sa.Exists:
    held = holds.c
    return (
        sa.exists()
        .where(held.camera == camera, held.since_ms <= end_ms, held.until_ms >= start_ms)
        .correlate_except(holds)
    )
