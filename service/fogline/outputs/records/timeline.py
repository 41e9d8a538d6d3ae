"""What the cameras saw, what was advised and who acted, as rows of one shape."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Literal, NamedTuple

from fogline.alerts.condition import bare_figure_m
from fogline.alerts.events import Acknowledgement
from fogline.alerts.reports import StoredPicture
from fogline.archive.events import ArchivedEvent, Gap
from fogline.archive.spans import Kind, Span
from fogline.runtime.clock import from_ms
from fogline.store.audit import AuditEntry
from fogline_models.reading import CEILING_M, FOG_M


class Row(NamedTuple):
    time: datetime
    until: datetime | None
    camera: str | None
    type: Literal[Kind, "alert", "action", "picture", "gap"]
    text: str
    least_m: int | None = None
    typical_m: int | None = None
    sees_to_m: int | None = None
    readings: int | None = None
    severity: str | None = None
    advice: str | None = None
    who: str | None = None
    alert: str | None = None
    sequence: int | None = None
    model: str | None = None
    picture: str | None = None


def in_words(visibility_m: int, sees_to_m: int | None = None) -> str:
    if bare_figure_m(visibility_m, sees_to_m) is None:
        return f"at least {sees_to_m:,} m (a short view)"
    return f"{visibility_m:,} m" + (" or more" if visibility_m >= CEILING_M else "")


def span_row(camera: str, span: Span) -> Row:
    if span.least_m is None:
        words = {"unrecorded": "No record", "paused": "Not watched"}.get(span.kind, f"Blind: {span.state}")
        text = f"{words} ({span.detail})" if span.detail else words
    else:
        least, typical = (in_words(each or 0, span.sees_to_m) for each in (span.least_m, span.typical_m))
        text = f"Saw {least}" if least == typical else f"Saw {least} at the worst, typically {typical}"
    figures = (bare_figure_m(each, span.sees_to_m) for each in (span.least_m, span.typical_m))
    row = Row(from_ms(span.start_ms), from_ms(span.end_ms), camera, span.kind, text, *figures)  # type: ignore[arg-type]
    return row._replace(sees_to_m=span.sees_to_m, readings=span.readings, model=span.model)


def event_rows(events: Iterable[tuple[ArchivedEvent, datetime | None]]) -> Iterator[Row]:
    """An event repeats earlier acknowledgements, so each is told only by the first that has it."""
    told: set[tuple[str, Acknowledgement | None]] = set()
    for event, ends_at in events:
        word = event.notes[-1] if event.notes else event.acknowledged
        yield _event_row(event, ends_at, None if (event.id, word) in told else word)
        told.add((event.id, word))


def _event_row(event: ArchivedEvent, ends_at: datetime | None, word: Acknowledgement | None) -> Row:
    parts = [f"Alert {'acknowledged' if word and event.kind == 'changed' else event.kind}"]
    parts += [] if event.kind == "cleared" else [f"under {event.below_m:,} m"]
    # An act or a loss of sight repeats the figure of the event before, which may be hours old.
    is_from_reading = event.kind == "raised" or (event.confirmed and not word)
    # An event does not say whether its view was short, so only fog is sure to be more than a lower bound.
    parts += [f"seen at {event.visibility_m} m"] if is_from_reading and event.visibility_m < FOG_M else []
    parts += [] if event.confirmed else ["unconfirmed"]
    parts += filter(None, [event.reason, f"note: {word.note}" if word and word.note else None])
    parts += ["a simulated camera"] if event.simulated else []
    is_over = event.kind == "cleared"
    return Row(
        *(event.time, None if is_over else ends_at, event.camera, "alert", "; ".join(parts)),
        severity=event.severity,
        advice=None if is_over else event.advice,
        who=word.signature if word else None,
        alert=event.id,
        sequence=event.sequence,
        model=event.model,
    )


def action_row(entry: AuditEntry) -> Row:
    details = (f"{name}: {_describe(value)}" for name, value in entry.details.items())
    text = "; ".join(filter(None, [entry.action, entry.why, *details]))
    who = f'{entry.who}, claiming to be "{entry.claimed}"' if entry.claimed else entry.who
    alert = entry.target if entry.action.startswith("alert.") else None
    return Row(entry.time, None, entry.camera, "action", text, who=who, alert=alert)


def _describe(value: object) -> str:
    if isinstance(value, dict) and value.keys() == {"from", "to"}:
        return f"{_describe(value['from'])} to {_describe(value['to'])}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def gap_row(gap: Gap) -> Row:
    return Row(gap.since, gap.until, None, "gap", f"{gap.what.capitalize()} may be missing: {gap.why}")


def picture_row(camera: str, time: datetime, picture: StoredPicture | None, name: str) -> Row:
    if picture is None:
        return Row(time, None, camera, "gap", "The picture store no longer has this picture")
    text, reading = "Picture", picture.reading
    if reading and reading.visibility_m:
        text = f"Picture: {in_words(reading.visibility_m, reading.sees_to_m)} from this frame alone"
    elif reading:
        text = f"Picture: unusable ({reading.reason})"
    return Row(time, None, camera, "picture", text, model=reading.model if reading else None, picture=name)


def join_alike(rows: list[Row]) -> Iterator[Row]:
    """One camera's spans, with each spell of no figure as one row."""
    last = None
    for row in rows:
        if (
            last
            and row.type not in ("clear", "short", "fog")
            and (last.until, last.text) == (row.time, row.text)
        ):
            last = last._replace(until=row.until, readings=(last.readings or 0) + (row.readings or 0))
            continue
        if last:
            yield last
        last = row
    if last:
        yield last
