"""A lease is a redis-py Lock whose token is its holder's id. Its scripts are run here in pipelines."""

from collections.abc import Iterable

from redis.lock import Lock

from fogline.store.connection import Redis


class Leases:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._reacquire = redis.register_script(Lock.LUA_REACQUIRE_SCRIPT)
        self._release = redis.register_script(Lock.LUA_RELEASE_SCRIPT)

    def hold(self, leases: Iterable[str], holder: str, lease_s: float) -> list[bool]:
        """Takes each that is free and renews each that is the holder's. Says of each whether it is held."""
        lease_ms = round(lease_s * 1000)
        with self._redis.pipeline(transaction=False) as pipe:
            for key in leases:
                pipe.set(key, holder, nx=True, px=lease_ms)
                self._reacquire([key], [holder, lease_ms], client=pipe)
            return [bool(renewed) for renewed in pipe.execute()[1::2]]

    def release(self, leases: Iterable[str], holder: str) -> None:
        with self._redis.pipeline(transaction=False) as pipe:
            for key in leases:
                self._release([key], [holder], client=pipe)
            pipe.execute()
