"""A lease is a key that holds its holder's id, and runs out unless it is renewed."""

from collections.abc import Iterable

from fogline.store.connection import Redis

_HOLD = """
local held = {}
for index, key in ipairs(KEYS) do
    local holder = redis.call('GET', key)
    held[index] = 0
    if not holder or holder == ARGV[1] then
        redis.call('SET', key, ARGV[1], 'PX', ARGV[2])
        held[index] = 1
    end
end
return held
"""
_RELEASE = """
for _, key in ipairs(KEYS) do
    if redis.call('GET', key) == ARGV[1] then
        redis.call('DEL', key)
    end
end
"""


class Leases:
    """A worker holds thousands, so each call handles many in one step, which redis-py's Lock cannot."""

    def __init__(self, redis: Redis) -> None:
        self._hold = redis.register_script(_HOLD)
        self._release = redis.register_script(_RELEASE)

    def hold(self, leases: Iterable[str], holder: str, lease_s: float) -> list[bool]:
        """Takes each that is free and renews each that is the holder's. Says of each whether it is held."""
        keys = list(leases)
        return [bool(held) for held in self._hold(keys, [holder, round(lease_s * 1000)])] if keys else []

    def release(self, leases: Iterable[str], holder: str) -> None:
        if keys := list(leases):
            self._release(keys, [holder])
