"""Tables as people and spreadsheets save them: finds the header, and reads the cells under it."""

import itertools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from fogline_models.errors import TableError as TableError
from fogline_models.media import sheets
from fogline_models.media.numbers import AmbiguousNumberError, parse_number, shown_decimal_mark
from fogline_models.media.sheets import Sheet

_SEPARATORS = ",;\t|"
_MAX_ROWS_ABOVE_HEADER = 50
_BLANKS = frozenset({"", "-", "n/a", "#n/a", "null", "<null>", "not reported"})
_FIGURES = re.compile(r"\W?\d[\W\dTZ]*")  # A number or a time.

type Recognise = Callable[[str], int]  # How much a cell suggests a header: 1 a little, 2 plainly, 4 surely.


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """A column's name without case, spaces and punctuation: `Visibility (m)` is `visibility_m`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", name).casefold())


class Column(NamedTuple):
    name: str  # As the header has it.
    label: str  # The same, but `ST (2)` where the name repeats, and `column 4` where it is blank.


@dataclass(eq=False)
class Table:
    where: str
    columns: list[Column]
    separator: str | None = None
    rows: list[Row] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    may_hold_secrets: bool = False  # A stray separator can shift a password into any column.
    _cells: dict[str, list[str]] = field(default_factory=dict)
    _marks: dict[tuple[str, float], str | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.repeated = {column_key(each.name) for each in self.columns if each.name != each.label} - {""}

    def cells(self, column: str) -> list[str]:
        """Those that are not blank."""
        if (key := column_key(column)) not in self._cells:
            cells = (row.cells.get(key, "").strip() for row in self.rows)
            self._cells[key] = [cell for cell in cells if cell.casefold() not in _BLANKS]
        return self._cells[key]

    def decimal_mark(self, column: str, at_most: float) -> str | None:
        if (column, at_most) not in self._marks:
            self._marks[column, at_most] = shown_decimal_mark(self.cells(column), at_most)
        return self._marks[column, at_most]


@dataclass(frozen=True, slots=True)
class Row:
    """`where` names the row in messages, as in "labels.csv, line 7". `cells` is keyed by `column_key`."""

    where: str
    cells: Mapping[str, str]
    table: Table = field(repr=False)
    fault: str | None = None

    def error(self, message: str) -> TableError:
        return TableError(f"{self.where}: {message}")

    def verbatim(self, column: str) -> str | None:
        """The cell without surrounding space, even if it looks like a blank such as N/A."""
        if self.fault:
            raise self.error(self.fault)
        if (key := column_key(column)) in self.table.repeated:
            raise TableError(f"{self.table.where} has two columns named {column!r}")
        return self.cells.get(key, "").strip() or None

    def text(self, column: str) -> str | None:
        """None where the cell is blank or the column is absent."""
        text = self.verbatim(column)
        return None if text is None or text.casefold() in _BLANKS else text

    def number(self, column: str, at_most: float = math.inf) -> float | None:
        text = self.text(column)
        return None if text is None else self.number_in(text, column, at_most)

    def number_in(self, text: str, column: str, at_most: float, assume_point: bool = True) -> float:
        """`text` is the cell or a part of it. "1,234" is settled by `at_most` or by its column."""

        def decimal_mark() -> str | None:
            # Semicolons come from locales in which a full stop groups thousands.
            usual = "." if assume_point and "." in text and self.table.separator != ";" else None
            return self.table.decimal_mark(column, at_most) or usual

        try:
            return parse_number(text, at_most, decimal_mark)
        except AmbiguousNumberError as error:
            raise self.error(f"{column} is {text!r}, which is ambiguous: {error}") from None
        except ValueError:
            quoted = "" if self.table.may_hold_secrets else f" {text[:40]!r}, which is"
            raise self.error(f"{column} is{quoted} not a number") from None


def read_table(path: Path, required: Sequence[str | Collection[str]]) -> list[Row]:
    """The rows of a table that has every required column. A tuple of names asks for any of them.

    A row with more cells than the header raises its TableError only when a cell is read, so that a caller
    can report it and go on.
    """
    choices = [[names] if isinstance(names, str) else list(names) for names in required]
    wanted = {column_key(name) for names in choices for name in names}
    table = parse_table(str(path), sheets.read_bytes(path), lambda name: 4 * (column_key(name) in wanted))
    if twice := table.repeated & wanted:
        raise TableError(f"{path} has two columns named {min(twice)!r}")
    present = {column_key(column.name) for column in table.columns}
    if missing := [names[0] for names in choices if present.isdisjoint(map(column_key, names))]:
        raise TableError(f"{path} needs a header line with these columns: {', '.join(missing)}")
    return table.rows


def parse_table(
    where: str,
    data: bytes,
    recognise: Recognise,
    max_rows: int | None = None,
    max_bytes: int = sheets.MAX_BYTES,
) -> Table:
    """Stops one row past `max_rows`. A workbook's sheets that have the same header make one table."""
    warnings: list[str] = []
    if sheets.is_workbook(data):
        found = [_header_of(sheet, recognise) for sheet in sheets.workbook_sheets(where, data, max_bytes)]
        best = max(found, key=lambda header: header.rank, default=_Header(Sheet(where, lambda: iter(()))))
        parts = [header for header in found if header.keys == best.keys]
        unread = [each.sheet.where for each in found if each.keys != best.keys and each.rank[0] > 1]
        warnings += [f"{each} has other columns than {best.sheet.where}, and is not read" for each in unread]
    else:
        best = _text_header(where, data, sheets.encoding_of(where, data), recognise)
        parts = [best]
    table = Table(where, _columns(best.cells), best.sheet.separator, warnings=warnings)
    rows = (row for header in parts for row in _rows(header, table))
    table.rows += itertools.islice(rows, None if max_rows is None else max_rows + 1)
    return table


class _Header(NamedTuple):
    sheet: Sheet
    cells: Sequence[str] = ()
    lines_above: int = -1
    rank: tuple[int, int] = (-1, 0)  # Names recognised, then cells filled.

    @property
    def keys(self) -> list[str]:
        return [column_key(cell) for cell in self.cells]


def _text_header(where: str, data: bytes, encoding: str, recognise: Recognise) -> _Header:
    def split_by(separator: str) -> _Header:
        return _header_of(sheets.text_sheet(where, data, encoding, separator), recognise)

    best = max(map(split_by, _SEPARATORS), key=lambda header: header.rank)
    # Names hold spaces too, so spaces separate them only where nothing else does.
    if len(best.cells) < 2 and (spaced := split_by(" ")).rank[0] > max(best.rank[0], 1):
        return spaced
    return best


def _header_of(sheet: Sheet, recognise: Recognise) -> _Header:
    """The line most like a header. Of two alike, the later: titles and details come above."""
    best = _Header(sheet)
    with suppress(TableError):  # The wrong separator can leave a quote open. The right one is read again.
        for place, (_, cells) in enumerate(itertools.islice(sheet.lines(), _MAX_ROWS_ABOVE_HEADER)):
            filled = [cell.strip() for cell in cells if cell.strip()]
            names = [cell for cell in filled if len(cell) < 100 and not re.search("[;\t|]", cell)]
            known = sum(map(recognise, names))
            if any(map(_FIGURES.fullmatch, filled)):  # Seldom a header, though a column may be called 2026.
                known = known // 2 if known > 3 else -1
            if known < 0 or any("://" in cell for cell in filled):
                continue
            header = _Header(sheet, cells, place, (known, len(filled)))
            if header.rank > best.rank or (known and header.rank == best.rank and header.keys != best.keys):
                best = header
    return best


def _columns(cells: Sequence[str]) -> list[Column]:
    names = [" ".join(cell.split()) for cell in cells]
    totals, seen = Counter(map(column_key, names)), Counter[str]()
    columns = []
    for place, name in enumerate(names, 1):
        seen[key := column_key(name)] += 1
        label = f"column {place}" if not key else name if totals[key] == 1 else f"{name} ({seen[key]})"
        columns.append(Column(name, label))
    return columns


def _rows(header: _Header, table: Table) -> Iterator[Row]:
    if not header.cells:
        return
    keys = [column_key(column.label) for column in table.columns]
    start = [cell.strip().casefold() for cell in header.cells[:2]]
    unit = "row" if table.separator is None else "line"
    for number, cells in itertools.islice(header.sheet.lines(), header.lines_above + 1, None):
        is_comment = cells[0].startswith("#") and not any(cells[1:])
        if is_comment or [cell.strip().casefold() for cell in cells[:2]] == start:
            continue
        fault = None
        if any(map(str.strip, cells[len(keys) :])):
            fault = (
                f"it has more cells than the header; put quotes around a value that holds {table.separator!r}"
            )
        yield Row(
            f"{header.sheet.where}, {unit} {number}", dict(zip(keys, cells, strict=False)), table, fault
        )
