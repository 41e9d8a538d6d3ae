"""A stored picture as the fields of a hash."""

from datetime import datetime, timedelta

from fogline.alerts.reports import StoredPicture
from fogline.store.connection import Redis
from fogline_models.reading import Reading

_FIELDS = ("jpeg", "time", "reading")
_SAVED_EVERY_S = 300
# A write that is not replicated is also left out of the append-only file.
_SET_LATEST = """
local since_saved_s = ARGV[4] - (redis.call('HGET', KEYS[1], 'saved_s') or 0)
if since_saved_s >= 0 and since_saved_s < tonumber(ARGV[6]) then
    redis.set_repl(redis.REPL_NONE)
else
    redis.call('HSET', KEYS[1], 'saved_s', ARGV[4])
end
redis.call('HSET', KEYS[1], 'jpeg', ARGV[1], 'time', ARGV[2], 'reading', ARGV[3])
redis.call('EXPIRE', KEYS[1], ARGV[5])
"""


def packed(picture: StoredPicture, prefix: str = "") -> dict[str, bytes | str]:
    reading = picture.reading.model_dump_json() if picture.reading else ""
    values: list[bytes | str] = [picture.jpeg, picture.captured_at.isoformat(), reading]
    return {prefix + name: value for name, value in zip(_FIELDS, values, strict=True)}


def unpacked(redis: Redis, key: str, prefix: str = "") -> StoredPicture | None:
    jpeg, time, reading = redis.hmget(key, [prefix + name for name in _FIELDS])
    return from_fields(jpeg, time, reading) if jpeg else None


def from_fields(jpeg: bytes, time: bytes, reading: bytes | None) -> StoredPicture:
    return StoredPicture(
        jpeg, datetime.fromisoformat(time.decode()), Reading.model_validate_json(reading) if reading else None
    )


def set_latest(pipe: Redis, key: str, picture: StoredPicture, kept_for: timedelta) -> None:
    """Only one picture in five minutes reaches Redis's disk, and that one is back after a restart."""
    times = int(picture.captured_at.timestamp()), int(kept_for.total_seconds()), _SAVED_EVERY_S
    pipe.eval(_SET_LATEST, 1, key, *packed(picture).values(), *times)
