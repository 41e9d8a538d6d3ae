"""The report on a period: fog hours by site and step, availability, and time to acknowledge."""

from collections.abc import Iterator
from datetime import datetime, tzinfo
from importlib.metadata import version

from fogline.alerts.policy import AlertPolicy
from fogline.archive import events, totals
from fogline.archive.archive import Archive
from fogline.archive.spans import HOUR_MS, KINDS
from fogline.archive.totals import CameraTotals
from fogline.outputs.formats.spreadsheet import table
from fogline.outputs.records.pages import render
from fogline_models.errors import FoglineError


def make_report(
    archive: Archive, since: datetime, until: datetime, zone: tzinfo, policy: AlertPolicy, now: datetime
) -> dict[str, bytes]:
    """Its files, by name."""
    if since >= (until := min(until, now)):
        raise FoglineError("since must be before until, and not in the future")
    archive.catch_up_if_possible(now)
    with archive.database.reading() as connection:
        cameras = totals.add_up(connection, since, until, policy)
        gaps = [gap for gap in events.gaps_during(connection, since, until) if gap.what == "events"]
    if not cameras:
        raise FoglineError("the archive has no camera in this period")
    limits = sorted({limit for each in cameras for limit in each.alert_ms}, reverse=True)
    rows = [dict(_cells(each, limits)) for each in cameras]
    values = {"since": since, "until": until, "zone": zone, "now": now, "version": version("fogline")}
    page = render("report.html", rows=rows, limits=limits, gaps=gaps, kinds=KINDS, **values)
    return {"report.csv": table([rows[0], *(row.values() for row in rows)]), "report.html": page}


def _cells(each: CameraTotals, limits: list[int]) -> Iterator[tuple[str, object]]:
    yield "camera", each.camera
    yield from each.site.model_dump(include={"name", "route", "km", "simulated"}).items()
    yield "alert_h", _hours(each.alert_ms.total())
    yield from ((f"alert_under_{limit}_m_h", _hours(each.alert_ms[limit])) for limit in limits)
    yield "alert_unconfirmed_h", _hours(each.unconfirmed_ms)
    yield from ((f"{kind}_h", _hours(each.time_ms[kind])) for kind in KINDS)
    whole_ms = each.time_ms.total()
    yield "counted_h", _hours(whole_ms)
    yield "availability_percent", round(100 * each.seen_ms / whole_ms, 2) if whole_ms else None
    yield from (("alerts", each.alerts), ("acknowledged", each.acknowledged))
    for name, wait_s in (("median", each.median_wait_s), ("longest", each.longest_wait_s)):
        yield f"{name}_acknowledge_s", None if wait_s is None else round(wait_s)


def _hours(time_ms: int) -> float:
    return round(time_ms / HOUR_MS, 3)
