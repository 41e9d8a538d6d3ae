"""What a period adds up to for each camera. The database does the adding, so memory does not grow with it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from statistics import median

import sqlalchemy as sa

from fogline.alerts.policy import AlertPolicy
from fogline.archive import sites, spans, timelines
from fogline.archive.spans import HOUR_MS
from fogline.archive.tables import events, hours, tracks
from fogline.runtime.clock import to_ms
from fogline.store.handover import Site


@dataclass
class CameraTotals:
    camera: str
    site: Site  # Its last in the period.
    listed_ms: int
    time_ms: Counter[spans.Kind] = field(default_factory=Counter)
    alert_ms: Counter[int] = field(default_factory=Counter)  # By the step's limit.
    unconfirmed_ms: int = 0
    alerts: int = 0  # Raised in the period.
    acknowledged: int = 0
    median_wait_s: float | None = None
    longest_wait_s: float | None = None

    @property
    def seen_ms(self) -> int:
        return self.time_ms["clear"] + self.time_ms["short"] + self.time_ms["fog"]


def add_up(
    connection: sa.Connection, since: datetime, until: datetime, policy: AlertPolicy
) -> list[CameraTotals]:
    """In order along each road. `until` must not be in the future."""
    found = {}
    for camera, changes in sites.read(connection).items():
        if stood := sites.during(changes, since, until):
            ends = [*(change.time for change in changes[1:]), until]
            listed = zip(changes, ends, strict=True)
            listed_ms = sum(
                max(0, to_ms(min(end, until)) - to_ms(max(each.time, since)))
                for each, end in listed
                if each.site
            )
            found[sites.along_the_road(camera, stood)] = CameraTotals(
                camera, sites.last_site(stood), listed_ms
            )
    totals = {each.camera: each for _, each in sorted(found.items())}
    for camera, kind, time_ms in _times(connection, list(totals), to_ms(since), to_ms(until), policy):
        if camera in totals:
            totals[camera].time_ms[kind] += time_ms
    for each in totals.values():  # Time of which the archive has no row, or no longer has one.
        each.time_ms["unrecorded"] += max(0, each.listed_ms - each.time_ms.total())
    _add_alerts(connection, totals, since, until)
    return [each for each in totals.values() if each.time_ms.total() or each.alert_ms]


def _times(
    connection: sa.Connection, cameras: list[str], since_ms: int, until_ms: int, policy: AlertPolicy
) -> Iterator[tuple[str, spans.Kind, int]]:
    first = -(-since_ms // HOUR_MS)
    last = max(first, until_ms // HOUR_MS)
    sums = [sa.func.sum(hours.c[f"{kind}_ms"]) for kind in spans.KINDS]
    whole = sa.select(hours.c.camera, *sums).where(hours.c.hour >= first, hours.c.hour < last)
    if connection.dialect.name == "sqlite":  # It then goes straight to each camera's first hour.
        whole = whole.where(hours.c.camera.in_(sa.select(tracks.c.camera)))
    for camera, *times_ms in connection.execute(whole.group_by(hours.c.camera)):
        yield from ((camera, *each) for each in zip(spans.KINDS, map(int, times_ms), strict=True))
    edges = [(since_ms, min(first * HOUR_MS, until_ms)), (last * HOUR_MS, until_ms)]
    tails = {row.camera: timelines.Tail.of(row) for row in connection.execute(tracks.select())}
    for camera in cameras:
        tail = tails.get(camera) or timelines.Tail()
        rest = list(spans.clip(tail.open_spans(tail.checked_ms, policy), since_ms, until_ms))
        for start_ms, end_ms in edges:
            for hour in (
                timelines.read(connection, camera, start_ms, end_ms, True) if start_ms < end_ms else ()
            ):
                rest += spans.clip(hour, start_ms, end_ms)
        yield from ((camera, *each) for each in spans.add_up(rest).items())


def _add_alerts(
    connection: sa.Connection, totals: dict[str, CameraTotals], since: datetime, until: datetime
) -> None:
    row, since_ms, until_ms = events.c, to_ms(since), to_ms(until)
    time, ends_at = (sa.type_coerce(column, sa.BigInteger) for column in (row.time, row.ends_at))
    length = sa.case((ends_at < until_ms, ends_at), else_=until_ms) - sa.case(
        (time > since_ms, time), else_=since_ms
    )
    step = row.camera, row.below_m, row.confirmed
    in_force = sa.select(*step, sa.func.sum(length)).where(length > 0).group_by(*step)
    for camera, below_m, is_confirmed, length_ms in connection.execute(in_force):
        if each := totals.get(camera):
            each.alert_ms[below_m] += int(length_ms)
            each.unconfirmed_ms += 0 if is_confirmed else int(length_ms)
    alerts = sa.select(row.camera, row.raised_at, sa.func.min(row.acknowledged_at))
    alerts = alerts.where(row.raised_at >= since, row.raised_at < until).group_by(
        row.camera, row.alert, row.raised_at
    )
    rows = connection.execute(alerts.order_by(row.camera).execution_options(yield_per=1000))
    for camera, raised in groupby(rows, lambda each: each.camera):
        waits_s = [at and max(0, (at - raised_at).total_seconds()) for _, raised_at, at in raised]
        if each := totals.get(camera):
            answered_s = [wait_s for wait_s in waits_s if wait_s is not None]
            each.alerts, each.acknowledged = len(waits_s), len(answered_s)
            if answered_s:
                each.median_wait_s, each.longest_wait_s = median(answered_s), max(answered_s)
