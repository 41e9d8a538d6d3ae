"""A visibility sensor's log, as metres by time."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from fogline_models.tables import Row, TableError, column_key, read_table
from fogline_training.errors import TrainingError
from fogline_training.labels.distances import SPELLINGS, Units, metres_in
from fogline_training.labels.times import TimeColumn

_QUANTITIES = ("visibility", "vis", "mor", "vsby")
_VISIBILITY_COLUMNS: dict[str, Units | None] = {
    f"{quantity}_{spelling}": units
    for quantity in _QUANTITIES
    for units, spellings in SPELLINGS.items()
    for spelling in spellings
} | dict.fromkeys(_QUANTITIES)
_TIME_NAMES = ("time", "timestamp", "datetime", "valid", "date")
_TIME_COLUMNS = tuple(f"{name}{suffix}" for suffix in ("", "_utc", "_local") for name in _TIME_NAMES)

Measurement = tuple[datetime, float]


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
    units = _units(path, columns[0], units)
    stamps = [_stamp(row, time_columns[0]) for row in rows]
    times = TimeColumn(stamps, str(path), day_first)
    log = SensorLog(in_utc=time_columns[0].endswith("_utc"))
    for row, stamp in zip(rows, stamps, strict=True):
        try:
            if (metres := metres_in(row, columns[0], units)) is None:
                raise row.error(f"{columns[0]} is blank")
            log.by_camera[row.text("camera")].append((times.read(stamp), round(metres)))
        except TableError as error:
            log.faults.append(str(error))
        except ValueError as error:
            log.faults.append(f"{row.where}: {error}")
    if not any(log.by_camera.values()):
        raise TrainingError("\n  ".join([f"{path} has no measurements that can be read", *log.faults[:5]]))
    return log


def _units(path: Path, column: str, given: Units | None) -> Units:
    stated = _VISIBILITY_COLUMNS[column]
    if stated and given and stated != given:
        raise TrainingError(f"{path}: the header says {stated}, but --units says {given}")
    if not (units := stated or given):
        raise TrainingError(f"{path}: the column {column} has no unit; give --units m, km, miles or feet")
    return units


def _stamp(row: Row, column: str) -> str:
    """The date may have a column of its own."""
    time, date = (row.cells.get(column_key(name), "").strip() for name in (column, "date"))
    return f"{date} {time}" if date and re.match(r"\d\d?:", time) else time
