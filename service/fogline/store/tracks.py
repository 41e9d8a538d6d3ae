"""Each camera's track: what it saw, or why it could not, from when the archive last took it over."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple, Self

from fogline.alerts.status import Change, State, Status, expiry
from fogline.cameras.camera import DEFAULT_INTERVAL_S
from fogline.runtime.clock import from_ms, to_ms
from fogline.store import keys
from fogline.store.connection import Redis, reaching_redis

_CLOCK_ERROR_MS = 60_000
# `unrecorded` is time of which the archive was told nothing.
PastState = Literal[State, "paused", "removed", "unrecorded"]
type Position = tuple[int, int]  # Of an entry in a stream.


class Mark(NamedTuple):
    """It holds from its time until the next mark, or until it expires."""

    time_ms: int
    state: PastState
    detail: str | None = None
    lasts_ms: int | None = None
    visibility_m: int | None = None
    sees_to_m: int | None = None
    model: str | None = None
    is_new_picture: bool = False

    @classmethod
    def of(cls, before: Status, change: Change) -> Self | None:
        after = change.status
        time = after.captured_at if change.reading else after.noticed_at
        if time is None or after is before:
            return None
        if after.troubled:
            is_known = before.troubled and (before.state, before.detail) == (after.state, after.detail)
            return None if is_known else cls(to_ms(time), after.state, after.detail)
        if not (after.reading and after.expires_at) or (
            after.reading is before.reading
            and (not before.troubled and after.expires_at == before.expires_at)
        ):
            return None
        seen = after.reading.visibility_m, after.reading.sees_to_m, after.reading.model
        lasts_ms = to_ms(after.expires_at) - to_ms(time)
        return cls(to_ms(time), after.state, after.detail, lasts_ms, *seen, bool(change.reading))


class Track(NamedTuple):
    entries: list[tuple[Position, Mark]]
    older: list[Mark]  # From the history that 0.2.0 kept. These name no model.


def add_mark(pipe: Redis, camera: str, mark: Mark, backlog: int) -> None:
    pipe.xadd(keys.track(camera), {"m": json.dumps(mark, separators=(",", ":"))}, maxlen=backlog)


def add_state(pipe: Redis, camera: str, time: datetime, state: PastState, detail: str | None = None) -> None:
    pipe.xadd(keys.track(camera), {"m": json.dumps(Mark(to_ms(time), state, detail))})


def parse_position(text: bytes | str) -> Position:
    time_ms, number = (text.decode() if isinstance(text, bytes) else text).split("-")
    return int(time_ms), int(number)


def format_position(position: Position) -> str:
    return f"{position[0]}-{position[1]}"


class Tracks:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    @reaching_redis()
    def read(self, cameras: Sequence[str]) -> dict[str, Track]:
        with self._redis.pipeline(transaction=False) as pipe:
            for camera in cameras:
                pipe.xrange(keys.track(camera)).zrange(keys.history(camera), 0, -1)
            replies = pipe.execute()
        return {
            camera: Track(list(map(_entry, entries)), list(map(_from_0_2_0, points)))
            for camera, entries, points in zip(cameras, replies[::2], replies[1::2], strict=True)
        }

    @reaching_redis()
    def forget(self, archived: Mapping[str, Track]) -> None:
        """Each track keeps its last entry. While that is there, nothing after it has been lost."""
        with self._redis.pipeline() as pipe:
            for camera, track in archived.items():
                if len(track.entries) > 1:
                    pipe.xtrim(
                        keys.track(camera), minid=format_position(track.entries[-1][0]), approximate=False
                    )
                if track.older:
                    pipe.zremrangebyscore(keys.history(camera), "-inf", track.older[-1].time_ms)
            pipe.execute()

    def cameras_with_older_history(self) -> Iterator[str]:
        with reaching_redis():
            for key in self._redis.scan_iter(keys.history("*"), 10_000):
                yield key.decode().removeprefix(keys.history(""))


def _entry(entry: tuple[bytes, dict[bytes, bytes]]) -> tuple[Position, Mark]:
    """A worker whose clock is ahead of Redis's must not put a mark after those that follow it."""
    position, mark = parse_position(entry[0]), Mark(*json.loads(entry[1][b"m"]))
    return position, mark._replace(time_ms=position[0]) if mark.time_ms > position[
        0
    ] + _CLOCK_ERROR_MS else mark


def _from_0_2_0(point: bytes) -> Mark:
    time_ms, visibility_m, sees_to_m, reason = json.loads(point)
    lasts_ms = to_ms(expiry(from_ms(0), DEFAULT_INTERVAL_S))
    state: PastState = "unusable" if visibility_m is None else "online"
    return Mark(time_ms, state, reason, lasts_ms, visibility_m, sees_to_m, None, True)
