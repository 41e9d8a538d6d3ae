"""A visibility sensor's log, as metres by time."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta, tzinfo
from functools import partial
from pathlib import Path

from fogline_models.errors import TableError
from fogline_models.media.columns import Columns, column_words, mostly, recogniser
from fogline_models.media.sheets import read_bytes
from fogline_models.media.tables import Column, Row, Table, column_key, parse_table
from fogline_training.data import distances
from fogline_training.data.distances import ANY_UNIT, ISD, METAR, Units, units_in
from fogline_training.data.log_columns import CLOCK, CLUES, find_log_columns
from fogline_training.data.times import TimeColumn, zone_in_header
from fogline_training.errors import TrainingError

_SENSOR_COLUMNS = ("station", "station_id", "stations_id", "stid", "site", "site_id", "sensor", "sensor_id")
# A report after its time, on the same line or the next, as Ogimet and NOAA give them.
_METAR_LINE = re.compile(
    rb"^(20[\d/ :T-]{10,17}Z?)(?: +|\r?\n)((?:METAR |SPECI )?(?:COR )?(\w{4}) \d{6}Z.*)", re.MULTILINE
)
_BETWEEN_SENSORS = timedelta(minutes=15)
_FOG_M = 500
_BESIDE = timedelta(hours=1)

type Measurement = tuple[datetime, float | None]


@dataclass
class SensorLog:
    by_camera: dict[str | None, list[Measurement]] = field(default_factory=lambda: defaultdict(list))
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # How it was read.
    zone: tzinfo | None = None  # As its header says.
    in_standard_time: bool = False  # Its header says LST: local time, with no summer time.
    utc_by_format: bool = False  # Its header says nothing, but files of its kind are always in UTC.


def read_sensor_log(
    path: Path, units: Units | None, day_first: bool | None, given: Mapping[str, str] | None = None
) -> SensorLog:
    data, given = read_bytes(path), given or {}
    table = _metar_lines(str(path), data) or parse_table(str(path), data, recogniser(CLUES, given))
    unit_lines = list(itertools.takewhile(_has_no_figures, table.rows[:3]))
    del table.rows[: len(unit_lines)]
    if not table.rows:
        raise TrainingError(f"{path} has no header line with measurements under it")
    find_log_columns(columns := Columns(table, CLUES, given))

    def headers(field: str) -> list[str]:
        names = columns.found.get(field, [])
        return names + [line.cells.get(column_key(name), "") for name in names for line in unit_lines]

    read_metres = _metres_reader(columns, headers("visibility"), units)
    is_hhmm = any(len(cell) > 2 for name in columns.found.get("time", ()) for cell in table.cells(name))
    stamps = [f"{_stamp(columns, row, is_hhmm)} {_cell(columns, row, 'am_pm')}".strip() for row in table.rows]
    times = TimeColumn(stamps, str(path), day_first)
    zones = {cell for name in columns.found.get("zone", ()) for cell in table.cells(name)}
    if len(zones) > 1:
        raise TrainingError(f"{path} gives more than one zone; write each time with its offset")
    clock_header = " ".join([*headers("time"), *headers("date"), *headers("hour"), *zones])
    log = SensorLog(
        notes=[f"columns: {'; '.join(columns.described())}", *table.warnings],
        zone=zone_in_header(clock_header),
        in_standard_time=re.search(r"(?i)(?<![a-z])LST(?![a-z])", clock_header) is not None,
        utc_by_format=_is_utc_by_format(columns, stamps),
    )
    _read_rows(log, columns, stamps, times, read_metres)
    if not any(metres for each in log.by_camera.values() for _, metres in each):
        raise TrainingError("\n  ".join([f"{path} has no measurements that can be read", *log.faults[:5]]))
    return log


def _metar_lines(where: str, data: bytes) -> Table | None:
    if not _METAR_LINE.search(data[:4096]):
        return None
    names = ("time", "metar", "station")
    table = Table(where, [Column(name, name) for name in names])
    for number, found in enumerate(_METAR_LINE.finditer(data), 1):
        cells = (part.decode("ascii", "replace") for part in found.groups())
        table.rows.append(Row(f"{where}, report {number}", dict(zip(names, cells, strict=True)), table))
    return table


def _has_no_figures(row: Row) -> bool:
    """Loggers put units, and how each value was averaged, in lines under the header."""
    return not any(re.search(r"\d:\d\d|^[\W\d]*\d[\W\d]*$", cell) for cell in row.cells.values())


def _require_one_sensor_at_a_time(columns: Columns, times: list[datetime | None]) -> None:
    """One station may follow another, as when a sensor is replaced."""
    table, camera = columns.table, column_key(columns.find("camera") or "")
    for column in _SENSOR_COLUMNS:
        clocks = defaultdict(list)
        for row, time in zip(table.rows, times, strict=True) if table.cells(column) else ():
            if time and (sensor := row.cells.get(column_key(column), "").strip()):
                clocks[row.cells.get(camera, ""), sensor].append(time.replace(tzinfo=None))
        spans = sorted((owner, min(each), max(each)) for (owner, _), each in clocks.items())
        for (owner, _, end), (next_owner, start, _) in itertools.pairwise(spans):
            if owner == next_owner and start - end < _BETWEEN_SENSORS:
                raise TrainingError(
                    f"{table.where} has more than one {column} at a time; keep one, "
                    f"or give --column camera={column} if the frames' folders are named after them"
                )


def _metres_reader(
    columns: Columns, headers: list[str], given: Units | None
) -> Callable[[Row], float | None]:
    where = columns.table.where
    if column := None if columns.given.get("metar") else columns.find("visibility"):
        stated = _stated_units(columns, column, headers)
        if stated and given and stated != given:
            raise TrainingError(f"{where}: the header says {stated}, but --units says {given}")
        cells = columns.table.cells(column)
        units = stated or given or ("m" if _is_mor_in_metres(columns.table, column) else None)
        if units or mostly(distances.states_units)(cells):
            return partial(distances.metres_in, column=column, units=units, allow_zero=True)
    if (column and "visibility" in columns.given) or not (metar := columns.find("metar")):
        raise TrainingError(f"{where}: the column {column} has no unit; give --units m, km, miles or feet")
    columns.found.pop("visibility", None)
    return partial(distances.metres_in_metar, column=metar)


def _is_mor_in_metres(table: Table, column: str) -> bool:
    """Whole numbers up to 100 could be km, unless the columns have Vaisala's names, which go with metres."""
    cells = table.cells(column)
    is_vaisala = any(re.fullmatch(r"mor (\d+a|raw)", column_words(each.name)) for each in table.columns)
    is_unscaled_mor = re.fullmatch(r"mor( (\d+a|raw|avg))?", column_words(column))
    whole = [cell for cell in cells if cell.isdecimal() and cell.strip("9")]  # All nines is a code.
    is_settled = is_vaisala or any(int(cell[:6]) > 100 for cell in whole)
    return bool(is_unscaled_mor) and mostly(str.isdecimal)(cells) and is_settled


def _stated_units(columns: Columns, column: str, headers: list[str]) -> Units | None:
    if column_key(column) == "vvv":
        return "m"
    run_together = re.fullmatch(rf"(?:visibility|vis|mor|vsby)({ANY_UNIT})", column_key(column))
    texts = [run_together[1]] if run_together else []
    stated = {units_in(text) for text in texts + headers} - {None}
    if not stated and (unit_column := columns.find("units")):
        stated = {units_in(cell) for cell in set(columns.table.cells(unit_column))}
    if len(stated) > 1:
        raise TrainingError(f"{columns.table.where} gives more than one unit for {column}")
    return stated.pop() if stated else None


def _cell(columns: Columns, row: Row, field: str) -> str:
    return row.cells.get(column_key(columns.found[field][0]), "").strip() if field in columns.found else ""


def _stamp(columns: Columns, row: Row, is_hhmm: bool) -> str:
    """The date and the time of day may each have columns of their own."""
    cell = partial(_cell, columns, row)
    time = cell("time") if "time" in columns.found else f"{cell('hour')}:{cell('minute'):0>2}"
    if columns.found.keys().isdisjoint({"date", "year"}):
        return time
    if is_hhmm and re.fullmatch(r"\d{1,4}", time):
        time = f"{time[:-2]:0>2}:{time[-2:]:0>2}"  # 540 is 05:40.
    date = (
        cell("date") if "date" in columns.found else f"{cell('year')}-{cell('month'):0>2}-{cell('day'):0>2}"
    )
    if not CLOCK.match(time):
        return time
    return f"{re.sub(r'[ T]00:00(:00)?$', '', date)} {'0' * (time[1] == ':')}{time}"


def _is_utc_by_format(columns: Columns, stamps: list[str]) -> bool:
    """The German weather service's and NOAA's hourly files; and METAR, where a row's time is its report's."""
    first = columns.table.rows[0].cells
    if "messdatum" in first or any(ISD.fullmatch(cell.strip()) for cell in first.values()):
        return True
    reports = [found["clock"] for cell in first.values() if (found := METAR.search(cell))]
    clock = re.search(r"(\d\d):(\d\d)|(?<=^\d{8})\d{4}", stamps[0])
    return clock is not None and clock[0].replace(":", "") in reports


def _read_rows(
    log: SensorLog,
    columns: Columns,
    stamps: list[str],
    time_column: TimeColumn,
    read_metres: Callable[[Row], float | None],
) -> None:
    times: list[datetime | None] = []
    zeros = {}
    for row, stamp in zip(columns.table.rows, stamps, strict=True):
        metres = time = None
        try:
            if (metres := read_metres(row)) is None:
                raise row.error("the visibility is blank")
        except TableError as error:
            log.faults.append(str(error))
        try:
            # A failed measurement keeps its place, or a frame taken then would borrow a clearer one.
            time = time_column.read(stamp)
            log.by_camera[columns.text(row, "camera")].append((time, metres and round(metres)))
            if metres == 0:
                zeros[time] = row.where
        except (TableError, ValueError) as error:
            log.faults += [f"{row.where}: {error}"] if metres is not None else []
        times.append(time)
    _require_one_sensor_at_a_time(columns, times)
    _settle_zeros(log, zeros)


def _settle_zeros(log: SensorLog, places: dict[datetime, str]) -> None:
    """In fog, 0 is what a sensor logs under its lowest step. Amid clear air it is a failure."""
    for camera, measurements in log.by_camera.items() if places else ():
        known = [each for each in measurements if each[1] is not None]
        known.sort(key=lambda each: each[0].replace(tzinfo=None) - (each[0].utcoffset() or timedelta()))
        runs = [list(run) for _, run in itertools.groupby(known, key=lambda each: each[1] == 0)]
        dense: set[Measurement] = set()
        for before, run, after in zip([[], *runs], runs, [*runs[1:], []], strict=False):
            if run[0][1] == 0:
                starts, ends = _is_fog_beside(before[-1:], run[0]), _is_fog_beside(after[:1], run[-1])
                # With clear air at one end, the sensor may have been dead for any part of the run.
                is_all_fog = (starts or not before) and (ends or not after) and (starts or ends)
                dense.update(run if is_all_fog else run[:starts] + run[len(run) - ends :])
        lowest_m = distances.just_under(min((metres for _, metres in known if metres), default=1))
        log.by_camera[camera] = [
            (each[0], lowest_m if each in dense else each[1] or None) for each in measurements
        ]
        log.faults += [
            f"{places[each[0]]}: 0 with no fog beside it is no measurement"
            for each in known
            if each[1] == 0 and each not in dense
        ]


def _is_fog_beside(neighbours: list[Measurement], zero: Measurement) -> bool:
    clock = zero[0].replace(tzinfo=None)
    return any(
        (metres or 0) < _FOG_M and abs(at.replace(tzinfo=None) - clock) <= _BESIDE
        for at, metres in neighbours
    )
