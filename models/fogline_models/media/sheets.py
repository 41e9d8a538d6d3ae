"""Turns a text file or a workbook into lines of cells, before anything is known of its columns."""

import csv
import io
import itertools
import logging
import math
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import charset_normalizer

from fogline_models.errors import TableError
from fogline_models.media.numbers import unambiguous

logger = logging.getLogger(__name__)

MAX_BYTES = 256 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "gb18030"]
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

type Line = tuple[int, list[str]]  # Its number, and its cells.


@dataclass(frozen=True)
class Sheet:
    """A workbook's sheet, or a text file as one separator splits it. `lines` leaves out empty ones."""

    where: str
    lines: Callable[[], Iterator[Line]]
    separator: str | None = None


def read_bytes(path: Path, max_bytes: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = b"" if (too_long := path.stat().st_size > max_bytes) else file.read(max_bytes + 1)
    except OSError as error:
        raise TableError(f"{path} cannot be read: {error.strerror}") from error
    if too_long or len(data) > max_bytes:  # A pipe has no size.
        raise TableError(f"{path} is over the limit of {max_bytes // 2**20} MiB")
    return data


def read_text(path: Path) -> str:
    data = read_bytes(path)
    return decode(data, encoding_of(str(path), data))


def encoding_of(where: str, data: bytes) -> str:
    """UTF-8 whenever the bytes are valid in it, however unlikely the text then looks."""
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not matches:
        raise TableError(f"{where} is not text; save it as UTF-8")
    encoding = min(matches, key=lambda match: match.encoding != "utf_8").encoding
    if not encoding.startswith("utf"):
        logger.warning("%s was read as %s, which is a guess: save it as UTF-8 to be sure", where, encoding)
    return encoding


def decode(data: bytes, encoding: str) -> str:
    return data.decode(encoding).lstrip("\ufeff")


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_EXCEL))


def text_sheet(where: str, data: bytes, encoding: str, separator: str) -> Sheet:
    return Sheet(where, partial(_text_lines, where, data, encoding, separator), separator)


def _text_lines(where: str, data: bytes, encoding: str, separator: str) -> Iterator[Line]:
    file = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    # A quote that is never closed swallows every later row, and then the extra last line too.
    lines = itertools.chain((line.strip("\ufeff\x1a") for line in file), ["\0"])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            if cells == ["\0"]:
                return
            if cells and cells[-1].endswith("\0") and reader.line_num > number:
                raise TableError(f"{where}, line {number}: a quotation mark is never closed")
            if any(map(str.strip, cells)):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise TableError(f"{where}, line {number}: {error}; is a quotation mark never closed?") from error


def workbook_sheets(where: str, data: bytes, max_bytes: int) -> list[Sheet]:
    """Those that are not hidden."""
    from python_calamine import CalamineError, SheetTypeEnum, SheetVisibleEnum, load_workbook

    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist() if data.startswith(_ZIP) else []
        if sum(part.file_size for part in parts) > max_bytes:
            raise TableError(f"{where} is over the limit of {max_bytes // 2**20} MiB when unpacked")
        with load_workbook(io.BytesIO(data)) as workbook:
            sheets = [
                workbook.get_sheet_by_name(each.name, load_merged_cells=False)
                for each in workbook.sheets_metadata
                if (each.typ, each.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            ]
    except (CalamineError, zipfile.BadZipFile, OSError, NotImplementedError, ValueError) as error:
        raise TableError(f"{where} is not a workbook that can be read: {error}") from error
    return [
        Sheet(f"{where}, sheet {sheet.name}", partial(_sheet_lines, sheet.iter_rows))
        for sheet in sheets
        if sheet.height
    ]


def _sheet_lines(rows: Callable[[], Iterator[Sequence[object]]]) -> Iterator[Line]:
    for number, values in enumerate(rows(), 1):
        cells = [
            unambiguous(each).removesuffix(".0") if type(each) is float else str(each) for each in values
        ]
        if any(map(str.strip, cells)):
            yield number, cells
