"""What has just happened: the two public streams, recent alerts' events, and the latest pictures."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from pydantic import ValidationError

from fogline.alerts.events import AlertEvent
from fogline.alerts.place import Place, PlacedEvent
from fogline.alerts.reports import Attachments, StoredPicture
from fogline.config.settings import Retention
from fogline.store import keys
from fogline.store.connection import Redis, reaching_redis
from fogline.store.handover import add_event_context
from fogline.store.pictures import packed, set_latest, unpacked
from fogline.store.views import ViewStore
from fogline_models.reading import Reading

STREAMS = {"alert": keys.ALERTS, "reading": keys.READINGS}
_PAGE = 1000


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
        pipe.xadd(keys.READINGS, {"data": reading.model_dump_json()}, maxlen=self.retention.readings)

    def add_event(self, pipe: Redis, event: AlertEvent, model: str | None = None) -> None:
        """The camera is read outside the transaction, so one that this removes is still there."""
        stored = self._redis.hget(keys.CAMERAS, event.camera)
        place = Place.model_validate_json(stored) if stored else None
        simulated = bool(stored) and json.loads(stored).get("simulated", False)
        data = PlacedEvent.of(event, place, simulated).model_dump_json()
        pipe.xadd(keys.ALERTS, {"data": data}, maxlen=self.retention.alert_events)
        add_event_context(pipe, event, model, self._redis.get(keys.RULES))
        pipe.rpush(keys.alert_life(event.id), data)
        pipe.ltrim(keys.alert_life(event.id), -_PAGE, -1)
        if event.kind == "cleared":
            for key in (keys.alert_life(event.id), keys.alert_picture(event.id)):
                pipe.expire(key, timedelta(hours=self.retention.picture_hours))

    def add_alert_picture(self, pipe: Redis, alert_id: str, picture: StoredPicture) -> None:
        pipe.hset(keys.alert_picture(alert_id), mapping=packed(picture))

    def add_attachments(self, pipe: Redis, camera: str, attachments: Attachments) -> None:
        if attachments.picture:
            kept_for = timedelta(hours=self.retention.picture_hours)
            set_latest(pipe, keys.picture(camera), attachments.picture, kept_for)
        self.views.add(pipe, camera, attachments)

    @reaching_redis()
    def picture(self, camera: str) -> StoredPicture | None:
        return unpacked(self._redis, keys.picture(camera))

    @reaching_redis()
    def alert_picture(self, alert_id: str) -> StoredPicture | None:
        return unpacked(self._redis, keys.alert_picture(alert_id))

    @reaching_redis()
    def alerts_with_pictures(self) -> list[str]:
        found = self._redis.scan_iter(keys.alert_picture("*"), 10_000)
        return [key.decode().removeprefix(keys.alert_picture("")) for key in found]

    @reaching_redis()
    def alert_events(self, alert_id: str, recent_only: bool = False) -> list[PlacedEvent]:
        """One alert's events, oldest first. An old alert's are looked for in the stream."""
        texts = self._redis.lrange(keys.alert_life(alert_id), 0, -1)
        recent = [self.parse_event(text) for text in texts]
        if recent_only or (recent and (recent[0].kind == "raised" or len(recent) == _PAGE)):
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
