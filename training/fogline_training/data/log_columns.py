"""What loggers and weather services call the columns of a visibility log."""

import re

from fogline_models.media.columns import ANY_NAME, Clue, Clues, Columns, mostly
from fogline_training.data.distances import ANY_UNIT, METAR
from fogline_training.data.times import looks_like_time, zone_in_header

CLOCK = re.compile(r"\d\d?:\d\d")
_QUANTITY = "(visibility|vis|mor|vsby)"
_TIME_WORD = ".*(time|date|datum|stamp|zeit|tijd|epoch|unix|时间).*"
_NOT_THE_VALUE = r"flag|\bq[cn]?\b|quality|code|unit|status|alarm|vert|indicator|count|\b(std|sd)\b"

_times = mostly(looks_like_time)
_stamps = mostly(lambda cell: looks_like_time(cell) and not CLOCK.match(cell))
# Without a name to go by, a bare number could as well be a counter or a distance.
_plain_stamps = mostly(
    lambda cell: re.fullmatch(r"\d[^:]{5,20}\d:\d\d.{0,20}|20\d\d[01]\d[0-3]\d{3,7}", cell)
)
_numbers = mostly(lambda cell: re.search(r"\d", cell))
_whole = mostly(str.isdecimal)

CLUES: Clues = {
    "camera": [Clue("camera")],
    "time": [
        *(
            Clue(name + zone, _times)
            for name in ("time", "timestamp", "datetime", "valid", "date")
            for zone in ("utc", "", "local")
        ),
        Clue(".*(utc|gmt).*", _stamps),
        Clue(_TIME_WORD, _stamps),
        Clue(ANY_NAME, _plain_stamps),
        Clue(ANY_NAME, mostly(CLOCK.match)),
        Clue("(time|hhmm|hrmn)(utc|local)?"),
    ],
    "date": [
        Clue("dateutc"),
        Clue("date"),
        Clue(".*(date|datum|yyyymmdd|日期).*", _numbers),
        Clue("day", mostly(lambda cell: len(cell) > 5)),
    ],
    "year": [Clue("year|yyyy|yr", _whole)],
    "month": [Clue("month|mo|mon", _whole)],
    "day": [Clue("day|dd|da|dy", _whole)],
    "hour": [Clue("(hour|hh|hr)(utc|local)?", _whole)],
    "minute": [Clue("minute|min|mn|mi", _whole)],
    "am_pm": [Clue("(ampm|meridiem|period)?", mostly(lambda cell: cell.upper() in ("AM", "PM")))],
    "zone": [Clue("timezone|tz", mostly(zone_in_header))],
    "visibility": [
        Clue(f"{_QUANTITY}(m|metres|meters)"),
        Clue(f"{_QUANTITY}({ANY_UNIT})"),
        Clue(f"{_QUANTITY}|vvv"),  # V_VV is the German weather service's.
        Clue(
            r".*(visib|vsby|sicht|zicht|\bsikt\b|能见度|optical range|\b(vis|mor)(\b|\d)).*",
            _numbers,
            _NOT_THE_VALUE,
        ),
    ],
    "units": [Clue(f"{_QUANTITY}?units?")],
    "metar": [Clue("metar|rawtext|rawob"), Clue(ANY_NAME, mostly(METAR.search))],
}


def find_log_columns(columns: Columns) -> None:
    """Requires `visibility` or `metar`, and `time` or `hour`, with a date if that has none."""
    columns.find("camera")
    has_value = columns.given.get("metar") or columns.find("visibility") or columns.find("metar")
    time = None if columns.given.get("hour") else columns.find("time")
    cells = columns.table.cells(time) if time else []
    has_time = bool(time or columns.find("hour"))
    has_date = bool(time and not cells) or bool(cells and _stamps(cells))
    if not has_date:
        has_date = bool(columns.find("date") or all(map(columns.find, ("year", "month", "day"))))
    if not time:
        columns.find("minute")
    columns.find("am_pm")
    columns.find("zone")
    columns.require({"time": has_time, "date": has_date or not has_time, "visibility": has_value})
