"""The list of cameras, and the changes from the camera files that must wait."""

import json
import uuid
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import batched

from fogline.alerts.place import Place
from fogline.alerts.status import withdrawn
from fogline.cameras.camera import MAX_CAMERAS, Camera, Origin
from fogline.runtime.clock import utc_now
from fogline.runtime.errors import ConflictError, NotFoundError
from fogline.store import audit, keys
from fogline.store.audit import Actor, AuditEntry
from fogline.store.connection import Redis, reaching_redis
from fogline.store.handover import Site, SiteChange, add_site_change
from fogline.store.statuses import StatusStore
from fogline.store.tracks import add_state

# How a file takes a camera out of use: the fields that do so, or None to remove it.
type Withdrawal = dict[str, bool] | None

# Put in place of a lease, it fences out every worker, even one that has not heard of the change yet.
_WITHDRAWN = "withdrawn"
_BY_FILE = "by a change to the camera list"
_MOST_LOST, _MOST_LOST_SHARE = 20, 0.1  # That a file may drop without an admin's word.
_WITHDRAWALS_PER_TRANSACTION = 20  # A reading from any of them makes the transaction start again.


@dataclass
class _Edit:
    cameras: Mapping[str, Camera | None] = field(default_factory=dict)  # None removes the camera.
    missing: Collection[str] = ()  # These wait for an admin.
    leaving: Mapping[str, Withdrawal] = field(default_factory=dict)  # These wait for their alerts to end.
    settled: Collection[str] = ()  # These wait no longer for what they waited for.
    entry: AuditEntry | None = None  # For the audit trail, beside the one that each changed camera gets.


class Registry:
    def __init__(self, redis: Redis, statuses: StatusStore) -> None:
        self._redis = redis
        self._statuses = statuses
        self._cached: tuple[bytes | None, dict[str, Camera]] = (None, {})
        self._parsed: dict[bytes, Camera] = {}

    @reaching_redis()
    def all(self) -> Mapping[str, Camera]:
        """By id, in order. An unchanged camera is the same object as last time."""
        version = self._redis.get(keys.CAMERAS_VERSION)
        cached = self._cached
        if version != cached[0]:
            known = self._parsed
            texts = self._redis.hvals(keys.CAMERAS)
            parsed = self._parsed = {
                text: known.get(text) or Camera.model_validate_json(text) for text in texts
            }
            cameras = sorted(parsed.values(), key=lambda camera: camera.id)
            cached = self._cached = (version, {camera.id: camera for camera in cameras})
        return cached[1]

    @reaching_redis()
    def get(self, camera_id: str) -> Camera:
        if (text := self._redis.hget(keys.CAMERAS, camera_id)) is None:
            raise NotFoundError("there is no camera with this id")
        return Camera.model_validate_json(text)

    @reaching_redis()
    def missing(self) -> list[str]:
        """The cameras of a large loss. They are watched until their file has them again or it is accepted."""
        return sorted(camera.decode() for camera in self._redis.smembers(keys.MISSING_CAMERAS))

    @reaching_redis()
    def leaving(self) -> dict[str, Withdrawal]:
        """The cameras that a file has taken out of use. They are watched until their alerts end."""
        stored = sorted(self._redis.hgetall(keys.LEAVING_CAMERAS).items())
        return {camera.decode(): json.loads(withdrawal) for camera, withdrawal in stored}

    def add(self, camera: Camera, actor: Actor | None = None, reason: str | None = None) -> None:
        def decide(_: Redis) -> _Edit:
            if self._redis.hexists(keys.CAMERAS, camera.id):
                raise ConflictError("a camera with this id exists already")
            if self._redis.hlen(keys.CAMERAS) >= MAX_CAMERAS:
                raise ConflictError(f"the limit of {MAX_CAMERAS} cameras has been reached")
            return _Edit({camera.id: camera})

        self._edit(decide, reason, actor)

    def change(
        self,
        camera_id: str,
        changed: Callable[[Camera], Camera],
        reason: str | None,
        actor: Actor | None = None,
    ) -> None:
        """A person's change. If it pauses the camera, that ends its alert."""

        def decide(_: Redis) -> _Edit:
            camera = changed(self.get(camera_id))
            return _Edit({camera_id: camera}, settled=[camera_id] if camera.origin == "api" else [])

        self._edit(decide, reason, actor)

    @reaching_redis()
    def remove(self, camera_id: str, reason: str | None, actor: Actor | None = None) -> None:
        """A person's removal, which ends the camera's alert and forgets its clear views."""
        self._edit(lambda _: _Edit({self.get(camera_id).id: None}, settled=[camera_id]), reason, actor)
        self._redis.delete(keys.memory(camera_id), keys.clear_view(camera_id))

    def load(self, cameras: Mapping[str, Camera], replacing: set[Origin]) -> None:
        """Takes up the files' cameras. They are all that these origins have, so any other has been lost."""

        def decide(_: Redis) -> _Edit:
            return _plan_load(cameras, replacing, self.all(), self.missing(), self.leaving())

        self._edit(decide, _BY_FILE)
        self.finish_leaving()

    def accept_loss(self, count: int, actor: Actor | None = None, reason: str | None = None) -> None:
        """The count shows which loss is meant: the file may have changed again since the admin looked."""

        def decide(_: Redis) -> _Edit:
            if len(missing := self.missing()) != count:
                raise ConflictError(f"the number of missing cameras is {len(missing)}, not {count}")
            entry = actor and actor.did("camera_list.accept_loss", why=reason, details={"cameras": missing})
            return _Edit(leaving=dict.fromkeys(missing), settled=missing, entry=entry)

        self._edit(decide, None)
        self.finish_leaving()

    @reaching_redis()
    def mark_pauses(self, cameras: Collection[str], now: datetime) -> None:
        """For cameras whose tracks cannot have said that they are paused."""
        with self._redis.pipeline() as pipe:
            for camera in filter(None, map(self.all().get, cameras)):
                if not camera.active:
                    add_state(pipe, camera.id, now, "paused", camera.why_inactive)
            pipe.execute()

    def finish_leaving(self) -> None:
        """Withdraws each leaving camera that has no alert."""
        if leaving := self.leaving():
            quiet = leaving.keys() - self._statuses.alerting().keys()
            for batch in batched(quiet, _WITHDRAWALS_PER_TRANSACTION, strict=False):
                self._withdraw(batch)

    def _withdraw(self, camera_ids: Collection[str]) -> None:
        def decide(pipe: Redis) -> _Edit:
            pipe.watch(*map(keys.status, camera_ids))  # Fog may come at this very moment.
            withdrawals = pipe.hmget(keys.LEAVING_CAMERAS, camera_ids)
            stored = self.all()
            cameras: dict[str, Camera | None] = {}
            for key, text, status in zip(
                camera_ids, withdrawals, self._statuses.read(camera_ids), strict=True
            ):
                if text and not status.watch.alert:
                    fields = json.loads(text)
                    cameras[key] = stored[key].model_copy(update=fields) if fields and key in stored else None
            return _Edit(cameras, settled=cameras)

        self._edit(decide, _BY_FILE)

    @reaching_redis()
    def _edit(self, decide: Callable[[Redis], _Edit], reason: str | None, actor: Actor | None = None) -> None:
        """With no actor, it is a file's edit."""

        def attempt(pipe: Redis) -> None:
            edit = decide(pipe)
            ending = {
                key: _ending(camera, reason)
                for key, camera in edit.cameras.items()
                if not (camera and camera.active)
            }
            starting = [keys.lease(key) for key in edit.cameras if key not in ending]
            holders = pipe.mget(starting) if starting else []
            earlier = pipe.hmget(keys.CAMERAS, list(edit.cameras)) if edit.cameras else []
            self._statuses.amend_within(
                pipe, ending, lambda key, status: withdrawn(status, utc_now(), ending[key])
            )
            for lease, holder in zip(starting, holders, strict=True):
                if holder == _WITHDRAWN.encode():
                    pipe.delete(lease)
            for (key, camera), text in zip(edit.cameras.items(), earlier, strict=True):
                if text:
                    pipe.hsetnx(keys.FIRST_PLACES, key, Place.model_validate_json(text).model_dump_json())
                _write_camera(pipe, key, camera)
                before = Camera.model_validate_json(text) if text else None
                _tell_archive(pipe, key, before, camera, reason, utc_now())
                if entry := audit.describe_camera_change(actor, before, camera, reason):
                    audit.append(pipe, entry)
            if edit.entry:
                audit.append(pipe, edit.entry)
            _write_waiting(pipe, edit)
            pipe.set(keys.CAMERAS_VERSION, uuid.uuid4().hex)

        self._redis.transaction(attempt, keys.CAMERAS_VERSION)


def _plan_load(
    listed: Mapping[str, Camera],
    replacing: set[Origin],
    stored: Mapping[str, Camera],
    was_missing: Collection[str],
    was_leaving: Mapping[str, Withdrawal],
) -> _Edit:
    """It takes no camera out of use itself, so it can end no alert."""
    cameras = {key: _keeping_pause(camera, stored.get(key)) for key, camera in listed.items()}
    missing: list[str] = []
    leaving: dict[str, Withdrawal] = {}
    accepted = {key for key, withdrawal in was_leaving.items() if withdrawal is None} - listed.keys()
    for origin in replacing:
        had = [key for key, camera in stored.items() if camera.origin == origin and key not in accepted]
        lost = [key for key in had if key not in listed]
        if not _is_large_loss(len(lost), len(had)):
            leaving |= dict.fromkeys(lost)
            continue
        missing += lost
        last = next((key for key in reversed(cameras) if cameras[key].origin == origin), None)
        if last and last in stored:  # A file that was cut short may end in half a row.
            cameras[last] = stored[last]
    for key, camera in cameras.items():
        if not camera.active and key in stored and stored[key].active:
            leaving[key] = {"paused": camera.paused, "in_service": camera.in_service}
            cameras[key] = camera.model_copy(update={"paused": False, "in_service": True})
    settled = [
        key for key in (*was_missing, *was_leaving) if key in listed or key in leaving or key in missing
    ]
    changed = {key: camera for key, camera in cameras.items() if camera != stored.get(key)}
    return _Edit(changed, missing, leaving, settled)


def _is_large_loss(lost: int, had: int) -> bool:
    return lost > _MOST_LOST or lost > max(1, _MOST_LOST_SHARE * had) or 0 < lost == had


def _keeping_pause(camera: Camera, stored: Camera | None) -> Camera:
    """A pause made over REST outlasts a reload, unless the file has its own word on it."""
    if stored is None:
        return camera
    paused = camera.paused if "paused" in camera.model_fields_set else stored.paused
    return camera.model_copy(update={"paused": paused, "revision": stored.revision})


def _write_camera(pipe: Redis, camera_id: str, camera: Camera | None) -> None:
    if camera is None:  # What it has learnt stays, in case it returns, and expires by itself.
        pipe.hdel(keys.CAMERAS, camera_id)
        pipe.delete(keys.picture(camera_id))
        pipe.set(keys.lease(camera_id), _WITHDRAWN, ex=timedelta(days=1))
        return
    pipe.hset(keys.CAMERAS, camera_id, camera.model_dump_json(exclude_defaults=True))
    if not camera.active:
        pipe.set(keys.lease(camera_id), _WITHDRAWN)


def _tell_archive(
    pipe: Redis,
    camera_id: str,
    before: Camera | None,
    after: Camera | None,
    reason: str | None,
    now: datetime,
) -> None:
    if (site := Site.of(after)) != Site.of(before):
        add_site_change(pipe, SiteChange(camera=camera_id, time=now, site=site))
    if after is None:
        add_state(pipe, camera_id, now, "removed", reason)
    elif after.why_inactive != (before.why_inactive if before else None):
        why = ": ".join(filter(None, [after.why_inactive, reason]))
        add_state(pipe, camera_id, now, *(("connecting", None) if after.active else ("paused", why)))


def _write_waiting(pipe: Redis, edit: _Edit) -> None:
    if edit.settled:
        pipe.srem(keys.MISSING_CAMERAS, *edit.settled)
        pipe.hdel(keys.LEAVING_CAMERAS, *edit.settled)
    if edit.missing:
        pipe.sadd(keys.MISSING_CAMERAS, *edit.missing)
    if edit.leaving:
        pipe.hset(keys.LEAVING_CAMERAS, mapping={key: json.dumps(each) for key, each in edit.leaving.items()})


def _ending(camera: Camera | None, reason: str | None) -> str:
    what = f"camera {camera.why_inactive}" if camera else "camera removed"
    return f"{what}: {reason}" if reason else what
