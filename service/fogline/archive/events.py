"""Alert events as they were sent, and the gaps in the record."""

import json
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

import sqlalchemy as sa
from pydantic import BaseModel, Field

from fogline.alerts.events import AlertEvent
from fogline.alerts.place import PlacedEvent
from fogline.archive.database import put, upsert
from fogline.archive.tables import events, gaps
from fogline.store.handover import EventContext

_row = events.c


class ArchivedEvent(PlacedEvent, EventContext):
    """An event as it was sent, with the model and the limits that were then in force."""


class Gap(BaseModel):
    what: Literal["events", "pictures"] = Field(description="What may be missing from this time.")
    since: datetime
    until: datetime
    why: str


class AlertFilter(NamedTuple):
    cameras: Collection[str] = ()
    route: str | None = None
    since: datetime | None = None
    until: datetime | None = None


class Page(NamedTuple):
    """A list as it stood when event `newest` was the last, from below event `before`."""

    newest: int
    before: int


def add(connection: sa.Connection, added: Sequence[tuple[PlacedEvent, EventContext]]) -> None:
    """An event that is there already is passed over."""
    if not added:
        return
    rows = [event_row(event, context) for event, context in added]
    connection.execute(upsert(connection, events).on_conflict_do_nothing(), rows)
    later = events.alias()
    followers = sa.select(later.c.time).where(later.c.alert == _row.alert, later.c.sequence > _row.sequence)
    ending = events.update().where(_row.alert.in_({row["alert"] for row in rows}), _row.ends_at.is_(None))
    connection.execute(ending.values(ends_at=followers.order_by(later.c.sequence).limit(1).scalar_subquery()))


def event_row(event: PlacedEvent, context: EventContext) -> dict[str, object]:
    return {
        "alert": event.id,
        "sequence": event.sequence,
        "camera": event.camera,
        "route": json.dumps(event.place and event.place.route),
        "time": event.time,
        "ends_at": event.time if event.kind == "cleared" else None,
        "raised_at": event.raised_at,
        "acknowledged_at": event.acknowledged and event.acknowledged.time,
        "below_m": event.below_m,
        "confirmed": event.confirmed,
        "data": event.model_dump_json(),
        "context": context.model_dump_json(),
    }


def end_lost_alerts(connection: sa.Connection, in_force: Collection[str], known_until: datetime) -> None:
    """Of an alert that went with Redis's data, nothing is known after the gap began."""
    open_ended = connection.execute(
        sa.select(_row.number, _row.alert, _row.time).where(_row.ends_at.is_(None))
    )
    for number, alert, time in open_ended.all():
        if alert not in in_force:
            connection.execute(
                events.update().filter_by(number=number).values(ends_at=max(time, known_until))
            )


def in_force(connection: sa.Connection) -> list[AlertEvent]:
    texts = connection.scalars(sa.select(_row.data).where(_row.ends_at.is_(None)).order_by(_row.number))
    return list(map(AlertEvent.model_validate_json, texts))


def of_alert(connection: sa.Connection, alert_id: str) -> list[ArchivedEvent]:
    query = sa.select(_row.data, _row.context).filter_by(alert=alert_id).order_by(_row.sequence)
    return [_parse(*row) for row in connection.execute(query)] if alert_id.isprintable() else []


def during(
    connection: sa.Connection, cameras: Collection[str], since: datetime, until: datetime
) -> Iterator[tuple[ArchivedEvent, datetime | None]]:
    """Each alert that was in force in this time, from its raising on, and when each event gave way."""
    other = events.alias().c
    alerts = sa.select(other.alert).where(other.camera.in_(cameras), other.time < until)
    alerts = alerts.where((other.time >= since) | other.ends_at.is_(None) | (other.ends_at > since))
    query = sa.select(_row.data, _row.context, _row.ends_at).where(_row.alert.in_(alerts), _row.time < until)
    for data, context, ends_at in connection.execute(query.order_by(_row.time, _row.number)):
        yield _parse(data, context), ends_at


def latest(
    connection: sa.Connection, wanted: AlertFilter, limit: int, page: Page | None
) -> tuple[list[AlertEvent], Page | None]:
    """The last event of each alert that was in force at any moment of the time, and the next page."""
    newest = page.newest if page else connection.scalar(sa.select(sa.func.max(_row.number))) or 0
    later = events.alias()
    is_followed = sa.exists().where(
        later.c.alert == _row.alert, later.c.sequence > _row.sequence, later.c.number <= newest
    )
    query = sa.select(_row.number, _row.data).where(_row.number < (page.before if page else newest + 1))
    if wanted.cameras:
        query = query.where(_row.camera.in_(wanted.cameras))
    if wanted.route is not None:
        query = query.where(_row.route == json.dumps(wanted.route))
    if wanted.since:
        query = query.where(_row.ends_at.is_(None) | (_row.ends_at >= wanted.since))
    if wanted.until:
        query = query.where(_row.raised_at < wanted.until)
    rows = connection.execute(query.where(~is_followed).order_by(_row.number.desc()).limit(limit + 1)).all()
    found = [AlertEvent.model_validate_json(row.data) for row in rows[:limit]]
    return found, Page(newest, rows[limit - 1].number) if len(rows) > limit else None


def add_gap(connection: sa.Connection, gap: Gap) -> None:
    put(connection, gaps, [gap.model_dump()])


def gaps_during(connection: sa.Connection, since: datetime, until: datetime) -> list[Gap]:
    query = gaps.select().where(gaps.c.since < until, gaps.c.until >= since).order_by(gaps.c.since)
    return [Gap.model_validate(dict(row)) for row in connection.execute(query).mappings()]


def _parse(data: str, context: str) -> ArchivedEvent:
    return ArchivedEvent.model_validate(json.loads(data) | json.loads(context))
