"""Each camera's clear views and their pictures, for whichever worker has the camera next."""

from collections.abc import Collection
from datetime import timedelta

from pydantic import TypeAdapter

from fogline.store import keys
from fogline.store.connection import Redis, reaching_redis
from fogline.store.pictures import packed, unpacked
from fogline.watch.clear_view import ClearView
from fogline.watch.keepsakes import Keepsakes, StoredPicture

_KEPT_FOR = timedelta(days=90)  # Without one clear picture.
_VIEWS = TypeAdapter(tuple[ClearView, ...])


class Memories:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def add(self, pipe: Redis, camera: str, keepsakes: Keepsakes) -> None:
        for slot, picture in keepsakes.clear_pictures.items():
            pipe.hset(keys.clear_view(camera), mapping=packed(picture, f"{slot}:"))
        if keepsakes.views:
            pipe.set(keys.memory(camera), _VIEWS.dump_json(keepsakes.views), ex=_KEPT_FOR)
        if keepsakes.views or keepsakes.clear_pictures:
            pipe.expire(keys.clear_view(camera), _KEPT_FOR)

    @reaching_redis()
    def views(self, cameras: Collection[str]) -> dict[str, tuple[ClearView, ...]]:
        stored = self._redis.mget([keys.memory(camera) for camera in cameras]) if cameras else []
        return {
            camera: _VIEWS.validate_json(data or "[]") for camera, data in zip(cameras, stored, strict=True)
        }

    @reaching_redis()
    def clear_picture(self, camera: str, slot: int) -> StoredPicture | None:
        return unpacked(self._redis, keys.clear_view(camera), f"{slot}:")
