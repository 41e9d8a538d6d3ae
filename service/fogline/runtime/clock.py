"""The time that goes into readings and events."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from fogline_models.errors import FoglineError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def utc_now() -> datetime:
    """In whole milliseconds, so that a time survives being stored."""
    now = datetime.now(UTC)
    return now.replace(microsecond=now.microsecond // 1000 * 1000)


def to_ms(time: datetime) -> int:
    return (time - _EPOCH) // _MILLISECOND


def from_ms(time_ms: int) -> datetime:
    return _EPOCH + time_ms * _MILLISECOND


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except KeyError, ValueError, OSError:
        raise FoglineError("the timezone must be a name such as Europe/Vienna or UTC") from None
