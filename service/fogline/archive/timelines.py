"""Each camera's spans: taken over from its track in Redis, kept by the hour, and read back."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import sqlalchemy as sa

from fogline.alerts.policy import AlertPolicy
from fogline.archive import spans
from fogline.archive.database import put
from fogline.archive.spans import HOUR_MS, Span
from fogline.archive.tables import full_hours, hours, tracks
from fogline.store.tracks import Mark, Position, Track, format_position, parse_position


@dataclass
class Tail:
    """Where the stored spans of a camera end. Its last mark holds on from there."""

    position: Position | None = None
    mark: Mark | None = None
    written_to_ms: int = 0
    checked_ms: int = 0  # No mark had followed by this time.

    @classmethod
    def of(cls, row: sa.Row[Any] | None) -> Self:
        if row is None or row.mark is None:
            return cls()
        position = parse_position(row.position) if row.position else None
        return cls(position, Mark(*json.loads(row.mark)), row.written_to_ms, row.checked_ms)

    def columns(self) -> dict[str, Any]:
        return {
            "position": self.position and format_position(self.position),
            "mark": self.mark and json.dumps(self.mark),
            "written_to_ms": self.written_to_ms,
            "checked_ms": self.checked_ms,
        }

    def advance(self, track: Track, now_ms: int, policy: AlertPolicy) -> list[Span]:
        """Takes in the marks that are new, and gives the spans that they close."""
        closed: list[Span] = []
        is_cut = self.position and not (track.entries and track.entries[0][0] <= self.position)
        marks = [mark for mark in track.older if self.mark is None or mark.time_ms > self.mark.time_ms]
        marks += [mark for at, mark in track.entries if self.position is None or at > self.position]
        if is_cut and self.mark and self.mark.state != "removed":
            marks.insert(0, Mark(min([self.checked_ms, *(mark.time_ms for mark in marks[:1])]), "unrecorded"))
        for mark in marks:
            start_ms = max(mark.time_ms, self.written_to_ms)
            spans.extend(closed, self.open_spans(start_ms, policy))
            self.mark, self.written_to_ms = mark, start_ms
        self.position = max(track.entries[-1][0], self.position or (0, 0)) if track.entries else None
        self.checked_ms = now_ms
        return closed

    def open_spans(self, end_ms: int, policy: AlertPolicy) -> Iterator[Span]:
        if self.mark:
            yield from spans.spans_of(self.mark, self.written_to_ms, max(end_ms, self.written_to_ms), policy)


def load_tails(connection: sa.Connection, cameras: Sequence[str]) -> dict[str, Tail]:
    rows = {
        row.camera: row for row in connection.execute(tracks.select().where(tracks.c.camera.in_(cameras)))
    }
    return {camera: Tail.of(rows.get(camera)) for camera in cameras}


def append(connection: sa.Connection, closed: Mapping[str, Iterable[Span]]) -> None:
    """Only a camera's first hour here can have been begun already."""
    full_rows, hour_rows = [], []
    for camera, more in closed.items():
        for index, (hour, added) in enumerate(spans.by_hour(more).items()):
            whole = [] if index else _begun(connection, camera, hour)
            spans.extend(whole, added)
            hour_rows.append(hour_row(camera, hour, whole))
            if any(span.readings for span in whole):
                full_rows.append(
                    {"camera": camera, "hour": hour, "near_fog": False, "spans": spans.pack(whole)}
                )
    put(connection, hours, hour_rows)
    put(connection, full_hours, full_rows)


def hour_row(camera: str, hour: int, whole: Sequence[Span]) -> dict[str, Any]:
    totals = spans.add_up(whole)
    row = {"camera": camera, "hour": hour, "summaries": spans.pack(spans.summarise(whole))}
    return row | {f"{kind}_ms": totals[kind] for kind in spans.KINDS}


def _begun(connection: sa.Connection, camera: str, hour: int) -> list[Span]:
    found = connection.execute(_IN_FULL, {"camera": camera, "first": hour, "last": hour}).first()
    return spans.unpack(found.blob) if found else []


def _hours_query(in_full: bool) -> sa.Select[Any, Any]:
    same = (hours.c.camera == full_hours.c.camera) & (hours.c.hour == full_hours.c.hour)
    blob = sa.func.coalesce(full_hours.c.spans, hours.c.summaries) if in_full else hours.c.summaries
    return (
        sa.select(hours.c.hour, blob.label("blob"))
        .select_from(hours.outerjoin(full_hours, same) if in_full else hours)
        .where(hours.c.camera == sa.bindparam("camera"))
        .where(hours.c.hour.between(sa.bindparam("first"), sa.bindparam("last")))
    )


_IN_FULL, _SUMMARISED = _hours_query(True), _hours_query(False)


def read(
    connection: sa.Connection,
    camera: str,
    since_ms: int,
    until_ms: int,
    in_full: bool,
    newest_first: bool = False,
) -> Iterator[list[Span]]:
    """The stored spans of each hour that touches this time. In full, where they are still kept so."""
    query = (_IN_FULL if in_full else _SUMMARISED).order_by(
        hours.c.hour.desc() if newest_first else hours.c.hour
    )
    bounds = {"camera": camera, "first": since_ms // HOUR_MS, "last": (until_ms - 1) // HOUR_MS}
    with connection.execute(query, bounds, execution_options={"yield_per": 100}) as rows:
        for row in rows:
            yield spans.unpack(row.blob)


def read_whole(
    connection: sa.Connection, camera: str, since_ms: int, until_ms: int, policy: AlertPolicy
) -> list[Span]:
    """All of this time, as fully as the archive has it. Where it has nothing, the span says so."""
    tail = load_tails(connection, [camera])[camera]
    stored = (span for hour in read(connection, camera, since_ms, until_ms, in_full=True) for span in hour)
    found: list[Span] = []
    for span in spans.clip([*stored, *tail.open_spans(tail.checked_ms, policy)], since_ms, until_ms):
        if (end_ms := found[-1].end_ms if found else since_ms) < span.start_ms:
            found.append(spans.unrecorded(end_ms, span.start_ms))
        found.append(span)
    end_ms = found[-1].end_ms if found else since_ms
    return [*found, spans.unrecorded(end_ms, until_ms)] if end_ms < until_ms else found
