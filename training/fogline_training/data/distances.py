"""A visibility as a table's cell, or a METAR report, spells it."""

import re
import warnings
from typing import Literal

from fogline_models.media.columns import column_words
from fogline_models.media.tables import Row

type Units = Literal["m", "km", "miles", "feet"]

_SPELLINGS: dict[Units, str] = {
    "m": "m|met(?:re|er)s?|米",
    "km": "km|kilomet(?:re|er)s?",
    "miles": "mi|miles?|sm",
    "feet": "ft|feet",
}
ANY_UNIT = "|".join(_SPELLINGS.values())
METAR = re.compile(r"\b(?P<station>[A-Z][A-Z0-9]{3}) (?:COR )?\d\d(?P<clock>\d{4})Z\b")
ISD = re.compile(r"(\d{6}),(\w),\w,\w")  # NOAA's: metres, their quality, whether they vary, and its quality.
_METRES: dict[Units, float] = {"m": 1, "km": 1000, "miles": 1609.344, "feet": 0.3048}
_FARTHEST_M = 200_000
_LOWEST_METAR_STEP_M = 50
# All nines, or the largest number that 16 bits hold.
_NO_DATA = re.compile(r"9{5,}(\.[09]+)?|99\.9+|(32767|65535)(\.0+)?")
# At the ends of its range a sensor logs "<50", ">2000" or "10+", and a METAR has "M1/4" or "P6".
_CELL = re.compile(
    r"(?:(?P<under><|\u2264|M(?=\d))|>|\u2265|P(?=\d))?=?\s*(?P<number>.*?)"
    rf"(?:(?<=\d)\+?\s*(?P<unit>(?i:{ANY_UNIT}))?[+V]?)?",  # V marks a value that varies.
    re.DOTALL,
)


def units_in(text: str) -> Units | None:
    """From a header or a unit line. None after a scale, as in "0.1 km", and for nautical miles."""
    words = column_words(text)
    if re.search(rf"\b(x?10+|0 0*1) ({ANY_UNIT})\b|nautical|\b(ten|hundred|thousand)(th)?s\b", words):
        return None
    found = [units for units, spelling in _SPELLINGS.items() if re.search(rf"\b({spelling})\b", words)]
    return found[0] if len(found) == 1 else None


def states_units(cell: str) -> bool:
    return bool(ISD.fullmatch(cell) or re.search(rf"(?i)\d\+?\s*({ANY_UNIT})\+?$", cell))


def metres_in(row: Row, column: str, units: Units | None, allow_zero: bool = False) -> float | None:
    """None for a blank. A code for failure, such as -999, is an error. The cell's own unit comes first."""
    if (text := row.text(column)) is None:
        return None
    if isd := ISD.fullmatch(text):
        if isd[2] in "2367":
            raise row.error(f"{column} is {text}, which is marked as suspect or wrong")
        text = f"{isd[1]} m"
    cell = _CELL.fullmatch(text)
    assert cell, "every part of the pattern is optional"
    if not (units := units_in(cell["unit"] or "") or units):
        raise row.error(f"{column} is {text[:40]!r}, which has no unit")
    number = cell["number"] or text
    if row.table.separator == "," and units in ("m", "feet"):  # Nobody logs thousandths of either.
        number = re.sub(r"(?<=\d),(?=\d{3}\b)", "", number)
    if fraction := re.fullmatch(r"(?:(\d{1,2})[ -])?(\d{1,2})/(2|4|8|16)", number):
        number = f"{int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3]):.4f}"
    # No sensor reads 1.200 m, so there the point may well group thousands.
    assume_point = units in ("km", "miles") or len(number) > len("99.999")
    metres = row.number_in(number, column, _FARTHEST_M / _METRES[units], assume_point) * _METRES[units]
    if metres == 0 and allow_zero:
        return 0
    if not 1 <= metres <= _FARTHEST_M or (metres > 100 and _NO_DATA.fullmatch(number)):
        raise row.error(f"{column} is {number}, which is no measurement")
    return just_under(metres) if cell["under"] else metres


def just_under(metres: float) -> float:
    """Under 50 m is on the foggier side of the cut at 50 m."""
    return max(1, metres - 1)


def metres_in_metar(row: Row, column: str) -> float | None:
    from metar.Metar import Metar

    if (text := row.text(column)) is None:
        return None
    found = METAR.search(text)
    report = text[found.start() :].partition(" RMK")[0] if found else ""
    with warnings.catch_warnings(action="ignore"):  # It warns of each local group that it does not know.
        visibility = Metar(report, month=1, year=2000, strict=False).vis if found else None
    # The library gives 10 km for "////", which means that the sensor has failed.
    if visibility is None or (
        visibility.value("M") == 10_000 and not re.search("9999|CAVOK|10KM", _observed(report))
    ):
        raise row.error(f"{column} has no visibility in it")
    metres: float = visibility.value("M")
    if metres == 0:
        return just_under(_LOWEST_METAR_STEP_M)
    return just_under(metres) if visibility.string().startswith("less than") else metres


def _observed(report: str) -> str:
    return re.split(" (?:TEMPO|BECMG)", report)[0]
