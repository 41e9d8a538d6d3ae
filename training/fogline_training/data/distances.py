"""A visibility as a table's cell spells it."""

import re
from dataclasses import replace
from typing import Literal

from fogline_models.media.tables import Row, column_key

Units = Literal["m", "km", "miles", "feet"]

SPELLINGS: dict[Units, tuple[str, ...]] = {
    "m": ("m", "metres", "meters"),
    "km": ("km",),
    "miles": ("mi", "miles", "sm"),
    "feet": ("ft", "feet"),
}
_METRES: dict[Units, float] = {"m": 1, "km": 1000, "miles": 1609.344, "feet": 0.3048}
_FARTHEST_M = 200_000


def metres_in(row: Row, column: str, units: Units) -> float | None:
    """None for a blank. A sensor's code for failure, such as 0 or -999, is an error."""
    text = row.text(column) or ""
    # At the ends of its range a sensor logs "<50" or ">2000", and a METAR has "M1/4" or "P6".
    cell = re.sub(r"^(?:[<>\u2264\u2265]=?|[MP](?=\d))\s*", "", text)
    cell = re.sub(rf"(?i)(?<=\d)\s*({'|'.join(SPELLINGS[units])})$", "", cell)
    if row.separator == "," and units in ("m", "feet"):  # Nobody logs thousandths of either.
        cell = re.sub(r",(?=\d{3}\b)", "", cell)
    if fraction := re.fullmatch(r"(?:(\d{1,2}) )?(\d{1,2})/(2|4|8|16)", cell):
        cell = f"{int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3]):.4f}"
    value = replace(row, cells={column_key(column): cell}).number(column, _FARTHEST_M / _METRES[units])
    if value is not None and not 1 <= value * _METRES[units] <= _FARTHEST_M:
        raise row.error(f"{column} is {cell}, which is no measurement")
    # "<50" is on the foggier side of the cut at 50 m.
    return None if value is None else max(1, value * _METRES[units] - text.startswith("<"))
