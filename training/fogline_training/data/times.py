"""Times from a table's cells, and from a picture's name or EXIF."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path

from dateutil import parser
from PIL import ExifTags, Image

from fogline_models.media.pictures import FORMATS
from fogline_training.errors import TrainingError

_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d{1,2})([./-])(\d{1,2})\2(\d{4}|\d{2})(?!\d)")
_CLOCK = re.compile(r"\d:\d\d")
_STAMP = re.compile(
    r"(?<!\d)((?:19|20)\d\d)\D?(0\d|1[0-2])\D?([0-3]\d)\D{0,4}([0-2]\d)\D?([0-5]\d)"
    r"(?:\D?([0-5]\d)(?:\.?\d{3})?)?(?!\d)"
    r"(?P<zone>Z(?![a-zA-Z])|(?:\+|(?<=T\d{6})-|(?<=T\d\d\D\d\d\D\d\d)-)[01]\d:?(?:00|30|45)(?!\d))?"
)
_UNIX = re.compile(r"(?<!\d)(1\d{9})(?:\.?\d{3})?(?!\d)")
_HOURLY = re.compile(
    r"(20\d\d[01]\d[0-3]\d)([0-2]\d)(?::(\d\d))?"
)  # 2026120305, as weather services write it.
_ZONE = re.compile(r"(?i)(?<![a-z])(?:UTC|GMT|zulu|Z)(?![a-z]) ?(?:([+\u2212-]) ?(\d\d?)(?::?([0-5]\d))?)?")
_SPREADSHEET_DAYS = re.compile(r"[3-6]\d{4}([.,]\d+)?")
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")


class TimeColumn:
    """Reads a column's cells. Whether 03/04 is in March or April is settled by the column as a whole."""

    def __init__(self, cells: Iterable[str], where: str, day_first: bool | None = None) -> None:
        dates = [found for cell in cells if (found := _DAY_AND_MONTH.search(cell))]
        shows_day_first = any(int(each[1]) > 12 or each[2] == "." for each in dates)
        shows_month_first = any(int(each[3]) > 12 for each in dates)
        doubtful = next((each[0] for each in dates if int(each[1]) != int(each[3])), None)
        if day_first is None and doubtful and shows_day_first == shows_month_first:
            raise TrainingError(
                f"{where}: {doubtful} may have its day or its month first; write dates as 2026-12-31"
            )
        self._day_first = shows_day_first if day_first is None else day_first

    def read(self, cell: str) -> datetime:
        """Raises ValueError. The result has a zone only if the cell does."""
        if _SPREADSHEET_DAYS.fullmatch(cell):
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(cell.replace(",", ".")) * 86_400))
        days, _, clock = cell.partition(" ")
        if _SPREADSHEET_DAYS.fullmatch(days):  # From a column of dates beside one of times.
            return self.read(f"{self.read(days).date()} {clock}")
        if hourly := _HOURLY.fullmatch(cell):
            return datetime.fromisoformat("{}T{}{}".format(*hourly.groups("00")))
        if (_UNIX.fullmatch(cell) or _STAMP.fullmatch(cell)) and (stamped := time_in_name(cell)):
            return stamped
        if not _CLOCK.search(cell):
            raise ValueError(f"{cell[:40]!r} is not a date with a time of day")
        with suppress(ValueError):
            return datetime.fromisoformat(cell)
        return self._spelt_out(cell)

    def _spelt_out(self, cell: str) -> datetime:
        day_first = self._day_first and _DAY_AND_MONTH.search(cell) is not None
        # dateutil reads GMT+8 the POSIX way, as eight hours behind.
        plain = re.sub(r"(?i)(GMT|UTC) ?(?=[+-]\d)", "", cell)
        plain = re.sub(r"(\d{4})年(\d\d?)月(\d\d?)日", r"\1-\2-\3 ", plain)
        try:
            time = parser.parse(plain, dayfirst=day_first, default=datetime.min, tzinfos=_zone)  # noqa: DTZ901
        except (parser.ParserError, OverflowError) as error:
            raise ValueError(f"{cell[:40]!r} is not a date with a time of day") from error
        if time.year == datetime.min.year:  # noqa: DTZ901
            raise ValueError(f"{cell[:40]!r} has no year")
        return time


def _zone(name: str | None, offset_s: int | None) -> tzinfo | None:
    if offset_s is not None:
        return timezone(timedelta(seconds=offset_s))
    if name:
        raise ValueError(f"the zone {name} differs between countries; write an offset such as +08:00")
    return None


def looks_like_time(cell: str) -> bool:
    """A date with a time of day, or a time of day alone."""
    whole = (_SPREADSHEET_DAYS, _HOURLY, _UNIX, _STAMP)
    return bool(_CLOCK.search(cell)) or any(pattern.fullmatch(cell) for pattern in whole)


def zone_in_header(header: str) -> tzinfo | None:
    """From `Time (UTC)`, `timeUTC` or `Date Time, GMT-05:00`."""
    if not (found := _ZONE.search(re.sub(r"(?i)(?<=time|date|tamp)(?=utc)", " ", header))):
        return None
    offset = timedelta(hours=int(found[2] or 0) % 24, minutes=int(found[3] or 0))
    return timezone(offset if found[1] == "+" else -offset)


def time_in_name(name: str) -> datetime | None:
    """From `k118_2026-12-03_05-41-10.jpg`, `20261203/0541.jpg`, `1796276470.jpg` and the like."""
    for found in reversed(list(_STAMP.finditer(name))):
        with suppress(ValueError):
            return datetime.fromisoformat(
                "{}-{}-{}T{}:{}:{}".format(*found.groups("00")) + (found["zone"] or "")
            )
    unix = _UNIX.search(name)
    return datetime.fromtimestamp(int(unix[1]), UTC) if unix else None


def time_in_exif(path: Path) -> datetime | None:
    with (
        suppress(OSError, ValueError, Image.DecompressionBombError),
        Image.open(path, formats=FORMATS) as image,
    ):
        tags = image.getexif().get_ifd(ExifTags.IFD.Exif)
        stamp = str(tags.get(ExifTags.Base.DateTimeOriginal)).replace(":", "-", 2)
        return datetime.fromisoformat(
            stamp.strip("\0 ") + str(tags.get(ExifTags.Base.OffsetTimeOriginal, "")).strip("\0 :")
        )
    return None
