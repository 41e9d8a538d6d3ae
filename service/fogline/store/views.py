"""Each camera's clear views and their pictures, for whichever worker has the camera next."""

from collections.abc import Collection
from datetime import timedelta

from fogline.alerts.reports import Attachments, StoredPicture
from fogline.store import keys
from fogline.store.connection import Redis, reaching_redis
from fogline.store.pictures import packed, unpacked

_KEPT_FOR = timedelta(days=90)  # Without one picture.


class ViewStore:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def add(self, pipe: Redis, camera: str, attachments: Attachments) -> None:
        for slot, picture in attachments.clear_pictures.items():
            pipe.hset(keys.clear_view(camera), mapping=packed(picture, f"{slot}:"))
        if attachments.views:
            pipe.set(keys.memory(camera), attachments.views, ex=_KEPT_FOR)
        if attachments.views or attachments.clear_pictures:
            pipe.expire(keys.clear_view(camera), _KEPT_FOR)

    @reaching_redis()
    def load(self, cameras: Collection[str]) -> dict[str, bytes | None]:
        stored = self._redis.mget([keys.memory(camera) for camera in cameras]) if cameras else []
        return dict(zip(cameras, stored, strict=True))

    @reaching_redis()
    def clear_picture(self, camera: str, slot: int) -> StoredPicture | None:
        return unpacked(self._redis, keys.clear_view(camera), f"{slot}:")
