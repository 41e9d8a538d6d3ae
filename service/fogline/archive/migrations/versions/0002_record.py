"""The record: sites, events, readings, pictures, holds and corrections."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_TIME = sa.BigInteger


def _key(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True)


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _index(table: str, *columns: str, unique: bool = False) -> None:
    op.create_index("_".join(["ix", table, *columns]), table, columns, unique=unique)


def upgrade() -> None:
    op.create_table("sites", _key("camera", sa.Text), _key("since", _TIME), sa.Column("site", sa.Text))
    op.create_table(
        "events",
        _key("number", sa.BigInteger().with_variant(sa.Integer, "sqlite")),
        *_required(sa.Text, "alert", "camera", "route"),
        *_required(sa.BigInteger, "sequence", "time", "raised_at"),
        sa.Column("ends_at", _TIME),
        sa.Column("acknowledged_at", _TIME),
        *_required(sa.Integer, "below_m"),
        *_required(sa.Boolean, "confirmed"),
        *_required(sa.Text, "data", "context"),
    )
    _index("events", "alert", "sequence", unique=True)
    _index("events", "camera", "time")
    _index("events", "ends_at")
    op.create_table(
        "progress", _key("stream", sa.Text), *_required(sa.Text, "position"), *_required(_TIME, "checked_at")
    )
    op.create_table(
        "gaps",
        _key("what", sa.Text),
        _key("since", _TIME),
        *_required(_TIME, "until"),
        *_required(sa.Text, "why"),
    )
    op.create_table(
        "tracks",
        _key("camera", sa.Text),
        *(sa.Column(name, sa.Text) for name in ("position", "mark")),
        *(sa.Column(name, _TIME) for name in ("written_to_ms", "checked_ms", "due_at")),
    )
    _index("tracks", "due_at")
    op.create_table(
        "hours",
        _key("camera", sa.Text),
        _key("hour", sa.Integer),
        *_required(sa.Integer, "clear_ms", "short_ms", "fog_ms", "blind_ms", "paused_ms", "unrecorded_ms"),
        *_required(sa.LargeBinary, "summaries"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "full_hours",
        _key("camera", sa.Text),
        _key("hour", sa.Integer),
        *_required(sa.Boolean, "near_fog"),
        *_required(sa.LargeBinary, "spans"),
    )
    _index("full_hours", "near_fog", "hour")
    op.create_table(
        "pictures",
        _key("camera", sa.Text),
        _key("time", _TIME),
        *_required(sa.Integer, "worth", "size"),
        *(sa.Column(name, sa.Text) for name in ("alert", "reading")),
        sa.Column("jpeg", sa.LargeBinary),
    )
    _index("pictures", "alert")
    _index("pictures", "worth", "time", "size", "camera")
    op.create_table(
        "holds",
        _key("camera", sa.Text),
        _key("id", sa.Text),
        *_required(_TIME, "since_ms", "until_ms"),
        *_required(sa.Text, "about"),
    )
    op.create_table(
        "corrections",
        _key("id", sa.Text),
        *_required(_TIME, "made_at"),
        *_required(sa.Text, "data"),
        *_required(sa.LargeBinary, "jpeg"),
    )
