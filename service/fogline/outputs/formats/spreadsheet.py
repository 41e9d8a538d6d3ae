"""CSV that a spreadsheet opens as data, never as formulas."""

import csv
import io
from collections.abc import Iterable

_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")  # Full-width ones count too.


def cell(value: object) -> str:
    """Text that a spreadsheet would run gets a leading apostrophe. Numbers stay numbers."""
    if not isinstance(value, str):
        return "" if value is None else str(value)
    would_run = value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r", "\n"))
    return f"'{value}" if would_run else value


def table(rows: Iterable[Iterable[object]]) -> bytes:
    """With a byte-order mark, without which Excel does not read UTF-8."""
    text = io.StringIO()
    # Quoting everything keeps `a;=1+1` in one cell where the spreadsheet's separator is a semicolon.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([cell(value) for value in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")
