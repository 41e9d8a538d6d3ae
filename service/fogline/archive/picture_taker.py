"""Which pictures are archived: each event's, one a minute in and beside an alert, and else one an hour."""

import shutil
import zlib
from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Collection, Iterable
from datetime import datetime
from itertools import islice

from fogline.alerts.fog_banks import NEIGHBOUR_KM
from fogline.archive import events
from fogline.archive.database import Database
from fogline.archive.events import Gap
from fogline.archive.pictures import NewPicture, Pictures, Worth
from fogline.cameras.camera import Camera
from fogline.runtime.clock import from_ms, to_ms
from fogline.runtime.errors import ArchiveError
from fogline.store.store import Store
from fogline.store.tracks import parse_position

_AT_ONCE = 100
_MOST_WAITING = 2000  # In memory, while the archive is away: about 100 MB.
_LEAST_FREE_BYTES = 2**30  # Left for Redis, which may share the disk and must never find it full.
_TOO_MANY = "more pictures were waiting for the archive than can be kept"
LOW_DISK = "under 1 GiB is free in the data folder, so no pictures are archived"


def with_neighbours(alerting: Collection[str], cameras: Iterable[Camera]) -> set[str]:
    """Adds the cameras at the same km and at the next one each way, as far as they tell of the same road."""
    routes: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for camera in cameras:
        if camera.route and camera.km is not None:
            routes[camera.route].append((camera.km, camera.id))
    found = set(alerting)
    for along in routes.values():
        along.sort()
        kms = [km for km, _ in along]
        for km in {km for km, camera in along if camera in alerting}:
            before, after = (
                kms[max(bisect_left(kms, km) - 1, 0)],
                kms[min(bisect_right(kms, km), len(kms) - 1)],
            )
            beside = along[bisect_left(kms, before) : bisect_right(kms, after)]
            found.update(camera for other_km, camera in beside if abs(other_km - km) <= NEIGHBOUR_KM)
    return found


class PictureTaker:
    def __init__(self, database: Database, pictures: Pictures, store: Store) -> None:
        self._database, self._pictures, self._store = database, pictures, store
        self._minute: int | None = None
        self._wanted: dict[str, Worth] = {}
        self._waiting: deque[NewPicture] = deque(maxlen=_MOST_WAITING)
        self._lost: Gap | None = None

    def take_event_pictures(self) -> None:
        while (found := self._store.handover.event_pictures(_AT_ONCE))[0]:
            waiting, has_overflowed = found
            if has_overflowed:
                first_at = from_ms(parse_position(next(iter(waiting)))[0])
                self._add_gap(min(self._pictures.last_event_time(), first_at), first_at)
            self._add([NewPicture(*each[:2], Worth.AT_EVENT, each.alert) for each in waiting.values()])
            self._store.handover.forget_event_pictures(waiting)

    def take_older_alert_pictures(self) -> None:
        """0.2.0 queued none, and kept one for each recent alert."""
        for alert_id in self._store.history.alerts_with_pictures():
            if not self._pictures.has_alert(alert_id) and (
                picture := self._store.history.alert_picture(alert_id)
            ):
                for event in self._store.history.alert_events(alert_id)[:1]:
                    self._add([NewPicture(event.camera, picture, Worth.AT_EVENT, alert_id)])

    def take_due_pictures(self, now: datetime) -> bool:
        """Whether more are due."""
        if (minute := to_ms(now) // 60_000) != self._minute:
            self._wanted |= self._choose(minute)
            self._minute = minute
        for camera in list(islice(self._wanted, _AT_ONCE)):
            if picture := self._store.history.picture(camera):
                if len(self._waiting) == _MOST_WAITING:
                    since = self._lost.since if self._lost else self._waiting[0].picture.captured_at
                    self._lost = Gap(what="pictures", since=since, until=now, why=_TOO_MANY)
                self._waiting.append(NewPicture(camera, picture, self._wanted[camera]))
            del self._wanted[camera]
        if self._lost:
            self._add_gap(self._lost.since, self._lost.until)
            self._lost = None
        self._add(batch := list(islice(self._waiting, _AT_ONCE)))
        for _ in batch:
            self._waiting.popleft()
        return bool(self._wanted or self._waiting)

    def _choose(self, minute: int) -> dict[str, Worth]:
        cameras = [camera for camera in self._store.registry.all().values() if camera.active]
        routine = [each.id for each in cameras if (zlib.crc32(each.id.encode()) - minute) % 60 == 0]
        watched = with_neighbours(self._store.statuses.alerting_cameras(), cameras)
        return dict.fromkeys(routine, Worth.ROUTINE) | dict.fromkeys(watched, Worth.DURING_ALERT)

    def _add(self, added: list[NewPicture]) -> None:
        file = self._database.file
        is_local = added and file and file.exists() and self._pictures.are_in_database
        if file and is_local and shutil.disk_usage(file).free < _LEAST_FREE_BYTES:
            raise ArchiveError(LOW_DISK)
        self._pictures.add(added)

    def _add_gap(self, since: datetime, until: datetime) -> None:
        with self._database.writing() as connection:
            events.add_gap(connection, Gap(what="pictures", since=since, until=until, why=_TOO_MANY))
