"""A camera's past as spans that follow each other with no gap. No span mixes seen time with blind time."""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import Literal, NamedTuple, get_args

from fogline.alerts.policy import AlertPolicy
from fogline.alerts.status import EXPIRED
from fogline.store.tracks import Mark, PastState

HOUR_MS = 3_600_000
SUMMARY_MS = 300_000

# What a span counts as. `fog` is under the highest alert limit, and `short` is a view too short to tell.
Kind = Literal["clear", "short", "fog", "blind", "paused", "unrecorded"]
KINDS: tuple[Kind, ...] = get_args(Kind)


class Span(NamedTuple):
    start_ms: int
    end_ms: int
    kind: Kind
    state: PastState
    detail: str | None = None
    sees_to_m: int | None = None
    model: str | None = None
    least_m: int | None = None
    typical_m: int | None = None
    readings: int = 0  # With none, an earlier picture still stands, or there is no picture.
    captured_ms: int | None = None  # Of its first reading. A snapshot may be older than the span.


_CONDITION = slice(2, 7)  # The fields in which a summary's spans agree.


def unrecorded(start_ms: int, end_ms: int) -> Span:
    return Span(start_ms, end_ms, "unrecorded", "unrecorded")


def spans_of(mark: Mark, start_ms: int, end_ms: int, policy: AlertPolicy) -> Iterator[Span]:
    """What one mark says of this time. A reading always gets a span, even one of no length."""
    if mark.state == "removed":
        return
    expires_ms = end_ms if mark.lasts_ms is None else min(end_ms, max(start_ms, mark.time_ms + mark.lasts_ms))
    if expires_ms > start_ms or mark.is_new_picture:
        condition = _kind(mark, policy), mark.state, mark.detail, mark.sees_to_m, mark.model
        metres, captured_ms = mark.visibility_m, mark.time_ms if mark.is_new_picture else None
        yield Span(start_ms, expires_ms, *condition, metres, metres, int(mark.is_new_picture), captured_ms)
    if expires_ms < end_ms:  # 0.2.0 thinned its history, so there a silence says nothing about the camera.
        yield (
            Span(expires_ms, end_ms, "blind", "stale", EXPIRED)
            if mark.model
            else unrecorded(expires_ms, end_ms)
        )


def _kind(mark: Mark, policy: AlertPolicy) -> Kind:
    if mark.visibility_m is None:
        return mark.state if mark.state == "paused" or mark.state == "unrecorded" else "blind"
    highest_m = policy.steps[0].below_m
    if mark.visibility_m < highest_m:
        return "fog"
    return "short" if mark.sees_to_m and mark.sees_to_m < highest_m else "clear"


def extend(spans: list[Span], more: Iterable[Span]) -> None:
    """A span that only says the same again lengthens the one before it."""
    for span in more:
        last = spans[-1] if spans else None
        if last and not span.readings and last.end_ms == span.start_ms and last[2:9] == span[2:9]:
            spans[-1] = last._replace(end_ms=span.end_ms)
        else:
            spans.append(span)


def by_hour(spans: Iterable[Span]) -> dict[int, list[Span]]:
    found: dict[int, list[Span]] = {}
    for span in spans:
        while span.end_ms > (edge_ms := (span.start_ms // HOUR_MS + 1) * HOUR_MS):
            found.setdefault(span.start_ms // HOUR_MS, []).append(span._replace(end_ms=edge_ms))
            span = span._replace(start_ms=edge_ms, readings=0, captured_ms=None)
        found.setdefault(span.start_ms // HOUR_MS, []).append(span)
    return found


def clip(spans: Iterable[Span], since_ms: int, until_ms: int) -> Iterator[Span]:
    for span in spans:
        if since_ms <= span.start_ms < until_ms and span.end_ms <= until_ms:
            yield span
        elif span.start_ms < until_ms and span.end_ms > since_ms:
            yield span._replace(start_ms=max(span.start_ms, since_ms), end_ms=min(span.end_ms, until_ms))


def summarise(spans: Iterable[Span]) -> list[Span]:
    """One span for each run in one condition within five minutes, so every change keeps its exact time."""
    summaries: list[Span] = []
    for _, alike in groupby(spans, lambda span: (span.start_ms // SUMMARY_MS, span[_CONDITION])):
        run: list[Span] = []
        for span in alike:
            if run and run[-1].end_ms != span.start_ms:  # The camera was removed in between.
                summaries.append(_summary(run))
                run = []
            run.append(span)
        summaries.append(_summary(run))
    return summaries


def _summary(run: Sequence[Span]) -> Span:
    first, end_ms = run[0], run[-1].end_ms
    if len(run) == 1:
        return first
    least_m = typical_m = None
    if first.least_m is not None:
        least_m = min(span.least_m or 0 for span in run)
        left_ms = (end_ms - first.start_ms) / 2
        for typical_m, length_ms in sorted((span.typical_m, span.end_ms - span.start_ms) for span in run):  # noqa: B007
            if (left_ms := left_ms - length_ms) <= 0:
                break
    captured_ms = next((span.captured_ms for span in run if span.readings), None)
    readings = sum(span.readings for span in run)
    return first._replace(
        end_ms=end_ms, least_m=least_m, typical_m=typical_m, readings=readings, captured_ms=captured_ms
    )


def add_up(spans: Iterable[Span]) -> dict[Kind, int]:
    """Milliseconds of each kind."""
    totals = dict.fromkeys(KINDS, 0)
    for span in spans:
        totals[span.kind] += span.end_ms - span.start_ms
    return totals


def pack(spans: Sequence[Span]) -> bytes:
    """JSON by column, with each time as its difference from the one before, which compresses well."""
    starts, ends, *middle, captured = zip(*spans, strict=True)
    waits = [start - end for start, end in zip(starts, (0, *ends), strict=False)]
    lengths = [end - start for start, end in zip(starts, ends, strict=True)]
    ages = [None if time is None else start - time for start, time in zip(starts, captured, strict=True)]
    return zlib.compress(
        json.dumps([waits, lengths, *middle, ages], separators=(",", ":")).encode(), wbits=-15
    )


def unpack(blob: bytes) -> list[Span]:
    waits, lengths, *middle, ages = json.loads(zlib.decompress(blob, wbits=-15))
    ends = list(accumulate(wait + length for wait, length in zip(waits, lengths, strict=True)))
    starts = [end - length for end, length in zip(ends, lengths, strict=True)]
    captured = [None if age is None else start - age for start, age in zip(starts, ages, strict=True)]
    return list(map(Span._make, zip(starts, ends, *middle, captured, strict=True)))
