"""The store as a whole: its parts on one connection pool, the shared rules, and Redis's own health."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Self

import redis
from pydantic import BaseModel, ConfigDict

from fogline.alerts.policy import AlertPolicy
from fogline.alerts.status import Status
from fogline.cameras.camera import Camera
from fogline.config.settings import Retention, Settings
from fogline.runtime.errors import SettingsError
from fogline.store import keys
from fogline.store.audit import AuditStream
from fogline.store.connection import connect, following_failover, reaching_redis
from fogline.store.copying import Copying
from fogline.store.deliveries import Deliveries
from fogline.store.fleet import Fleet
from fogline.store.freshness import FreshnessStore
from fogline.store.handover import Handover
from fogline.store.history import HistoryStore
from fogline.store.registry import Registry
from fogline.store.sessions import Sessions
from fogline.store.statuses import StatusStore
from fogline.store.tracks import Tracks

# With these, Redis has an alert on disk before it answers the worker or shows it to any reader.
DURABLE = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}
_DATA_LOSS_SHOWN_FOR = timedelta(days=1)


class Rules(BaseModel):
    """The settings that the API hands to every worker, so that all judge alike."""

    model_config = ConfigDict(frozen=True)

    interval_s: float
    alerts: AlertPolicy
    retention: Retention

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(interval_s=settings.interval_s, alerts=settings.alerts, retention=settings.retention)


class Store:
    def __init__(self, url: str, retention: Retention) -> None:
        self._redis = connect(url)
        self.history = HistoryStore(self._redis, retention)
        self.statuses = StatusStore(self._redis, self.history)
        self.registry = Registry(self._redis, self.statuses)
        self.audit = AuditStream(self._redis)
        self.sessions = Sessions(self._redis)
        self.fleet = Fleet(self._redis)
        self.freshness = FreshnessStore(self._redis)
        self.tracks = Tracks(self._redis)
        self.handover = Handover(self._redis)
        self.copying = Copying(self._redis)
        self.deliveries = Deliveries(self._redis, retention)

    def cameras(self) -> Iterator[tuple[Camera, Status]]:
        listed = self.registry.all()
        return zip(listed.values(), self.statuses.read(listed), strict=True)

    @reaching_redis()
    def set_rules(self, rules: Rules) -> None:
        self._redis.set(keys.RULES, rules.model_dump_json())

    @reaching_redis()
    def rules(self) -> Rules | None:
        """None in a new Redis, and in one that has lost its data."""
        return Rules.model_validate_json(text) if (text := self._redis.get(keys.RULES)) else None

    def close(self) -> None:
        self._redis.close()

    @reaching_redis()
    def check_format(self) -> None:
        """Also proves that Redis takes a write. Called regularly, it is how a process follows a failover."""
        with following_failover(self._redis), self._redis.pipeline() as pipe:
            pipe.set(keys.WRITE_PROBE, 1).set(keys.FORMAT_KEY, keys.FORMAT, nx=True).get(keys.FORMAT_KEY)
            found = pipe.execute()[-1]
        if found.decode() != str(keys.FORMAT):
            raise SettingsError(
                f"Redis holds data in format {found.decode()}; this fogline reads format {keys.FORMAT}"
            )

    @reaching_redis()
    def record_data_loss(self, time: datetime) -> None:
        self._redis.set(keys.DATA_LOST_AT, time.isoformat(), ex=_DATA_LOSS_SHOWN_FOR)

    @reaching_redis()
    def data_lost_at(self) -> datetime | None:
        return datetime.fromisoformat(text.decode()) if (text := self._redis.get(keys.DATA_LOST_AT)) else None

    @reaching_redis()
    def durability_warnings(self) -> list[str]:
        try:
            found = {name: self._redis.config_get(name).get(name) for name in DURABLE}
        except redis.ResponseError:
            return ["Redis does not allow CONFIG GET, so whether it can lose alerts has not been checked"]
        return [
            f"Redis can lose alerts: set {name} to {wanted}"
            for name, wanted in DURABLE.items()
            if found[name] != wanted
        ]
