"""The workers, and their leases on cameras."""

from collections.abc import Collection, Mapping

from pydantic import BaseModel

from fogline.store import keys
from fogline.store.connection import Redis, reaching_redis
from fogline.store.leases import Leases


class Member(BaseModel):
    id: str
    cameras: int
    buffered: int
    variants: dict[str, str]
    model: str | None = None
    expires_at_s: float = 0  # By Redis's clock, which every worker shares.


class Fleet:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._leases = Leases(redis)

    @reaching_redis()
    def announce(self, member: Member, lease_s: float, counts: Mapping[str, int]) -> None:
        member = member.model_copy(update={"expires_at_s": self._now_s() + lease_s})
        with self._redis.pipeline() as pipe:
            pipe.hset(keys.WORKERS, member.id, member.model_dump_json())
            for name, count in counts.items():
                pipe.hincrby(keys.COUNTS, name, count)
            pipe.execute()

    @reaching_redis()
    def members(self) -> tuple[list[Member], list[Member]]:
        """Those that are alive, and those that have fallen silent."""
        now_s = self._now_s()
        everyone = [Member.model_validate_json(text) for text in self._redis.hvals(keys.WORKERS)]
        return [m for m in everyone if m.expires_at_s > now_s], [
            m for m in everyone if m.expires_at_s <= now_s
        ]

    @reaching_redis()
    def forget(self, worker: str) -> None:
        self._redis.hdel(keys.WORKERS, worker)

    @reaching_redis()
    def counts(self) -> dict[str, int]:
        return {name.decode(): int(count) for name, count in self._redis.hgetall(keys.COUNTS).items()}

    @reaching_redis()
    def unleased(self, cameras: Collection[str]) -> list[str]:
        holders = self._redis.mget([keys.lease(camera) for camera in cameras]) if cameras else []
        return [camera for camera, holder in zip(cameras, holders, strict=True) if holder is None]

    @reaching_redis()
    def hold(self, worker: str, cameras: Collection[str], lease_s: float) -> set[str]:
        """Takes each lease that is free and renews each that is the worker's. Gives those it now holds."""
        held = self._leases.hold(map(keys.lease, cameras), worker, lease_s)
        return {camera for camera, is_held in zip(cameras, held, strict=True) if is_held}

    @reaching_redis()
    def release(self, worker: str, cameras: Collection[str]) -> None:
        self._leases.release(map(keys.lease, cameras), worker)

    def _now_s(self) -> float:
        seconds, microseconds = self._redis.time()
        return float(seconds + microseconds / 1e6)
