"""Each webhook's progress: a consumer group on the alerts stream, a lease, and the events set aside."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Literal, NamedTuple

import redis

from fogline.config.settings import Retention
from fogline.runtime.errors import NotFoundError
from fogline.store import audit, keys
from fogline.store.audit import AuditEntry
from fogline.store.connection import Redis, reaching_redis
from fogline.store.leases import Leases

Result = Literal["delivered", "failed", "dropped", "set_aside"]

# Every API reads under one name, so whichever takes the lease finds what the last one left unfinished.
_CONSUMER = "fogline"
_BLOCK_MS = 500


class PendingEvent(NamedTuple):
    position: bytes
    data: bytes  # Empty if the stream's cap has removed the entry since it was first read.

    @property
    def written_at(self) -> datetime:
        return _time(self.position)


class RefusedEvent(NamedTuple):
    position: str  # In the webhook's own stream of events that were set aside.
    data: bytes
    cause: str

    @property
    def set_aside_at(self) -> datetime:
        return _time(self.position.encode())


class Deliveries:
    def __init__(self, redis: Redis, retention: Retention) -> None:
        self._retention = retention
        self._redis = redis
        self._leases = Leases(redis)

    @reaching_redis()
    def enrol(self, webhook: str) -> None:
        """A new webhook starts with the next event. A known one keeps its place."""
        try:
            self._redis.xgroup_create(keys.ALERTS, keys.webhook_group(webhook), "$", mkstream=True)
        except redis.ResponseError as error:
            if "BUSYGROUP" not in str(error):
                raise

    @reaching_redis()
    def hold(self, webhook: str, holder: str, lease_s: float) -> bool:
        """Takes the lease if it is free, and renews it if it is the holder's."""
        return self._leases.hold([keys.webhook_lease(webhook)], holder, lease_s)[0]

    @reaching_redis()
    def release(self, webhook: str, holder: str) -> None:
        self._leases.release([keys.webhook_lease(webhook)], holder)

    @reaching_redis()
    def oldest(self, webhook: str) -> PendingEvent | None:
        """The first event that is not settled. Waits briefly if there is none."""
        if (unsettled := self._read(webhook, "0")) is None and self._read(webhook, ">", _BLOCK_MS):
            # Read again, in case an API that has just lost the lease took an earlier event meanwhile.
            return self._read(webhook, "0")
        return unsettled

    @reaching_redis()
    def record(self, webhook: str, pending: PendingEvent, result: Result, cause: str = "") -> None:
        """Any result but `failed` settles the event."""
        with self._redis.pipeline() as pipe:
            if result == "set_aside":
                entry = {"data": pending.data, "cause": cause}
                pipe.xadd(keys.set_aside(webhook), entry, maxlen=self._retention.alert_events)
            if result != "failed":
                pipe.xack(keys.ALERTS, keys.webhook_group(webhook), pending.position)
            pipe.hincrby(keys.COUNTS, count_name(webhook, result))
            pipe.execute()

    @reaching_redis()
    def refused(self, webhook: str, limit: int) -> list[RefusedEvent]:
        """The events that are set aside, oldest first."""
        return self._refused_between(webhook, "-", "+", limit)

    @reaching_redis()
    def refused_at(self, webhook: str, position: str) -> RefusedEvent:
        if not (found := self._refused_between(webhook, position, position, 1)):
            raise NotFoundError("this webhook has no event set aside under this id")
        return found[0]

    @reaching_redis()
    def count_refused(self, webhooks: Collection[str]) -> dict[str, int]:
        with self._redis.pipeline(transaction=False) as pipe:
            for webhook in webhooks:
                pipe.xlen(keys.set_aside(webhook))
            return dict(zip(webhooks, pipe.execute(), strict=True))

    @reaching_redis()
    def discard(self, webhook: str, refused: RefusedEvent, entry: AuditEntry | None = None) -> None:
        with self._redis.pipeline() as pipe:
            pipe.xdel(keys.set_aside(webhook), refused.position)
            if entry:
                audit.append(pipe, entry)
            pipe.execute()

    @reaching_redis()
    def delay_s(self, webhook: str) -> float:
        """How long the first event that is not settled has waited, or 0."""
        name = keys.webhook_group(webhook)
        groups = self._redis.xinfo_groups(keys.ALERTS) if self._redis.exists(keys.ALERTS) else []
        if (group := next((each for each in groups if each["name"] == name.encode()), None)) is None:
            return 0
        if (position := self._redis.xpending(keys.ALERTS, name)["min"]) is None:
            unread = self._redis.xrange(keys.ALERTS, b"(" + group["last-delivered-id"], count=1)
            if not unread:
                return 0
            position = unread[0][0]
        seconds, microseconds = self._redis.time()
        return max(0, (int(seconds) * 1000 + int(microseconds) // 1000 - _ms(position)) / 1000)

    def _refused_between(self, webhook: str, first: str, last: str, limit: int) -> list[RefusedEvent]:
        return [
            RefusedEvent(position.decode(), fields[b"data"], fields[b"cause"].decode())
            for position, fields in self._redis.xrange(keys.set_aside(webhook), first, last, limit)
        ]

    def _read(self, webhook: str, start: str, block_ms: int | None = None) -> PendingEvent | None:
        group = keys.webhook_group(webhook)
        for _, entries in self._redis.xreadgroup(group, _CONSUMER, {keys.ALERTS: start}, 1, block_ms):
            for position, fields in entries:
                return PendingEvent(position, (fields or {}).get(b"data", b""))
        return None


def count_name(webhook: str, result: Result) -> str:
    return f"webhook:{webhook}:{result}"


def _time(position: bytes) -> datetime:
    return datetime.fromtimestamp(_ms(position) / 1000, UTC)


def _ms(position: bytes) -> int:
    return int(position.partition(b"-")[0])
