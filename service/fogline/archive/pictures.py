"""Archived pictures: in the database, or in a bucket with a row for each."""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import datetime
from enum import IntEnum
from typing import Any, NamedTuple

import sqlalchemy as sa

from fogline.alerts.reports import StoredPicture
from fogline.archive.database import Database, upsert
from fogline.archive.tables import pictures
from fogline.config.settings import S3
from fogline.runtime.clock import from_ms, to_ms
from fogline.runtime.errors import ArchiveError
from fogline_models.reading import Reading

_AT_ONCE = 32
_row = pictures.c


class Worth(IntEnum):
    """Under the cap on disk, the lowest goes first."""

    ROUTINE = 0
    DURING_ALERT = 1
    AT_EVENT = 2


class NewPicture(NamedTuple):
    camera: str
    picture: StoredPicture
    worth: Worth
    alert: str | None = None  # The alert that it raised or worsened.


class Pictures:
    def __init__(self, database: Database, s3: S3 | None) -> None:
        self._database = database
        self._bucket = None
        if s3:
            from fogline.archive.bucket import Bucket  # Most services have no use for its library.

            self._bucket = Bucket(s3)

    @property
    def are_in_database(self) -> bool:
        return self._bucket is None

    def add(self, added: Sequence[NewPicture]) -> None:
        """A picture that is there already can only gain in worth."""
        ranked = sorted(added, key=lambda each: (each.worth, each.alert is not None))
        if rows := list(
            {(each.camera, to_ms(each.picture.captured_at)): _row_of(each) for each in ranked}.values()
        ):
            self.move_out(rows)
            with self._database.writing(exclusive=True) as connection:
                insert = upsert(connection, pictures)
                new = insert.excluded
                gains = (new.worth > _row.worth) | (new.alert.is_not(None) & _row.alert.is_(None))
                changes = {"worth": new.worth, "alert": new.alert}
                connection.execute(
                    insert.on_conflict_do_update(
                        index_elements=["camera", "time"], set_=changes, where=gains
                    ),
                    rows,
                )

    def move_out(self, rows: Sequence[dict[str, Any]]) -> None:
        """Puts these rows' pictures in the bucket, if there is one, before the rows are written."""
        if self._bucket:
            self._bucket.put({_name(row["camera"], row["time"]): row["jpeg"] for row in rows if row["jpeg"]})
            for row in rows:
                row["jpeg"] = None

    def bring_in(self, rows: Sequence[dict[str, Any]]) -> None:
        """Fills in the pictures that are in the bucket. One that has gone from it stays None."""
        if outside := [row for row in rows if row["jpeg"] is None]:
            if self._bucket is None:
                raise ArchiveError("some of these pictures are in a bucket, and the settings have no [s3]")
            jpegs = self._bucket.get([_name(row["camera"], row["time"]) for row in outside])
            for row, jpeg in zip(outside, jpegs, strict=True):
                row["jpeg"] = jpeg

    def during(
        self, camera: str, since: datetime, until: datetime
    ) -> Iterator[tuple[datetime, StoredPicture | None]]:
        """With None for one that the bucket has lost. A slow reader holds no connection."""
        query = pictures.select().where(_row.camera == camera, _row.time < until).order_by(_row.time)
        rest = _row.time >= since
        while rows := self._read(query.where(rest).limit(_AT_ONCE)):
            yield from ((row["time"], _picture_of(row)) for row in rows)
            rest = _row.time > rows[-1]["time"]

    def of_alert(self, alert_id: str) -> StoredPicture | None:
        query = pictures.select().filter_by(alert=alert_id).order_by(_row.time.desc()).limit(1)
        rows = self._read(query) if alert_id.isprintable() else []
        return _picture_of(rows[0]) if rows else None

    def has_alert(self, alert_id: str) -> bool:
        with self._database.reading() as connection:
            return bool(connection.scalar(sa.select(sa.exists().where(_row.alert == alert_id))))

    def last_event_time(self) -> datetime:
        with self._database.reading() as connection:
            last = sa.select(sa.func.max(_row.time)).where(_row.worth == int(Worth.AT_EVENT))
            return connection.scalar(last) or from_ms(0)

    def _read(self, query: sa.Select[*tuple[Any, ...]]) -> list[dict[str, Any]]:
        with self._database.reading() as connection:
            rows = list(map(dict, connection.execute(query).mappings()))
        self.bring_in(rows)
        return rows

    def delete(self, connection: sa.Connection, doomed: Sequence[tuple[str, datetime]]) -> None:
        if self._bucket:
            self._bucket.delete([_name(*each) for each in doomed])
        one = pictures.delete().where(_row.camera == sa.bindparam("id"), _row.time == sa.bindparam("at"))
        connection.execute(one, [{"id": camera, "at": time} for camera, time in doomed])


def _name(camera: str, time: datetime | int) -> str:
    """A backup's rows hold the time as it is stored."""
    time_ms = time if isinstance(time, int) else to_ms(time)
    return f"{hashlib.sha256(camera.encode()).hexdigest()[:32]}/{time_ms}.jpg"


def _row_of(new: NewPicture) -> dict[str, Any]:
    jpeg, time, reading = new.picture
    row = {"camera": new.camera, "time": time, "worth": int(new.worth), "size": len(jpeg), "alert": new.alert}
    return row | {"reading": reading and reading.model_dump_json(), "jpeg": jpeg}


def _picture_of(row: dict[str, Any]) -> StoredPicture | None:
    reading = Reading.model_validate_json(row["reading"]) if row["reading"] else None
    return StoredPicture(row["jpeg"], row["time"], reading) if row["jpeg"] else None
