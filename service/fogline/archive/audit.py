"""The audit trail. Its rows are never changed, and never expire."""

from collections.abc import Iterator
from typing import Annotated

import sqlalchemy as sa
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from fogline.archive.database import Database, Serial, UtcTime, metadata, upsert
from fogline.runtime.errors import NotFoundError
from fogline.store.audit import AuditEntry, AuditStream

_ENTRIES_PER_TRANSACTION = 500
_ABOUT_ACCOUNTS = ("user", "session")

entries = sa.Table(
    "audit",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    sa.Column("id", sa.Text, nullable=False, index=True, unique=True),
    sa.Column("time", UtcTime, nullable=False),
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("camera", sa.Text),
    sa.Column("target", sa.Text),
    # The whole entry as JSON, in which a note may hold characters that PostgreSQL's text cannot.
    sa.Column("entry", sa.Text, nullable=False),
    sa.Index(None, "time", "number"),
    sa.Index(None, "camera", "time"),
)

Word = Annotated[str, Field(max_length=300, pattern=r"^[^\x00]*$")]


class AuditFilter(BaseModel):
    model_config = ConfigDict(extra="forbid")

    who: Word | None = None
    action: Word | None = Field(None, description="Such as `camera.pause`, or `camera` for all of its kind.")
    camera: list[Word] = []
    target: Word | None = None
    since: AwareDatetime | None = None
    until: AwareDatetime | None = Field(None, description="Entries from this time on are left out.")
    before: Word | None = Field(None, description="The `id` of the last entry on the previous page.")


def add(connection: sa.Connection, *added: AuditEntry) -> None:
    """An entry that is there already is passed over."""
    columns = {"id", "time", "who", "action", "camera", "target"}
    rows = [entry.model_dump(include=columns) | {"entry": entry.model_dump_json()} for entry in added]
    connection.execute(upsert(connection, entries).on_conflict_do_nothing(index_elements=["id"]), rows)


def catch_up(database: Database, stream: AuditStream) -> None:
    """Moves the waiting entries into the database. Any number of APIs may, and may be killed as they do."""
    while waiting := stream.waiting(_ENTRIES_PER_TRANSACTION):
        with database.writing() as connection:
            add(connection, *waiting.values())
        stream.forget(waiting)


def search(
    connection: sa.Connection, wanted: AuditFilter, limit: int | None = None, with_accounts: bool = False
) -> Iterator[AuditEntry]:
    """Newest first. Entries about users and sign-ins come only when asked for, since they are for admins."""
    row = entries.c
    query = sa.select(row.entry).order_by(row.time.desc(), row.number.desc()).limit(limit)
    query = query.filter_by(**wanted.model_dump(include={"who", "target"}, exclude_none=True))
    if wanted.action:
        query = query.where(_is_action(wanted.action))
    if wanted.camera:
        query = query.where(row.camera.in_(wanted.camera))
    if wanted.since:
        query = query.where(row.time >= wanted.since)
    if wanted.until:
        query = query.where(row.time < wanted.until)
    if not with_accounts:
        query = query.where(~sa.or_(*map(_is_action, _ABOUT_ACCOUNTS)))
    if wanted.before:
        last = connection.execute(sa.select(row.time, row.number).where(row.id == wanted.before)).first()
        if last is None:
            raise NotFoundError("`before` is not the id of an audit entry")
        query = query.where(row.time <= last.time, (row.time < last.time) | (row.number < last.number))
    return map(AuditEntry.model_validate_json, connection.scalars(query))


def _is_action(name: str) -> sa.ColumnElement[bool]:
    return (entries.c.action == name) | entries.c.action.startswith(f"{name}.", autoescape=True)
