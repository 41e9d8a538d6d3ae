"""Reads CSV files as people and spreadsheets save them."""

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from fogline_models.errors import FoglineError

MAX_BYTES = 256 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "gb18030"]
_SEPARATORS = ",;\t|"
_MAX_ROWS_ABOVE_HEADER = 50
_BLANKS = frozenset({"", "-", "n/a", "#n/a", "null", "not reported"})
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?")
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<mark>[,. '])\d{3}((?P=mark)\d{3})*(?!(?P=mark))(?P<part>[.,]\d+)?"
)


class TableError(FoglineError):
    """A table, or one row of it, cannot be read."""


def column_key(name: str) -> str:
    """A column's name without case, spaces and punctuation: `Visibility (m)` is `visibility_m`."""
    return re.sub(r"[\W_]+", "", name.casefold())


@dataclass(frozen=True)
class Row:
    """`where` names the row in messages, as in "labels.csv, line 7". `cells` is keyed by `column_key`."""

    where: str
    cells: Mapping[str, str]
    separator: str = ","
    fault: str | None = None
    may_hold_secrets: bool = False  # A stray separator can shift a password into any column.

    def error(self, message: str) -> TableError:
        return TableError(f"{self.where}: {message}")

    def verbatim(self, column: str) -> str | None:
        """The cell without surrounding space, even if it looks like a blank such as N/A."""
        if self.fault:
            raise self.error(self.fault)
        return self.cells.get(column_key(column), "").strip() or None

    def text(self, column: str) -> str | None:
        """None where the cell is blank or the column is absent."""
        text = self.verbatim(column)
        return None if text is None or text.casefold() in _BLANKS else text

    def number(self, column: str, at_most: float = float("inf")) -> float | None:
        """`at_most` settles "1,234": the comma is a decimal mark if 1234 is more than the column can hold."""
        if (text := self.text(column)) is None:
            return None
        digits = re.sub(r"\s", " ", text).replace("\N{MINUS SIGN}", "-").replace("\u2019", "'")
        if (grouped := _GROUPED.fullmatch(digits)) and not self._is_decimal(column, grouped, at_most):
            digits = digits.replace(grouped["mark"], "")
        if not _NUMBER.fullmatch(digits := digits.replace(",", ".")):
            quoted = "" if self.may_hold_secrets else f" {text[:40]!r}, which is"
            raise self.error(f"{column} is{quoted} not a number")
        return float(digits)

    def _is_decimal(self, column: str, grouped: re.Match[str], at_most: float) -> bool:
        text, mark = grouped[0], grouped["mark"]
        if mark in " '" or grouped["part"] or text.count(mark) > 1:
            return False
        whole = text.replace(mark, "")
        # Semicolons come from locales in which a full stop groups thousands.
        if abs(int(whole)) > at_most or (mark == "." and self.separator != ";"):
            return True
        raise self.error(f"{column} is {text!r}, which is ambiguous: write {whole} or {text}0")


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise TableError(f"{path} cannot be read: {error.strerror}") from error
    if len(data) > MAX_BYTES:
        raise TableError(f"{path} is over the limit of {MAX_BYTES // 2**20} MiB")
    if (text := charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1).best()) is None:
        raise TableError(f"{path} is not text; save it as CSV in UTF-8")
    return str(text).lstrip("\ufeff")


def read_table(path: Path, required: Sequence[str | Collection[str]]) -> list[Row]:
    """The rows under the first line that has every required column. A tuple of names asks for any of them.

    A row with more cells than the header raises its TableError only when a cell is read, so that a caller
    can report it and go on.
    """
    text = read_text(path)
    choices = [[names] if isinstance(names, str) else list(names) for names in required]
    for separator in _SEPARATORS:
        records = _records(path, text, separator)
        for _, cells in itertools.islice(records, _MAX_ROWS_ABOVE_HEADER):
            header = [column_key(cell) for cell in cells]
            if all(any(column_key(name) in header for name in names) for names in choices):
                return list(_rows(path, header, records, separator))
    wanted = ", ".join(names[0] for names in choices)
    raise TableError(f"{path} needs a header line with these columns: {wanted}")


def _records(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record that has something in it, with the line it starts on."""
    # A quote that is never closed swallows every later row, and then the extra last line too.
    lines = itertools.chain(io.StringIO(text.rstrip("\x1a"), newline=""), ["\0"])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells == ["\0"]:
                return
            if cells and cells[-1].endswith("\0") and reader.line_num > line:
                raise TableError(f"{path}, line {line}: a quotation mark is never closed")
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise TableError(f"{path}, line {line}: {error}; is a quotation mark never closed?") from error


def _rows(
    path: Path, header: list[str], records: Iterator[tuple[int, list[str]]], separator: str
) -> Iterator[Row]:
    named = [key for key in header if key]
    if len(set(named)) < len(named):
        raise TableError(f"{path} has two columns named {max(named, key=named.count)!r}")
    for line, cells in records:
        is_comment = cells[0].startswith("#") and not any(cells[1:])
        if is_comment or [column_key(cell) for cell in cells[:2]] == header[:2]:
            continue
        fault = None
        if any(cell.strip() for cell in cells[len(header) :]):
            fault = f"it has more cells than the header; put quotes around a value that holds {separator!r}"
        yield Row(f"{path}, line {line}", dict(zip(header, cells, strict=False)), separator, fault)
