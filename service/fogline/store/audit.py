"""Audit entries, and the stream in which they wait for the archive.

An entry is written in the transaction of its change, so neither can exist without the other.
"""

import getpass
import json
import os
import uuid
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, Field

from fogline.alerts.events import Via
from fogline.cameras import address
from fogline.cameras.camera import SECRETS, Camera, CameraOptions
from fogline.runtime.clock import utc_now
from fogline.store import keys
from fogline.store.connection import Redis, reaching_redis

# With `form`, someone at the sign-in page gave a name and failed to prove it.
Channel = Literal[Via, "file", "command", "form"]

_SHOWN_FIELDS = {*CameraOptions.model_fields, "in_service", "origin"}
_HIDDEN_FIELDS = {*SECRETS, "url", "ca_file"}
_FILES = {"settings": "the settings file", "inventory": "the camera list", "inventory_url": "the camera list"}


class AuditEntry(BaseModel):
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    time: datetime = Field(default_factory=utc_now)
    who: str = Field(description="A signed-in person's name, or words for a key or a file.")
    via: Channel = Field(description="How `who` is known. A person's name comes with `password` or `proxy`.")
    claimed: str | None = Field(None, description="A name that was typed, and that nothing has checked.")
    address: str | None = Field(None, description="Where the request came from.")
    action: str
    camera: str | None = None
    target: str | None = Field(None, description="The alert, correction, hold, user or webhook.")
    why: str | None = None
    details: dict[str, Any] = {}


class Actor(NamedTuple):
    who: str
    via: Channel
    claimed: str | None = None
    address: str | None = None

    @classmethod
    def at_command_line(cls) -> Self:
        try:
            return cls(f"system user {getpass.getuser()}", "command")
        except OSError:  # A container may run as a number that has no name.
            return cls(f"system user {os.getuid()}", "command")

    def did(
        self,
        action: str,
        target: str | None = None,
        *,
        camera: str | None = None,
        why: str | None = None,
        details: Mapping[str, Any] | None = None,
    ) -> AuditEntry:
        return AuditEntry(
            **self._asdict(),
            action=action,
            target=target,
            camera=camera,
            why=why,
            details=dict(details or {}),
        )


THE_SETTINGS = Actor("the settings", "file")


def describe_camera_change(
    actor: Actor | None, before: Camera | None, after: Camera | None, why: str | None
) -> AuditEntry | None:
    """With no actor, the camera's file made the change. Of a secret it says only that it has changed."""
    old, new = (camera.model_dump(mode="json") if camera else {} for camera in (before, after))
    if (camera := after or before) is None or old == new:
        return None
    actor = actor or Actor(_FILES.get(camera.origin, "the camera list"), "file")
    if before is None or after is None:
        fields = camera.model_dump(mode="json", include=_SHOWN_FIELDS, exclude_defaults=True)
        details = fields | {"address": address.shown(camera.url)}
        return actor.did(
            "camera.add" if after else "camera.remove", camera=camera.id, why=why, details=details
        )
    changed = [name for name in new if old[name] != new[name]]
    details = {name: {"from": old[name], "to": new[name]} for name in changed if name in _SHOWN_FIELDS}
    details |= {name: "changed" for name in changed if name in _HIDDEN_FIELDS}
    if address.shown(before.url) != address.shown(after.url):
        details["address"] = {"from": address.shown(before.url), "to": address.shown(after.url)}
    verb = "edit" if before.active == after.active else "resume" if after.active else "pause"
    return actor.did(f"camera.{verb}", camera=camera.id, why=why, details=details)


def append(pipe: Redis, entry: AuditEntry) -> None:
    """Never trimmed: an entry leaves only once the archive has it."""
    pipe.xadd(keys.AUDIT, {"data": entry.model_dump_json()})


class AuditStream:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    @reaching_redis()
    def record(self, entry: AuditEntry) -> None:
        """For an act that changes nothing in Redis. Record it first, and act only if that succeeds."""
        append(self._redis, entry)

    @reaching_redis()
    def record_settings(self, values: Mapping[str, Any]) -> None:
        """Records each value that differs from the last one recorded under its name, by any API."""

        def attempt(pipe: Redis) -> None:
            stored = pipe.hmget(keys.AUDITED_SETTINGS, list(values))
            pipe.multi()
            for (name, value), text in zip(values.items(), stored, strict=True):
                if (earlier := json.loads(text or "null")) != value:
                    pipe.hset(keys.AUDITED_SETTINGS, name, json.dumps(value))
                    append(pipe, THE_SETTINGS.did(f"settings.{name}", details={"from": earlier, "to": value}))

        self._redis.transaction(attempt, keys.AUDITED_SETTINGS)

    @reaching_redis()
    def waiting(self, limit: int) -> dict[bytes, AuditEntry]:
        """Oldest first, by their positions in the stream."""
        entries = self._redis.xrange(keys.AUDIT, count=limit)
        return {position: AuditEntry.model_validate_json(fields[b"data"]) for position, fields in entries}

    @reaching_redis()
    def forget(self, positions: Collection[bytes]) -> None:
        self._redis.xdel(keys.AUDIT, *positions)
