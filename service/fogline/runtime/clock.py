"""The time that goes into readings and events."""

from datetime import UTC, datetime


def utc_now() -> datetime:
    """In whole milliseconds, so that a time survives being stored."""
    now = datetime.now(UTC)
    return now.replace(microsecond=now.microsecond // 1000 * 1000)
