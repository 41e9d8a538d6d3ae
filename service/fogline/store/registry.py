"""The list of cameras."""

import uuid
from collections.abc import Callable, Mapping
from datetime import timedelta

from fogline.alerts.status import withdrawn
from fogline.cameras.camera import MAX_CAMERAS, Camera, Origin
from fogline.runtime.clock import utc_now
from fogline.runtime.errors import ConflictError, NotFoundError
from fogline.store import keys
from fogline.store.connection import Redis, reaching_redis
from fogline.store.statuses import StatusStore

Edits = Mapping[str, Camera | None]  # None removes the camera.

# Put in place of a lease, it fences out every worker, even one that has not heard of the change yet.
_WITHDRAWN = "withdrawn"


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
    def is_blank(self) -> bool:
        """True of a new Redis, and of one that has lost its data."""
        return not self._redis.exists(keys.CAMERAS_VERSION)

    def add(self, camera: Camera) -> None:
        def edits() -> Edits:
            if self._redis.hexists(keys.CAMERAS, camera.id):
                raise ConflictError("a camera with this id exists already")
            if self._redis.hlen(keys.CAMERAS) >= MAX_CAMERAS:
                raise ConflictError(f"the limit of {MAX_CAMERAS} cameras has been reached")
            return {camera.id: camera}

        self._edit(edits, None)

    def change(self, camera_id: str, changed: Callable[[Camera], Camera], reason: str | None) -> None:
        self._edit(lambda: {camera_id: changed(self.get(camera_id))}, reason)

    def remove(self, camera_id: str, reason: str | None) -> None:
        self._edit(lambda: {self.get(camera_id).id: None}, reason)

    def load(self, cameras: Mapping[str, Camera], replacing: set[Origin]) -> None:
        """Adds or updates these cameras, and removes every other camera from these origins."""

        def edits() -> Edits:
            stored = self.all()
            loaded = {key: _keeping_pause(camera, stored.get(key)) for key, camera in cameras.items()}
            gone = {
                key: None for key, old in stored.items() if old.origin in replacing and key not in cameras
            }
            return gone | {key: camera for key, camera in loaded.items() if camera != stored.get(key)}

        self._edit(edits, "by a change to the camera list")

    @reaching_redis()
    def _edit(self, decide: Callable[[], Edits], reason: str | None) -> None:
        def attempt(pipe: Redis) -> None:
            edits = decide()
            ending = {
                key: _ending(camera, reason)
                for key, camera in edits.items()
                if not (camera and camera.active)
            }
            starting = [keys.lease(key) for key in edits if key not in ending]
            holders = pipe.mget(starting) if starting else []
            self._statuses.amend_within(
                pipe, ending, lambda key, status: withdrawn(status, utc_now(), ending[key])
            )
            for lease, holder in zip(starting, holders, strict=True):
                if holder == _WITHDRAWN.encode():
                    pipe.delete(lease)
            for key, camera in edits.items():
                _write(pipe, key, camera)
            pipe.set(keys.CAMERAS_VERSION, uuid.uuid4().hex)

        self._redis.transaction(attempt, keys.CAMERAS_VERSION)


def _write(pipe: Redis, camera_id: str, camera: Camera | None) -> None:
    if camera is None:
        pipe.hdel(keys.CAMERAS, camera_id)
        pipe.delete(keys.picture(camera_id), keys.memory(camera_id), keys.clear_view(camera_id))
        pipe.set(keys.lease(camera_id), _WITHDRAWN, ex=timedelta(days=1))
        return
    pipe.hset(keys.CAMERAS, camera_id, camera.model_dump_json(exclude_defaults=True))
    if not camera.active:
        pipe.set(keys.lease(camera_id), _WITHDRAWN)


def _ending(camera: Camera | None, reason: str | None) -> str:
    what = f"camera {camera.why_inactive}" if camera else "camera removed"
    return f"{what}: {reason}" if reason else what


def _keeping_pause(camera: Camera, stored: Camera | None) -> Camera:
    """A pause made over REST outlasts a reload, unless the file has its own word on it."""
    if stored is None:
        return camera
    paused = camera.paused if "paused" in camera.model_fields_set else stored.paused
    return camera.model_copy(update={"paused": paused, "revision": stored.revision})
