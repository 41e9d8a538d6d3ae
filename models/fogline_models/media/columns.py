"""Finds which column is which field, by what it is called and what it holds. For camera lists and logs."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from fogline_models.errors import TableError
from fogline_models.media.tables import Column, Recognise, Row, Table, column_key

ANY_NAME = ".*"
_SAMPLE = 200

type Holds = Callable[[Sequence[str]], bool]  # Asked of a column's cells that are not blank.


@dataclass(frozen=True)
class Clue:
    """One way to know a field's column. Two columns that fit the same clue cannot be told apart.

    `name` is a pattern for the whole name, in lower case, run together or as words with spaces between.
    `but` is a pattern for a part of those words that rules a column out. A `backup` is taken even after a
    better column, for the rows in which that one is blank.
    """

    name: str
    holds: Holds | None = None
    but: str | None = None
    backup: bool = False

    def fits_name(self, name: str) -> bool:
        words = column_words(name)
        fits = re.fullmatch(self.name, column_key(name)) or re.fullmatch(self.name, words)
        return bool(fits) and not (self.but and re.search(self.but, words))


type Clues = Mapping[str, Sequence[Clue]]  # For each field, best first.


@lru_cache(maxsize=4096)
def column_words(name: str) -> str:
    """`currentImageURL` is "current image url"."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", parted.casefold()))


def mostly(test: Callable[[str], object]) -> Holds:
    """Half or more, so that a few bad cells are bad rows and do not change which column is meant."""

    def holds(cells: Sequence[str]) -> bool:
        sample = cells[:: len(cells) // _SAMPLE + 1]
        return 2 * sum(bool(test(cell)) for cell in sample) >= len(sample)

    return holds


def recogniser(clues: Clues, given: Mapping[str, str]) -> Recognise:
    named = [clue for each in clues.values() for clue in each if clue.name != ANY_NAME]
    keys = set(map(column_key, given.values())) - {""}

    def recognise(name: str) -> int:
        # A clue that must also see the cells is loose, and a camera called `stream1` would fit it.
        weights = (1 if clue.holds else 2 for clue in named if clue.fits_name(name))
        return 4 if column_key(name) in keys else max(weights, default=0)

    return recognise


def given_columns(options: Iterable[str]) -> dict[str, str]:
    """From `--column FIELD=NAME`."""
    pairs = [option.partition("=") for option in options]
    if bad := [field for field, sign, _ in pairs if not sign]:
        raise TableError(f"--column takes FIELD=NAME, not {bad[0]!r}")
    return {field.strip().lower(): name.strip() for field, _, name in pairs}


class Columns:
    """The columns found so far, by field. `given` overrides the clues; a blank name there means none."""

    def __init__(self, table: Table, clues: Clues, given: Mapping[str, str], other_way: str = "") -> None:
        self.table, self.given = table, given
        self._clues, self._other_way = clues, other_way  # Besides --column, for messages.
        if unknown := [field for field in given if field not in clues]:
            raise TableError(f"{unknown[0]!r} is not a field; the fields are {', '.join(clues)}")
        self.found = {field: [self._named(name)] for field, name in given.items() if name}

    def find(self, field: str) -> str | None:
        """Looks for the field's column among those not yet taken, and gives the best."""
        if field not in self.given and field not in self.found:
            filled = False
            for clue in self._clues[field]:
                if (not filled or clue.backup) and (column := self._fitting(field, clue, must=not filled)):
                    self.found.setdefault(field, []).append(column)
                    filled = filled or bool(self.table.cells(column))
            if filled:
                self.found[field] = [column for column in self.found[field] if self.table.cells(column)]
        return self.found[field][0] if field in self.found else None

    def require(self, fields: Mapping[str, object]) -> None:
        """Stops unless every value is true. Each key is the field that would be missing."""
        if missing := [field for field, present in fields.items() if not present]:
            names = ", ".join(self.unused()[:30])
            options = " ".join(f"--column {field}=NAME" for field in missing)
            hint = f"; name it with {options}{self._other_way}. Unused columns: {names}" if names else ""
            hint = hint if self.table.columns else ", nor a header line"
            raise TableError(f"{self.table.where} has no column for {' or '.join(missing)}{hint}")

    def text(self, row: Row, field: str) -> str | None:
        return next(filter(None, map(row.text, self.found.get(field, ()))), None)

    def number(self, row: Row, field: str, at_most: float) -> float | None:
        numbers = (row.number(column, at_most) for column in self.found.get(field, ()))
        return next((number for number in numbers if number is not None), None)

    def unused(self) -> list[str]:
        return [each.label for each in self._free() if each.name or self.table.cells(each.label)]

    def described(self) -> list[str]:
        lines = [f"{field}: {', else '.join(columns)}" for field, columns in self.found.items()]
        return lines + ([f"unused: {', '.join(unused)}"] if (unused := self.unused()) else [])

    def _free(self) -> list[Column]:
        taken = {column for columns in self.found.values() for column in columns}
        return [column for column in self.table.columns if column.label not in taken]

    def _named(self, name: str) -> str:
        labels = [column.label for column in self.table.columns]
        if label := next((each for each in labels if column_key(each) == column_key(name)), None):
            return label
        raise TableError(f"{self.table.where} has no column {name!r}; it has {', '.join(labels[:60])}")

    def _fitting(self, field: str, clue: Clue, must: bool) -> str | None:
        named = {
            each.label: self.table.cells(each.label) for each in self._free() if clue.fits_name(each.name)
        }
        fitting = {
            label: cells for label, cells in named.items() if cells and (not clue.holds or clue.holds(cells))
        }
        if not fitting:  # A table with no rows yet still has its columns.
            is_enough = clue.name != ANY_NAME and not (clue.holds and self.table.rows)
            return next(iter(named), None) if is_enough else None
        (first, cells), *others = fitting.items()
        if not (rivals := [label for label, other in others if other != cells]):
            return first
        if must:
            raise TableError(
                f"{self.table.where}: {' or '.join(map(repr, [first, *rivals]))} could be {field}; "
                f"choose with --column {field}=NAME{self._other_way}"
            )
        return None
