"""What waits in Redis for the archive, apart from the cameras' tracks."""

import json
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple, Self

from pydantic import BaseModel

from fogline.alerts.events import AlertEvent
from fogline.alerts.place import Place
from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import StoredPicture
from fogline.cameras.camera import Camera
from fogline.store import keys
from fogline.store.connection import Redis, reaching_redis
from fogline.store.pictures import from_fields, packed

MOST_EVENT_PICTURES = 2000  # About 100 MB. More could fill Redis, and so stop alerts.


class Site(Place):
    """Where a camera stands. Nothing here is secret."""

    direction: str | None = None
    simulated: bool = False

    @classmethod
    def of(cls, camera: Camera | None) -> Self | None:
        return cls.model_validate(camera) if camera else None


class SiteChange(BaseModel):
    camera: str
    time: datetime
    site: Site | None  # None when the camera is removed.


class EventContext(BaseModel):
    """What was in force when an event was written. Both are unknown for an event from 0.2.0."""

    model: str | None = None
    limits: AlertPolicy | None = None


class EventPicture(NamedTuple):
    camera: str
    picture: StoredPicture
    alert: str | None  # The alert that this picture raised or worsened.


def add_site_change(pipe: Redis, change: SiteChange) -> None:
    pipe.xadd(keys.SITE_CHANGES, {"data": change.model_dump_json()})


def add_event_context(pipe: Redis, event: AlertEvent, model: str | None, rules: bytes | None) -> None:
    context = {"model": model, "limits": json.loads(rules)["alerts"] if rules else None}
    pipe.hset(keys.EVENT_CONTEXTS, _name(event), json.dumps(context))


def add_event_picture(pipe: Redis, each: EventPicture) -> None:
    fields = packed(each.picture) | {"camera": each.camera, "alert": each.alert or ""}
    pipe.xadd(keys.EVENT_PICTURES, fields, maxlen=MOST_EVENT_PICTURES, approximate=False)


class Handover:
    """The archive reads, commits, and only then has each thing forgotten. It passes over what it has."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    @reaching_redis()
    def site_changes(self, limit: int) -> dict[bytes, SiteChange]:
        entries = self._redis.xrange(keys.SITE_CHANGES, count=limit)
        return {position: SiteChange.model_validate_json(fields[b"data"]) for position, fields in entries}

    @reaching_redis()
    def forget_site_changes(self, positions: Collection[bytes]) -> None:
        self._redis.xdel(keys.SITE_CHANGES, *positions)

    @reaching_redis()
    def events_from(self, position: str, limit: int) -> list[tuple[str, bytes]]:
        """Including the one at this position, whose presence shows that none after it has been lost."""
        entries = self._redis.xrange(keys.ALERTS, position, count=limit)
        return [(found.decode(), fields.get(b"data", b"")) for found, fields in entries]

    @reaching_redis()
    def has_dropped_events(self) -> bool:
        stream = self._redis.xinfo_stream(keys.ALERTS) if self._redis.exists(keys.ALERTS) else {}
        return bool(stream.get("entries-added", 0) > stream.get("length", 0))

    @reaching_redis()
    def event_contexts(self, events: Sequence[AlertEvent]) -> list[EventContext]:
        texts = self._redis.hmget(keys.EVENT_CONTEXTS, list(map(_name, events))) if events else []
        return [EventContext.model_validate_json(text or "{}") for text in texts]

    @reaching_redis()
    def forget_event_contexts(self, events: Sequence[AlertEvent]) -> None:
        if events:
            self._redis.hdel(keys.EVENT_CONTEXTS, *map(_name, events))

    @reaching_redis()
    def event_pictures(self, limit: int) -> tuple[dict[bytes, EventPicture], bool]:
        """Also whether so many have waited that older ones have been pushed out."""
        with self._redis.pipeline() as pipe:
            entries, count = pipe.xrange(keys.EVENT_PICTURES, count=limit).xlen(keys.EVENT_PICTURES).execute()
        return {
            position: EventPicture(
                fields[b"camera"].decode(),
                from_fields(fields[b"jpeg"], fields[b"time"], fields[b"reading"]),
                fields[b"alert"].decode() or None,
            )
            for position, fields in entries
        }, count >= MOST_EVENT_PICTURES

    @reaching_redis()
    def forget_event_pictures(self, positions: Collection[bytes]) -> None:
        self._redis.xdel(keys.EVENT_PICTURES, *positions)

    def older_corrections(self) -> Iterator[tuple[bytes, bytes]]:
        """As 0.2.0 kept them: each one's JSON and picture. One is forgotten when the next is asked for."""
        with reaching_redis():
            for name, text in self._redis.hgetall(keys.CORRECTIONS).items():
                if jpeg := self._redis.get(picture := keys.correction_picture(name.decode())):
                    yield text, jpeg
                with self._redis.pipeline() as pipe:
                    pipe.hdel(keys.CORRECTIONS, name).delete(picture).execute()


def _name(event: AlertEvent) -> str:
    return f"{event.id}_{event.sequence}"
