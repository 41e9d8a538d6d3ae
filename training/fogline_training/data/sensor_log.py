"""A visibility sensor's log, as metres by time."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from fogline_models.media.tables import Row, TableError, column_key, read_table
from fogline_training.data.distances import SPELLINGS, Units, metres_in
from fogline_training.data.times import TimeColumn
from fogline_training.errors import TrainingError

_QUANTITIES = ("visibility", "vis", "mor", "vsby")
_VISIBILITY_COLUMNS: dict[str, Units | None] = {
    f"{quantity}_{spelling}": units
    for quantity in _QUANTITIES
    for units, spellings in SPELLINGS.items()
    for spelling in spellings
} | dict.fromkeys(_QUANTITIES)
_TIME_NAMES = ("time", "timestamp", "datetime", "valid", "date")
_ZONE_SUFFIXES = ("_utc", "", "_local")
_SENSOR_COLUMNS = ("station", "station_id", "site", "site_id", "sensor", "sensor_id")
_TIME_COLUMNS = tuple(f"{name}{suffix}" for name in _TIME_NAMES for suffix in _ZONE_SUFFIXES)

Measurement = tuple[datetime, float | None]


@dataclass
class SensorLog:
    by_camera: dict[str | None, list[Measurement]] = field(default_factory=lambda: defaultdict(list))
    faults: list[str] = field(default_factory=list)
    in_utc: bool = False  # Its header says so.


def read_sensor_log(path: Path, units: Units | None, day_first: bool | None) -> SensorLog:
    rows = read_table(path, [_TIME_COLUMNS, tuple(_VISIBILITY_COLUMNS)])
    present = {key for row in rows for key in row.cells}
    columns = [name for name in _VISIBILITY_COLUMNS if column_key(name) in present]
    time_columns = [name for name in _TIME_COLUMNS if column_key(name) in present]
    if not columns or not time_columns:
        raise TrainingError(f"{path} has no measurements")
    _require_one_sensor_a_camera(path, rows)
    units = _units(path, columns[0], units)
    stamps = [_stamp(row, time_columns[0]) for row in rows]
    times = TimeColumn(stamps, str(path), day_first)
    log = SensorLog(in_utc=time_columns[0].endswith("_utc"))
    for row, stamp in zip(rows, stamps, strict=True):
        metres = None
        try:
            if (metres := metres_in(row, columns[0], units)) is None:
                raise row.error(f"{columns[0]} is blank")
        except TableError as error:
            log.faults.append(str(error))
        try:
            # A failed measurement keeps its place, or a frame taken then would borrow a clearer one.
            log.by_camera[row.text("camera")].append((times.read(stamp), metres and round(metres)))
        except (TableError, ValueError) as error:
            log.faults += [f"{row.where}: {error}"] if metres else []
    if not any(metres for each in log.by_camera.values() for _, metres in each):
        raise TrainingError("\n  ".join([f"{path} has no measurements that can be read", *log.faults[:5]]))
    return log


def _require_one_sensor_a_camera(path: Path, rows: list[Row]) -> None:
    for column in map(column_key, _SENSOR_COLUMNS):
        pairs = {(row.cells.get("camera"), row.cells[column]) for row in rows if row.cells.get(column)}
        if len(pairs) > len({camera for camera, _ in pairs}):
            raise TrainingError(f"{path} has more than one {column}; keep one, or add a camera column")


def _units(path: Path, column: str, given: Units | None) -> Units:
    stated = _VISIBILITY_COLUMNS[column]
    if stated and given and stated != given:
        raise TrainingError(f"{path}: the header says {stated}, but --units says {given}")
    if not (units := stated or given):
        raise TrainingError(f"{path}: the column {column} has no unit; give --units m, km, miles or feet")
    return units


def _stamp(row: Row, column: str) -> str:
    """The date may have a column of its own."""
    time = row.cells.get(column_key(column), "").strip()
    dates = (row.cells.get(column_key(f"date{suffix}"), "").strip() for suffix in _ZONE_SUFFIXES)
    date = next(filter(None, dates), "")
    return f"{date} {time}" if date and re.match(r"\d\d?:", time) else time
