"""The archive as a whole: its parts on one database, and the background work that fills and empties it."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from fogline.archive import audit, expiry, sites
from fogline.archive.corrections import Corrections
from fogline.archive.database import Database
from fogline.archive.follower import Follower
from fogline.archive.history import History
from fogline.archive.people import People
from fogline.archive.picture_taker import PictureTaker
from fogline.archive.pictures import Pictures
from fogline.config.settings import Settings
from fogline.runtime.clock import utc_now
from fogline.runtime.errors import ArchiveError, StoreError
from fogline.store.store import Store

logger = logging.getLogger(__name__)

_EVERY_S = 1
_ALWAYS, _NOW_AND_THEN, _HOURLY = timedelta(0), timedelta(minutes=10), timedelta(hours=1)
_RETRY_AFTER = timedelta(seconds=10)  # For the work that is not done at every step.


class Archive:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._retention, self._store = settings.retention, store
        self.database = Database.of(settings)
        self.people = People(self.database)
        self.corrections = Corrections(self.database, store.handover)
        self.pictures = Pictures(self.database, settings.s3)
        self.history = History(self.database, store, settings.alerts)
        self.follower = Follower(self.database, store, settings)
        self._taker = PictureTaker(self.database, self.pictures, store)
        # Each is tried by itself, so that a picture store that is away holds up no event.
        self._work: dict[Callable[[datetime], bool | None], timedelta] = {
            self.follower.take_events: _ALWAYS,
            self.follower.take_site_changes: _ALWAYS,
            self._take_older_data: _HOURLY,
            self.follower.take_due_tracks: _ALWAYS,
            lambda _: self._taker.take_event_pictures(): _ALWAYS,
            self._taker.take_due_pictures: _ALWAYS,
            self._expire_records: _HOURLY,
            self._expire_pictures: _NOW_AND_THEN,
        }
        self._tried_at: dict[object, datetime] = {}
        self._troubles: dict[object, str] = {}

    def close(self) -> None:
        self.database.close()

    def warnings(self) -> list[str]:
        """From the last try, so that readiness never waits for the database."""
        return sorted(set(self._troubles.copy().values()))

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            if not self.step(utc_now()):
                stop.wait(_EVERY_S)

    def step(self, now: datetime) -> bool:
        """Whether there is more to do at once."""
        before, is_behind = self.warnings(), False
        for work, every in self._work.items():
            wait = min(every, _RETRY_AFTER) if work in self._troubles else every
            if work not in self._tried_at or abs(now - self._tried_at[work]) >= wait:
                is_behind |= self._try(work, now)
        for warning in set(self.warnings()).difference(before):
            logger.error("%s; alerts go on", warning)
        if before and not self._troubles:
            logger.info("the archive is back")
        return is_behind

    def catch_up(self, now: datetime) -> None:
        audit.catch_up(self.database, self._store.audit)
        self.follower.take_events(now)
        self.follower.take_stock(now)
        self.corrections.take_older()
        self.follower.take_all_tracks(now)
        with suppress(ArchiveError):  # A low disk must not stop a backup, which then copies them from Redis.
            self._taker.take_older_alert_pictures()
            self._taker.take_event_pictures()

    def catch_up_if_possible(self, now: datetime, scope: sites.Scope | None = None) -> None:
        """Questions are answered while Redis is away. What the archive lacks then shows as unrecorded."""
        try:
            audit.catch_up(self.database, self._store.audit)
            self.follower.take_events(now)
            if scope is None or self._take_older_data not in self._tried_at:
                self.follower.take_stock(now)
            self.follower.take_site_changes(now)
            if scope is None:
                self.follower.take_all_tracks(now)
                return
            with self.database.reading() as connection:
                cameras = sites.find(connection, scope)
            self.follower.take_tracks(cameras, now)
            self._taker.take_event_pictures()
        except StoreError as error:
            logger.warning("%s; the last minutes may be missing", error)

    def _try(self, work: Callable[[datetime], bool | None], now: datetime) -> bool:
        try:
            is_behind = bool(work(now))
        except ArchiveError as error:
            self._troubles[work], is_behind = str(error), False
        except StoreError:  # Housekeeping reports Redis.
            return False
        except Exception:  # A fault here must not end the service, and its alerts with it.
            if work not in self._troubles:
                logger.exception("the archive has failed")
            self._troubles[work], is_behind = "the archive has failed; see the log", False
        else:
            self._troubles.pop(work, None)
        self._tried_at[work] = now
        return is_behind

    def _take_older_data(self, now: datetime) -> None:
        self.follower.take_stock(now)
        self.corrections.take_older()
        self._taker.take_older_alert_pictures()

    def _expire_records(self, now: datetime) -> None:
        expiry.expire_readings(self.database, self._retention, now)
        expiry.expire_events(self.database, self._retention, now)

    def _expire_pictures(self, now: datetime) -> None:
        if expiry.expire_pictures(self.database, self.pictures, self._retention, now):
            raise ArchiveError("held pictures alone exceed retention.picture_gb, so no others are kept")
