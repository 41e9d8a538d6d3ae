"""A stored picture as the fields of a hash."""

from datetime import datetime

from fogline.alerts.reports import StoredPicture
from fogline.store.connection import Redis
from fogline_models.reading import Reading

_FIELDS = ("jpeg", "time", "reading")


def packed(picture: StoredPicture, prefix: str = "") -> dict[str, bytes | str]:
    reading = picture.reading.model_dump_json() if picture.reading else ""
    values: list[bytes | str] = [picture.jpeg, picture.captured_at.isoformat(), reading]
    return {prefix + name: value for name, value in zip(_FIELDS, values, strict=True)}


def unpacked(redis: Redis, key: str, prefix: str = "") -> StoredPicture | None:
    jpeg, time, reading = redis.hmget(key, [prefix + name for name in _FIELDS])
    if not jpeg:
        return None
    return StoredPicture(
        jpeg, datetime.fromisoformat(time.decode()), Reading.model_validate_json(reading) if reading else None
    )
