"""Removes what is past its retention or over the cap, unless a hold keeps it."""

from datetime import datetime, timedelta
from itertools import batched

import sqlalchemy as sa

from fogline.archive.database import Database
from fogline.archive.holds import is_held
from fogline.archive.pictures import Pictures, Worth
from fogline.archive.spans import HOUR_MS
from fogline.archive.tables import events, full_hours, hours, pictures, tracks
from fogline.config.settings import Retention
from fogline.runtime.clock import to_ms

ALL_IN_FULL_FOR = timedelta(days=2)
_CAMERAS_AT_ONCE = 200
_PICTURES_AT_ONCE = 500


def expire_readings(database: Database, retention: Retention, now: datetime) -> None:
    """A few cameras at a time, so that no other writer waits long."""
    oldest = to_ms(now - timedelta(days=retention.history_days)) // HOUR_MS
    settled = to_ms(now - ALL_IN_FULL_FOR) // HOUR_MS
    full, near = full_hours.c, hours.c
    undecided = (full.near_fog == sa.false()) & (full.hour < settled)
    fog = sa.exists().where(
        near.camera == full.camera, near.hour.between(full.hour - 1, full.hour + 1), near.fog_ms > 0
    )
    with database.writing(exclusive=True) as connection:
        connection.execute(full_hours.update().where(undecided, fog).values(near_fog=True))
        connection.execute(full_hours.delete().where(undecided, ~_is_hour_held(full_hours)))
        cameras = connection.scalars(sa.select(tracks.c.camera)).all()
    for batch in batched(cameras, _CAMERAS_AT_ONCE, strict=False):
        with database.writing(exclusive=True) as connection:
            for table in (hours, full_hours):
                old = table.delete().where(table.c.camera.in_(batch), table.c.hour < oldest)
                connection.execute(old.where(~_is_hour_held(table)))


def _is_hour_held(table: sa.Table) -> sa.Exists:
    start_ms = sa.cast(table.c.hour, sa.BigInteger) * HOUR_MS
    return is_held(table.c.camera, start_ms, start_ms + HOUR_MS)


def expire_events(database: Database, retention: Retention, now: datetime) -> None:
    """An alert stays whole for as long as any of its events is kept."""
    oldest, other = now - timedelta(days=retention.event_days), events.alias()
    is_kept = other.c.ends_at.is_(None) | (other.c.ends_at >= oldest)
    is_kept |= is_held(other.c.camera, other.c.time, other.c.ends_at)
    needed = sa.exists().where(other.c.alert == events.c.alert, is_kept)
    with database.writing(exclusive=True) as connection:
        connection.execute(events.delete().where(events.c.ends_at < oldest, ~needed))


def expire_pictures(database: Database, store: Pictures, retention: Retention, now: datetime) -> int:
    """Gives the bytes by which held pictures keep the archive over its cap."""
    row = pictures.c
    free = sa.select(row.camera, row.time, row.size).where(~is_held(row.camera, row.time, row.time))
    free = free.order_by(row.worth, row.time).limit(_PICTURES_AT_ONCE)
    old = free.where(
        row.worth.in_([int(each) for each in Worth]), row.time < now - timedelta(days=retention.picture_days)
    )
    while True:
        with database.writing(exclusive=True) as connection:
            if not (doomed := [(each.camera, each.time) for each in connection.execute(old)]):
                break
            store.delete(connection, doomed)
    with database.reading() as connection:
        excess = int(connection.scalar(sa.select(sa.func.sum(row.size))) or 0) - int(
            retention.picture_gb * 1e9
        )
    while excess > 0:
        with database.writing(exclusive=True) as connection:
            doomed = []
            for camera, time, size in connection.execute(free).all():
                if excess > 0:
                    doomed.append((camera, time))
                    excess -= size
            if not doomed:
                return excess
            store.delete(connection, doomed)
    return 0
