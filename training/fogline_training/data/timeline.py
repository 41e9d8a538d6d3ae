"""An archive's pictures in order of time, with or without labels."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from fogline_models.media.tables import Row, TableError, read_table
from fogline_training.data.label import Span
from fogline_training.data.sources import (
    LABEL_COLUMNS,
    camera_in_row,
    listed_path,
    listing_of,
    span_in_row,
    time_in_row,
)
from fogline_training.data.times import TimeColumn
from fogline_training.errors import TrainingError


@dataclass(frozen=True)
class Moment:
    path: Path
    camera: str | None
    time: datetime
    span_m: Span | None = None


@dataclass
class Timeline:
    moments: list[Moment] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def read_timeline(data: Path) -> Timeline:
    """Times with no zone are taken as UTC, since only the gaps between them matter."""
    if (listing := listing_of(data)) is None:
        raise TrainingError(f"{data} has no labels.csv to give its pictures' times")
    rows = read_table(listing, ["file", "time"])
    times = TimeColumn((row.cells.get("time", "") for row in rows), str(listing))
    timeline, found = Timeline(), dict[tuple[datetime, str], Moment]()
    for row in rows:
        try:
            moment = _moment(listing, row, times)
            key = (moment.time, moment.camera or "")
            if found.setdefault(key, moment) is not moment:
                raise row.error("its camera has a picture with this time above, which is the one used")
            if any(row.text(column) for column in LABEL_COLUMNS):
                found[key] = replace(moment, span_m=span_in_row(row))
        except TableError as error:
            timeline.faults.append(str(error))
    if not found:
        raise TrainingError("\n  ".join([f"{listing} has no pictures with times", *timeline.faults[:5]]))
    if len({time.tzinfo is None for time, _ in found}) > 1:
        raise TrainingError(f"{listing}: some times have a zone and some do not, so their order is unknown")
    ordered = (found[key] for key in sorted(found))
    timeline.moments = [
        replace(each, time=each.time.replace(tzinfo=each.time.tzinfo or UTC)) for each in ordered
    ]
    return timeline


def _moment(listing: Path, row: Row, times: TimeColumn) -> Moment:
    if (time := time_in_row(row, times)) is None:
        raise row.error("time is blank")
    return Moment(listed_path(listing, row), camera_in_row(row), time)
