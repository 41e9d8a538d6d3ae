"""What proves whether each camera's picture is new, for whichever worker has the camera next."""

from collections.abc import Collection, Mapping

from fogline.store import keys
from fogline.store.connection import Redis, reaching_redis

_KEPT_FOR_S = 90 * 86_400  # After the camera was last read.
# KEYS holds each camera's lease, then its record. A worker that has lost a lease knows less than the next.
_SAVE = """
for index = 2, #KEYS, 2 do
    if redis.call('GET', KEYS[index - 1]) == ARGV[1] then
        redis.call('SET', KEYS[index], ARGV[2 + index / 2], 'EX', ARGV[2])
    end
end
"""


class FreshnessStore:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._save = redis.register_script(_SAVE)

    @reaching_redis()
    def save(self, worker: str, records: Mapping[str, bytes]) -> None:
        """Only for the cameras whose lease the worker holds."""
        if records:
            pairs = [key for camera in records for key in (keys.lease(camera), keys.freshness(camera))]
            self._save(pairs, [worker, _KEPT_FOR_S, *records.values()])

    @reaching_redis()
    def load(self, cameras: Collection[str]) -> dict[str, bytes | None]:
        stored = self._redis.mget([keys.freshness(camera) for camera in cameras]) if cameras else []
        return dict(zip(cameras, stored, strict=True))
