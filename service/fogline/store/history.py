"""What has happened: the two streams, each camera's history, and the pictures."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from pydantic import ValidationError

from fogline.alerts.events import AlertEvent
from fogline.alerts.place import Place, PlacedEvent
from fogline.alerts.reports import Attachments, StoredPicture
from fogline.config.settings import Retention
from fogline.store import keys
from fogline.store.connection import Redis, reaching_redis
from fogline.store.pictures import packed, unpacked
from fogline.store.views import ViewStore
from fogline_models.reading import Reading

STREAMS = {"alert": keys.ALERTS, "reading": keys.READINGS}
_PAGE = 1000
# From this age on, one point is kept for each period of this length.
_PERIODS_S = ((2 * 86_400, 3600), (3600, 300))


class Point(NamedTuple):
    """A reading as a camera's history keeps it."""

    time_ms: int
    visibility_m: int | None
    sees_to_m: int | None
    reason: str | None


class Entry(NamedTuple):
    stream: str
    position: str
    data: str


class HistoryStore:
    def __init__(self, redis: Redis, retention: Retention) -> None:
        self._redis = redis
        self.retention = retention
        self.views = ViewStore(redis)

    def add_reading(self, pipe: Redis, reading: Reading) -> None:
        assert reading.camera is not None
        assert reading.time is not None
        pipe.xadd(keys.READINGS, {"data": reading.model_dump_json()}, maxlen=self.retention.readings)
        point = Point(_ms(reading.time), reading.visibility_m, reading.sees_to_m, reading.reason)
        pipe.zadd(keys.history(reading.camera), {_member(point): point.time_ms})
        pipe.expire(keys.history(reading.camera), timedelta(days=self.retention.history_days))

    def add_event(self, pipe: Redis, event: AlertEvent) -> None:
        """The camera is read outside the transaction, so one that this removes is still there."""
        stored = self._redis.hget(keys.CAMERAS, event.camera)
        place = Place.model_validate_json(stored) if stored else None
        simulated = bool(stored) and json.loads(stored).get("simulated", False)
        data = PlacedEvent.of(event, place, simulated).model_dump_json()
        pipe.xadd(keys.ALERTS, {"data": data}, maxlen=self.retention.alert_events)
        pipe.rpush(keys.alert_life(event.id), data)
        pipe.ltrim(keys.alert_life(event.id), -_PAGE, -1)
        if event.kind == "cleared":
            for key in (keys.alert_life(event.id), keys.alert_picture(event.id)):
                pipe.expire(key, timedelta(hours=self.retention.picture_hours))

    def add_alert_picture(self, pipe: Redis, alert_id: str, picture: StoredPicture) -> None:
        pipe.hset(keys.alert_picture(alert_id), mapping=packed(picture))

    def add_attachments(self, pipe: Redis, camera: str, attachments: Attachments) -> None:
        if attachments.picture:
            pipe.hset(keys.picture(camera), mapping=packed(attachments.picture))
            pipe.expire(keys.picture(camera), timedelta(hours=self.retention.picture_hours))
        self.views.add(pipe, camera, attachments)

    @reaching_redis()
    def picture(self, camera: str) -> StoredPicture | None:
        return unpacked(self._redis, keys.picture(camera))

    @reaching_redis()
    def alert_picture(self, alert_id: str) -> StoredPicture | None:
        return unpacked(self._redis, keys.alert_picture(alert_id))

    @reaching_redis()
    def points(self, camera: str, since: datetime | None = None, limit: int = -1) -> list[Point]:
        """The newest points, oldest first."""
        oldest = _ms(since) if since else "-inf"
        members = self._redis.zrevrangebyscore(keys.history(camera), "+inf", oldest, start=0, num=limit)
        return [Point(*json.loads(member)) for member in reversed(members)]

    @reaching_redis()
    def thin_history(self, camera: str, now: datetime) -> None:
        oldest = now - timedelta(days=self.retention.history_days)
        self._redis.zremrangebyscore(keys.history(camera), "-inf", _ms(oldest))
        if dropped := surplus(self.points(camera), now.timestamp()):
            self._redis.zrem(keys.history(camera), *map(_member, dropped))

    @reaching_redis()
    def latest_alerts(self, limit: int) -> list[AlertEvent]:
        """The last event of each alert, in force or not, newest first."""
        latest: dict[str, AlertEvent] = {}
        for event in map(AlertEvent.model_validate_json, self._events_newest_first()):
            latest.setdefault(event.id, event)
            if len(latest) == limit:
                break
        return list(latest.values())

    @reaching_redis()
    def alert_events(self, alert_id: str) -> list[PlacedEvent]:
        """One alert's events, oldest first. An old alert's are looked for in the stream."""
        texts = self._redis.lrange(keys.alert_life(alert_id), 0, -1)
        recent = [self.parse_event(text) for text in texts]
        if recent and (recent[0].kind == "raised" or len(recent) == _PAGE):
            return recent
        events: list[PlacedEvent] = []
        for event in map(self.parse_event, self._events_newest_first(holding=json.dumps(alert_id).encode())):
            if event.id == alert_id:
                events.append(event)
                if event.kind == "raised":
                    break
        return events[::-1] or recent

    @reaching_redis()
    def last_published(self, alerts: Sequence[AlertEvent]) -> list[PlacedEvent]:
        """The latest event of each of these alerts. One in force may have outlived its stored events."""
        with self._redis.pipeline(transaction=False) as pipe:
            for alert in alerts:
                pipe.lindex(keys.alert_life(alert.id), -1)
            stored = zip(pipe.execute(), alerts, strict=True)
        return [self.parse_event(text or alert.model_dump_json()) for text, alert in stored]

    @reaching_redis()
    def parse_event(self, text: bytes | str) -> PlacedEvent:
        """Raises a ValidationError for what is not an event."""
        with suppress(ValidationError):
            return PlacedEvent.model_validate_json(text)
        # 0.2.0 stored no place, and knew the demo's cameras by their ids. Its messages stay as they were.
        event = AlertEvent.model_validate_json(text)
        stored = self._redis.hget(keys.FIRST_PLACES, event.camera) or self._redis.hget(
            keys.CAMERAS, event.camera
        )
        place = Place.model_validate_json(stored) if stored else None
        return PlacedEvent.of(event, place, event.camera.startswith("simulated-"))

    @reaching_redis()
    def ends(self) -> dict[str, str]:
        """The position of the last entry of each stream."""
        last = {name: self._redis.xrevrange(key, count=1) for name, key in STREAMS.items()}
        return {name: entries[0][0].decode() if entries else "0-0" for name, entries in last.items()}

    @reaching_redis()
    def after(self, positions: Mapping[str, str]) -> list[Entry]:
        return [
            Entry(name, position.decode(), fields[b"data"].decode())
            for name, start in positions.items()
            for position, fields in self._redis.xrange(STREAMS[name], f"({start}", count=_PAGE)
        ]

    def _events_newest_first(self, holding: bytes = b"") -> Iterator[bytes]:
        end = b"+"
        while page := self._redis.xrevrange(keys.ALERTS, end, count=_PAGE):
            texts = (fields[b"data"] for _, fields in page)
            yield from (text for text in texts if holding in text)
            end = b"(" + page[-1][0]


def surplus(points: Iterable[Point], now_s: float) -> list[Point]:
    """The points to drop: all but the worst of each period."""
    periods: dict[tuple[int, int], list[Point]] = {}
    for point in points:
        age_s = now_s - point.time_ms / 1000
        if length_s := next((length_s for from_age_s, length_s in _PERIODS_S if age_s >= from_age_s), None):
            periods.setdefault((length_s, point.time_ms // 1000 // length_s), []).append(point)
    return [point for period in periods.values() for point in sorted(period, key=_worst_first)[1:]]


def _worst_first(point: Point) -> float:
    return math.inf if point.visibility_m is None else point.visibility_m


def _ms(time: datetime) -> int:
    return round(time.timestamp() * 1000)


def _member(point: Point) -> str:
    return json.dumps(point, separators=(",", ":"))
