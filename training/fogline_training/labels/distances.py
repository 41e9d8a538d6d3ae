"""A visibility as a table's cell spells it."""

import re
from dataclasses import replace
from typing import Literal

from fogline_models.tables import Row, column_key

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
    # A sensor at the top of its range logs ">2000".
    cell = (row.text(column) or "").lstrip(">=\N{GREATER-THAN OR EQUAL TO}")
    cell = re.sub(rf"(?i)(?<=\d)\s*({'|'.join(SPELLINGS[units])})$", "", cell)
    if row.separator == "," and units in ("m", "feet"):  # Nobody logs thousandths of either.
        cell = re.sub(r",(?=\d{3}\b)", "", cell)
    value = replace(row, cells={column_key(column): cell}).number(column, _FARTHEST_M / _METRES[units])
    if value is not None and not 1 <= value * _METRES[units] <= _FARTHEST_M:
        raise row.error(f"{column} is {cell}, which is no measurement")
    return None if value is None else value * _METRES[units]
