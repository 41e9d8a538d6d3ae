"""What a backup takes from Redis, as plain values, since one server cannot load another's dumps."""

from collections.abc import Iterable, Iterator
from itertools import batched
from typing import NamedTuple

from fogline.store import keys
from fogline.store.connection import Redis, reaching_redis
from fogline.store.tracks import format_position, parse_position

_WORDS_AT_ONCE = 1000
# Leases, sessions and counts belong to the running service, and the archive has taken the tracks.
_COPIED = (
    *(keys.CAMERAS, keys.CAMERAS_VERSION, keys.MISSING_CAMERAS, keys.LEAVING_CAMERAS, keys.FIRST_PLACES),
    *(keys.FORMAT_KEY, keys.RULES, keys.ALERTS, keys.ALERTING, keys.EVENT_CONTEXTS, keys.EVENT_PICTURES),
    *(keys.SITE_CHANGES, keys.AUDIT, keys.AUDITED_SETTINGS),
)
_COPIED_FAMILIES = tuple(
    name("")
    for name in (
        *(keys.status, keys.memory, keys.clear_view, keys.freshness, keys.picture),
        *(keys.alert_life, keys.alert_picture, keys.set_aside),
    )
)
_COMMANDS = {b"SET", b"HSET", b"SADD", b"ZADD", b"RPUSH", b"XADD", b"XGROUP", b"PEXPIRE"}


class Write(NamedTuple):
    """A command that rebuilds a key, or part of one."""

    command: bytes
    key: bytes
    words: list[bytes]


class Copying:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    @reaching_redis()
    def is_empty(self) -> bool:
        return next(self._redis.scan_iter("fogline:*", 10_000), None) is None

    def read(self) -> Iterator[Write]:
        with reaching_redis():
            # The alerts stream comes last, so that it holds every event that any status has.
            found = {key for key in self._redis.scan_iter("fogline:*", 10_000) if _is_copied(key)}
            for key in sorted(found, key=lambda key: key == keys.ALERTS.encode()):
                yield from self._read(key)
                if (left_ms := self._redis.pttl(key)) > 0:
                    yield Write(b"PEXPIRE", key, [b"%d" % left_ms])

    @reaching_redis()
    def write(self, writes: Iterable[Write]) -> None:
        for batch in batched(writes, 100, strict=False):
            with self._redis.pipeline() as pipe:
                for command, key, words in batch:
                    if command in _COMMANDS and _is_copied(key):
                        pipe.execute_command(
                            command, *([b"CREATE"] if command == b"XGROUP" else []), key, *words
                        )
                pipe.execute()

    def _read(self, key: bytes) -> Iterator[Write]:
        redis = self._redis
        match redis.type(key):
            case b"string":
                command, words = b"SET", redis.mget([key])
            case b"hash":
                command, words = b"HSET", _flat(redis.hgetall(key).items())
            case b"set":
                command, words = b"SADD", list(redis.smembers(key))
            case b"zset":
                scored = redis.zrange(key, 0, -1, withscores=True, score_cast_func=bytes)
                command, words = b"ZADD", _flat((score, member) for member, score in scored)
            case b"list":
                command, words = b"RPUSH", redis.lrange(key, 0, -1)
            case b"stream":
                yield from self._read_stream(key)
                return
            case _:  # It has just expired.
                return
        for batch in batched(words, _WORDS_AT_ONCE, strict=False):
            if None not in batch:
                yield Write(command, key, list(batch))

    def _read_stream(self, key: bytes) -> Iterator[Write]:
        """Each webhook goes on from the first event that it has not settled."""
        places = {}
        for group in self._redis.xinfo_groups(key):
            places[group["name"]] = group["last-delivered-id"]
            if unsettled := self._redis.xpending(key, group["name"])["min"]:
                time_ms, number = parse_position(unsettled)
                before = (time_ms, number - 1) if number else (time_ms - 1, 2**64 - 1)
                places[group["name"]] = format_position(before).encode()
        start = b"-"
        while page := self._redis.xrange(key, start, count=100):
            yield from (Write(b"XADD", key, [position, *_flat(fields.items())]) for position, fields in page)
            start = b"(" + page[-1][0]
        for name, place in places.items():
            yield Write(b"XGROUP", key, [name, place, b"MKSTREAM"])


def _is_copied(key: bytes) -> bool:
    name = key.decode(errors="replace")
    return name in _COPIED or name.startswith(_COPIED_FAMILIES)


def _flat(pairs: Iterable[tuple[bytes, bytes]]) -> list[bytes]:
    return [word for pair in pairs for word in pair]
