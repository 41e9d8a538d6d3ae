"""A backup is one SQLite file: every table, every picture, and what must be put back in Redis."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from fogline.alerts.events import AlertEvent, AlertWatch
from fogline.alerts.status import Change, Status
from fogline.archive import events
from fogline.archive.archive import Archive
from fogline.archive.database import Database, UtcTime, revision_of
from fogline.archive.events import Gap
from fogline.runtime.clock import utc_now
from fogline.runtime.errors import ArchiveError, ConflictError
from fogline.store.audit import Actor
from fogline.store.copying import Write
from fogline.store.store import Store
from fogline_models.errors import FoglineError

FORMAT = 1
RESTORED = "restored from a backup"
_ROWS_AT_ONCE = 200

_extra = sa.MetaData()
_about = sa.Table("backup", _extra, sa.Column("format", sa.Integer), sa.Column("made_at", UtcTime))
_words = sa.Table(
    "backup_redis",
    _extra,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("write", sa.Integer),
    sa.Column("word", sa.LargeBinary),
)


def back_up(archive: Archive, store: Store, file: Path) -> None:
    """The file appears only when it is whole. Redis is copied last, so the archive can follow on from it."""
    archive.catch_up(made_at := utc_now())
    partial = file.with_name(f".{file.name}.{os.getpid()}.partial")
    try:
        partial.touch(0o600)  # So that a folder that cannot be written to is not taken for the archive's.
        with closing(Database(partial, is_scratch=True)) as copy, copy.writing() as target:
            with archive.database.reading() as source:
                _copy_tables(source, target, archive.pictures.bring_in)
            _extra.create_all(target)
            for number, write in enumerate(store.copying.read()):
                words = (write.command, write.key, *write.words)
                target.execute(_words.insert(), [{"write": number, "word": word} for word in words])
            target.execute(_about.insert().values(format=FORMAT, made_at=made_at))
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def opened(file: Path) -> Iterator[sa.Connection]:
    """Checks the whole file first, and never changes it."""
    if not file.is_file():
        raise FoglineError(f"{file} is not a file")
    uri = f"{file.absolute().as_uri()}?immutable=1"
    engine = sa.create_engine(
        "sqlite://", creator=lambda: sqlite3.connect(uri, uri=True), poolclass=sa.NullPool
    )
    try:
        with engine.connect() as connection:
            if not sa.inspect(connection).has_table(_about.name):
                raise FoglineError(f"{file} is not a backup that `fogline backup` made")
            if connection.scalar(sa.text("PRAGMA integrity_check(1)")) != "ok":
                raise FoglineError(f"{file} is damaged")
            if (found := connection.scalar(sa.select(_about.c.format))) != FORMAT:
                raise FoglineError(f"{file} is in format {found}; this fogline reads format {FORMAT}")
            yield connection
    except sa.exc.DatabaseError as error:
        raise FoglineError(f"{file} is not a backup, or is damaged or cut short: {error.orig}") from None


def restore(source: sa.Connection, archive: Archive, store: Store) -> datetime:
    """Gives the time at which the backup was made."""
    if not store.copying.is_empty():
        raise ConflictError("Redis holds fogline's data already; stop fogline, and restore to an empty Redis")
    with archive.database.at_revision(revision_of(source)) as target:
        if any(target.execute(table.select().limit(1)).first() for table in _tables(source)):
            raise ConflictError("the database holds fogline's data already; restore to an empty one")
        _copy_tables(source, target, archive.pictures.move_out)
    made_at: datetime = source.execute(sa.select(_about.c.made_at)).scalar_one()
    try:
        store.copying.write(_writes(source))
        _carry_on(archive, store, made_at, utc_now())
    except FoglineError as error:
        raise ArchiveError(
            f"{error}; empty the data folder, the database and Redis, and try again"
        ) from error
    return made_at


def _tables(connection: sa.Connection) -> list[sa.Table]:
    """As the database has them, which for an older backup is not as the code has them."""
    found = sa.MetaData()
    found.reflect(connection)
    return [table for table in found.sorted_tables if table.name not in ("alembic_version", *_extra.tables)]


def _copy_tables(
    source: sa.Connection, target: sa.Connection, with_pictures: Callable[[list[dict[str, Any]]], None]
) -> None:
    is_backup = sa.inspect(source).has_table(_about.name)
    ours = {table.name for table in _tables(source if is_backup else target)}
    for table in _tables(target):
        if table.name not in ours:  # Another program's, in a database that is shared.
            continue
        query = table.select().order_by(*table.primary_key).execution_options(yield_per=_ROWS_AT_ONCE)
        for batch in source.execute(query).mappings().partitions():
            rows = list(map(dict, batch))
            if table.name == "pictures":
                with_pictures(rows)
            target.execute(table.insert(), rows)
        if target.dialect.name == "postgresql" and (serial := table.autoincrement_column) is not None:
            counter = sa.func.pg_get_serial_sequence(table.name, serial.name)
            target.execute(sa.select(sa.func.setval(counter, sa.func.max(serial))))


def _writes(source: sa.Connection) -> Iterator[Write]:
    for _, rows in groupby(source.execute(_words.select().order_by(_words.c.number)), lambda row: row.write):
        command, key, *words = (row.word for row in rows)
        yield Write(command, key, words)


def _carry_on(archive: Archive, store: Store, made_at: datetime, now: datetime) -> None:
    """The statuses were copied one by one, so it is the archive that says which alerts are in force."""
    archive.follower.take_events(now)
    with archive.database.writing(exclusive=True) as connection:
        events.add_gap(connection, Gap(what="events", since=made_at, until=max(made_at, now), why=RESTORED))
        alerts = {alert.camera: alert for alert in events.in_force(connection)}
        events.end_lost_alerts(connection, (), made_at)  # Or the whole gap would count as fog.
    for camera in store.registry.all():
        store.statuses.amend(camera, lambda status, camera=camera: _resumed(status, alerts.get(camera), now))  # type: ignore[misc]
    store.registry.mark_pauses(store.registry.all(), now)
    store.audit.record(Actor.at_command_line().did("backup.restore", details={"made_at": made_at}))
    archive.catch_up(now)


def _resumed(status: Status, alert: AlertEvent | None, now: datetime) -> Change:
    """The lost service went on numbering this alert's events, and so may an earlier restore have.

    The sequence therefore jumps by ten for each second of the alert's age, which no alert keeps up with.
    """
    event = alert and alert.followed_by(
        "changed",
        now,
        sequence=alert.sequence + 1000 + max(0, int(10 * (now - alert.raised_at).total_seconds())),
        confirmed=False,
        reason=RESTORED,
    )
    watch = AlertWatch(alert=event, snooze=None if event else status.watch.snooze)
    return Change(status.model_copy(update={"watch": watch}), event)
