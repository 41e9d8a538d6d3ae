"""Moves the past from Redis into the database, each thing once, however many APIs do it and die at it.

Each move reads from Redis under the archive's lock, commits the data with how far it has got, and only
then lets Redis forget. Nothing that raises an alert waits for any of this.
"""

import logging
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from itertools import batched

import sqlalchemy as sa
from pydantic import ValidationError

from fogline.alerts.place import PlacedEvent
from fogline.alerts.policy import AlertPolicy
from fogline.archive import events, sites, timelines
from fogline.archive.database import Database, put
from fogline.archive.events import Gap
from fogline.archive.tables import progress, tracks
from fogline.config.settings import Settings
from fogline.runtime.clock import from_ms, to_ms
from fogline.store.handover import Site, SiteChange
from fogline.store.store import Store
from fogline.store.tracks import parse_position

logger = logging.getLogger(__name__)

CAMERAS_AT_ONCE = 100
_ENTRIES_AT_ONCE = 1000
_VISIT_EVERY_S = 600
_CHECK_IN_EVERY = timedelta(minutes=1)
_START = "0-0"
_LOST = "Redis lost its data, or dropped events that the archive had not yet taken"


class Follower:
    def __init__(self, database: Database, store: Store, settings: Settings) -> None:
        self._database, self._store, self._settings = database, store, settings

    def policy(self) -> AlertPolicy:
        """The service's, which a command that was given other settings must not replace."""
        return (self._store.rules() or self._settings).alerts

    def has_begun(self) -> bool:
        with self._database.reading() as connection:
            return connection.execute(progress.select()).first() is not None

    def take_site_changes(self, now: datetime) -> None:
        while changes := self._store.handover.site_changes(_ENTRIES_AT_ONCE):
            with self._database.writing(exclusive=True) as connection:
                _add_sites(connection, changes.values(), now)
            self._store.handover.forget_site_changes(changes)

    def take_stock(self, now: datetime) -> None:
        """Learns of cameras that were listed, moved or removed by a release with no archive, or in a gap."""
        self.take_site_changes(now)
        with self._database.writing(exclusive=True) as connection:
            known, listed = sites.read(connection), self._store.registry.all()
            changes = [
                SiteChange(camera=camera, time=now, site=site)
                for camera in {*listed, *self._store.tracks.cameras_with_older_history()}
                for site in [Site.of(listed.get(camera))]
                if camera not in known or (site and site != known[camera][-1].site)
            ]
            _add_sites(connection, changes, now)
        self._store.registry.mark_pauses(listed.keys() - known.keys(), now)

    def take_events(self, now: datetime) -> None:
        with self._database.reading() as connection:
            done = connection.execute(progress.select()).first()
        if done and timedelta(0) <= now - done.checked_at < _CHECK_IN_EVERY:
            found = [position for position, _ in self._store.handover.events_from(done.position, 2)]
            if found == ([] if done.position == _START else [done.position]):
                return
        while self._take_some_events(now):
            pass

    def _take_some_events(self, now: datetime) -> bool:
        handover = self._store.handover
        with self._database.writing(exclusive=True) as connection:
            done = connection.execute(progress.select()).first()
            position = done.position if done else _START
            entries = handover.events_from(position, _ENTRIES_AT_ONCE)
            if position == _START:
                is_cut = handover.has_dropped_events()
            elif is_cut := not entries or entries[0][0] != position:
                position, entries = _START, handover.events_from(_START, _ENTRIES_AT_ONCE)
            if is_cut:
                since = done.checked_at if done else from_ms(0)
                self._record_loss(connection, since, _written_at(entries[0][0]) if entries else now)
            added = list(filter(None, (self._parse(*entry) for entry in entries if entry[0] != position)))
            is_behind = len(entries) == _ENTRIES_AT_ONCE
            self._add(connection, added)
            position = entries[-1][0] if entries else position
            checked_at = _written_at(position) if is_behind else now
            put(connection, progress, [{"stream": "alerts", "position": position, "checked_at": checked_at}])
        handover.forget_event_contexts(added)
        return is_behind

    def _record_loss(self, connection: sa.Connection, since: datetime, until: datetime) -> None:
        logger.error("the archive has a gap in its events: %s", _LOST)
        events.add_gap(connection, Gap(what="events", since=since, until=max(since, until), why=_LOST))
        alerts = [each.watch.alert for each in self._store.statuses.alerting().values() if each.watch.alert]
        events.end_lost_alerts(connection, {alert.id for alert in alerts}, since)
        # An alert in force may have outlived its events in the stream.
        lives = (self._store.history.alert_events(alert.id, recent_only=True) for alert in alerts)
        self._add(connection, [event for life in lives for event in life])
        self._add(connection, self._store.history.last_published(alerts))

    def _add(self, connection: sa.Connection, added: Sequence[PlacedEvent]) -> None:
        events.add(connection, list(zip(added, self._store.handover.event_contexts(added), strict=True)))

    def _parse(self, position: str, data: bytes) -> PlacedEvent | None:
        try:
            return self._store.history.parse_event(data)
        except ValidationError:
            logger.error("entry %s of the alerts stream is not an event, and is not archived", position)
            return None

    def take_due_tracks(self, now: datetime) -> bool:
        """Whether more are due. A visit that is due far ahead was set by a clock since put back."""
        due_at = tracks.c.due_at
        is_due = (due_at <= now) | (due_at > now + timedelta(seconds=2 * _VISIT_EVERY_S))
        with self._database.reading() as connection:
            due = connection.scalars(sa.select(tracks.c.camera).where(is_due).limit(CAMERAS_AT_ONCE)).all()
        self.take_tracks(due, now)
        return len(due) == CAMERAS_AT_ONCE

    def take_all_tracks(self, now: datetime) -> None:
        with self._database.reading() as connection:
            cameras = connection.scalars(sa.select(tracks.c.camera).where(tracks.c.due_at.is_not(None))).all()
        self.take_tracks(cameras, now)

    def take_tracks(self, cameras: Collection[str], now: datetime) -> None:
        for batch in batched(cameras, CAMERAS_AT_ONCE, strict=False):
            policy, listed = self.policy(), self._store.registry.all()
            with self._database.writing(exclusive=True) as connection:
                tails, waiting = timelines.load_tails(connection, batch), self._store.tracks.read(batch)
                closed = {each: tails[each].advance(waiting[each], to_ms(now), policy) for each in batch}
                timelines.append(connection, closed)
                rows = []
                for camera, tail in tails.items():
                    is_gone = camera not in listed and tail.mark and tail.mark.state == "removed"
                    interval_s = (camera in listed and listed[camera].interval_s) or self._settings.interval_s
                    wait_s = min(_VISIT_EVERY_S, interval_s * self._settings.retention.backlog / 4)
                    due_at = None if is_gone else now + timedelta(seconds=wait_s)
                    rows.append({"camera": camera, "due_at": due_at} | tail.columns())
                put(connection, tracks, rows)
            self._store.tracks.forget(waiting)


def _add_sites(connection: sa.Connection, changes: Collection[SiteChange], now: datetime) -> None:
    sites.add(connection, changes)
    put(
        connection,
        tracks,
        [{"camera": camera, "due_at": now} for camera in {each.camera for each in changes}],
    )


def _written_at(position: str) -> datetime:
    return from_ms(parse_position(position)[0])
