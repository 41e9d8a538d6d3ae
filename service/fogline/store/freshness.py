"""What proves whether each camera's picture is new, for whichever worker has the camera next."""

from collections.abc import Collection, Mapping
from datetime import timedelta

from fogline.store import keys
from fogline.store.connection import Redis, reaching_redis

_KEPT_FOR = timedelta(days=90)


class FreshnessStore:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    @reaching_redis()
    def save(self, records: Mapping[str, bytes]) -> None:
        with self._redis.pipeline() as pipe:
            for camera, record in records.items():
                pipe.set(keys.freshness(camera), record, ex=_KEPT_FOR)
            pipe.execute()

    @reaching_redis()
    def load(self, cameras: Collection[str]) -> dict[str, bytes | None]:
        stored = self._redis.mget([keys.freshness(camera) for camera in cameras]) if cameras else []
        return dict(zip(cameras, stored, strict=True))
