"""Each camera's status, written in one transaction with the events and readings that led to it."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from fogline.alerts.events import AlertEvent
from fogline.alerts.reports import NOTHING, Attachments, Report, StoredPicture
from fogline.alerts.status import Change, Status
from fogline.store import audit, keys
from fogline.store.audit import AuditEntry
from fogline.store.connection import Redis, reaching_redis
from fogline.store.handover import EventPicture, add_event_picture
from fogline.store.history import HistoryStore
from fogline.store.tracks import Mark, add_mark

_UNKNOWN = Status()


@dataclass
class Published:
    refused: set[str]  # Cameras whose lease the worker does not hold.
    events: list[AlertEvent] = field(default_factory=list)
    moved: dict[str, Status] = field(default_factory=dict)  # Cameras whose state has changed.
    suspect: set[str] = field(default_factory=set)  # Cameras whose picture suggests more fog.


class StatusStore:
    def __init__(self, redis: Redis, history: HistoryStore) -> None:
        self._redis = redis
        self._history = history

    @reaching_redis()
    def read(self, cameras: Collection[str]) -> Iterator[Status]:
        """In order. Each is parsed only when reached: thousands at once keep the garbage collector busy."""
        return _each(self._redis, cameras)

    @reaching_redis()
    def alerting(self, lapsed_by: datetime | None = None) -> dict[str, Status]:
        """The cameras with an alert in force, or only those whose confirmed alert has lapsed by this time."""
        latest = lapsed_by.timestamp() if lapsed_by else math.inf
        cameras = self._redis.zrangebyscore(keys.ALERTING, "-inf", latest)
        return _read(self._redis, sorted(camera.decode() for camera in cameras))

    @reaching_redis()
    def alerting_cameras(self) -> set[str]:
        return {camera.decode() for camera in self._redis.zrange(keys.ALERTING, 0, -1)}

    @reaching_redis()
    def publish(
        self,
        worker: str,
        reports: Sequence[Report],
        attachments: Mapping[str, Attachments],
        fold: Callable[[Status, Report], Change],
    ) -> Published:
        """Folds in the reports on cameras whose lease the worker holds at the moment of writing."""
        cameras = list({report.camera for report in reports})
        leases = [keys.lease(camera) for camera in cameras]

        def attempt(pipe: Redis) -> Published:
            holders = zip(cameras, pipe.mget(leases), strict=True)
            published = Published(refused={camera for camera, holder in holders if holder != worker.encode()})
            before = _read(pipe, set(cameras) - published.refused)
            after, changes, marks = dict(before), [], []
            for report in reports:
                if report.camera in after:
                    changes.append(fold(after[report.camera], report))
                    if mark := Mark.of(after[report.camera], changes[-1]):
                        marks.append((report.camera, mark))
                    after[report.camera] = changes[-1].status
            published.events = [change.event for change in changes if change.event]
            pipe.multi()
            self._add_pictures(pipe, published.events, before, attachments)
            for camera, mark in marks:
                add_mark(pipe, camera, mark, self._history.retention.backlog)
            self._write(pipe, before, after, changes)
            for camera in attachments.keys() & after.keys():
                self._history.add_attachments(pipe, camera, attachments[camera])
            published.suspect = {camera for camera, status in after.items() if status.suspects_fog}
            published.moved = {
                camera: new for camera, new in after.items() if new.state != before[camera].state
            }
            return published

        watched = [*leases, *map(keys.status, cameras)]
        result: Published = self._redis.transaction(attempt, *watched, value_from_callable=True)
        return result

    @reaching_redis()
    def amend(
        self,
        camera: str,
        change: Callable[[Status], Change],
        describe: Callable[[AlertEvent], AuditEntry] | None = None,
    ) -> AlertEvent | None:
        """A change that comes from the API rather than from the camera, and so needs no lease."""

        def attempt(pipe: Redis) -> list[AlertEvent]:
            events = self.amend_within(pipe, [camera], lambda _, status: change(status))
            if events and describe:
                audit.append(pipe, describe(events[0]))
            return events

        events: list[AlertEvent] = self._redis.transaction(attempt, value_from_callable=True)
        return events[0] if events else None

    def amend_within(
        self, pipe: Redis, cameras: Collection[str], change: Callable[[str, Status], Change]
    ) -> list[AlertEvent]:
        """Leaves the transaction open for the caller to add to."""
        if cameras:
            pipe.watch(*map(keys.status, cameras))
        before = _read(pipe, cameras)
        changes = {camera: change(camera, status) for camera, status in before.items()}
        events = [each.event for each in changes.values() if each.event]
        pipe.multi()
        self._add_pictures(pipe, events, before, {})
        self._write(pipe, before, {camera: each.status for camera, each in changes.items()}, changes.values())
        return events

    def _add_pictures(
        self,
        pipe: Redis,
        events: Sequence[AlertEvent],
        before: Mapping[str, Status],
        attachments: Mapping[str, Attachments],
    ) -> None:
        """Each event's, for the archive. One that shows the fog of a new or worse alert is that alert's."""
        alerts = {camera: status.watch.alert for camera, status in before.items()}
        for event in events:
            earlier, alerts[event.camera] = alerts[event.camera], event
            is_worse = event.kind == "raised" or bool(earlier and event.below_m < earlier.below_m)
            attached = attachments.get(event.camera, NOTHING)
            picture = attached.worst_picture if is_worse else attached.picture
            if picture := picture or self._history.picture(event.camera):
                if shows_it := is_worse and _seems_m(picture) < event.below_m:
                    self._history.add_alert_picture(pipe, event.id, picture)
                add_event_picture(pipe, EventPicture(event.camera, picture, event.id if shows_it else None))

    def _write(
        self,
        pipe: Redis,
        before: Mapping[str, Status],
        after: Mapping[str, Status],
        changes: Collection[Change],
    ) -> None:
        for camera, status in after.items():
            if status == _UNKNOWN:
                pipe.delete(keys.status(camera))
            elif status is not before[camera]:
                pipe.set(keys.status(camera), status.model_dump_json(exclude_defaults=True))
            if alert := status.watch.alert:
                lapses_at = (
                    status.expires_at.timestamp() if alert.confirmed and status.expires_at else math.inf
                )
                pipe.zadd(keys.ALERTING, {camera: lapses_at})
            elif before[camera].watch.alert:
                pipe.zrem(keys.ALERTING, camera)
        counts: Counter[str] = Counter()
        for status, event, reading in changes:
            if reading:
                self._history.add_reading(pipe, reading)
                counts[f"readings:{reading.status}"] += 1
            if event:
                last = status.reading or before[event.camera].reading
                self._history.add_event(pipe, event, last.model if last else None)
                counts[f"alert_events:{event.kind}"] += 1
        for name, count in counts.items():
            pipe.hincrby(keys.COUNTS, name, count)


def _seems_m(picture: StoredPicture) -> float:
    """A moved camera's picture has no visibility, only what its frame seems to show."""
    return min(picture.visibility_m, (picture.reading and picture.reading.frame_visibility_m) or math.inf)


def _read(redis: Redis, cameras: Collection[str]) -> dict[str, Status]:
    return dict(zip(cameras, _each(redis, cameras), strict=True))


def _each(redis: Redis, cameras: Collection[str]) -> Iterator[Status]:
    stored = redis.mget([keys.status(camera) for camera in cameras]) if cameras else []
    return (Status.model_validate_json(text) if text else _UNKNOWN for text in stored)
