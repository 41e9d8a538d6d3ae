"""The tables of the record. Users' text is stored as JSON, which can hold what PostgreSQL's text cannot."""

import sqlalchemy as sa

from fogline.archive.database import Serial, UtcTime, metadata


def _required[T](name: str, kind: type[sa.types.TypeEngine[T]]) -> sa.Column[T]:
    return sa.Column(name, kind, nullable=False)


# Where each camera stood from each time on. A null site is its removal.
sites = sa.Table(
    "sites",
    metadata,
    sa.Column("camera", sa.Text, primary_key=True),
    sa.Column("since", UtcTime, primary_key=True),
    sa.Column("site", sa.Text),
)

events = sa.Table(
    "events",
    metadata,
    sa.Column("number", Serial, primary_key=True),  # In the order of the alerts stream.
    _required("alert", sa.Text),
    _required("sequence", sa.BigInteger),
    _required("camera", sa.Text),
    _required("route", sa.Text),
    _required("time", UtcTime),
    sa.Column("ends_at", UtcTime),  # When it ceased to be in force.
    _required("raised_at", UtcTime),
    sa.Column("acknowledged_at", UtcTime),
    _required("below_m", sa.Integer),
    _required("confirmed", sa.Boolean),
    _required("data", sa.Text),  # As it was sent.
    _required("context", sa.Text),
    sa.Index(None, "alert", "sequence", unique=True),
    sa.Index(None, "camera", "time"),
    sa.Index(None, "ends_at"),
)

# How far the archive has followed the alerts stream. It has one row.
progress = sa.Table(
    "progress",
    metadata,
    sa.Column("stream", sa.Text, primary_key=True),
    _required("position", sa.Text),
    _required("checked_at", UtcTime),
)

gaps = sa.Table(
    "gaps",
    metadata,
    sa.Column("what", sa.Text, primary_key=True),
    sa.Column("since", UtcTime, primary_key=True),
    _required("until", UtcTime),
    _required("why", sa.Text),
)

# How far it has followed each camera's track, and the last mark, whose span is still open.
tracks = sa.Table(
    "tracks",
    metadata,
    sa.Column("camera", sa.Text, primary_key=True),
    sa.Column("position", sa.Text),
    sa.Column("mark", sa.Text),
    sa.Column("written_to_ms", sa.BigInteger),
    sa.Column("checked_ms", sa.BigInteger),
    sa.Column("due_at", UtcTime, index=True),
)

# A row for each camera and hour keeps a year of a thousand cameras to nine million rows.
hours = sa.Table(
    "hours",
    metadata,
    sa.Column("camera", sa.Text, primary_key=True),
    sa.Column("hour", sa.Integer, primary_key=True),  # Since 1970.
    *(
        _required(f"{kind}_ms", sa.Integer)
        for kind in ("clear", "short", "fog", "blind", "paused", "unrecorded")
    ),
    _required("summaries", sa.LargeBinary),
    sqlite_with_rowid=False,
)

full_hours = sa.Table(
    "full_hours",
    metadata,
    sa.Column("camera", sa.Text, primary_key=True),
    sa.Column("hour", sa.Integer, primary_key=True),
    sa.Column("near_fog", sa.Boolean, nullable=False),
    _required("spans", sa.LargeBinary),
    sa.Index(None, "near_fog", "hour"),
)

pictures = sa.Table(
    "pictures",
    metadata,
    sa.Column("camera", sa.Text, primary_key=True),
    sa.Column("time", UtcTime, primary_key=True),
    _required("worth", sa.Integer),
    _required("size", sa.Integer),
    sa.Column("alert", sa.Text, index=True),  # The alert that it raised or worsened.
    sa.Column("reading", sa.Text),
    sa.Column("jpeg", sa.LargeBinary),  # Null if it is in the bucket.
    sa.Index(None, "worth", "time", "size", "camera"),  # Expiry then need not touch the pictures' own pages.
)

holds = sa.Table(
    "holds",
    metadata,
    sa.Column("camera", sa.Text, primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    _required("since_ms", sa.BigInteger),
    _required("until_ms", sa.BigInteger),
    _required("about", sa.Text),
)

corrections = sa.Table(
    "corrections",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    _required("made_at", UtcTime),
    _required("data", sa.Text),
    _required("jpeg", sa.LargeBinary),
)
