"""Numbers as people write them, with either decimal mark and any grouping of thousands."""

import re
import unicodedata
from collections.abc import Callable, Iterable

_DIGITS = re.compile(r"\d[\d.,' ]*\d")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?")
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<mark>[,. '])\d{3}((?P=mark)\d{3})*(?!(?P=mark))(?P<part>[.,]\d+)?"
)
_TWO_WAYS = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[,.])\d{3}")


class AmbiguousNumberError(ValueError):
    """Its message says how to write each reading."""


def parse_number(text: str, at_most: float, decimal_mark: Callable[[], str | None]) -> float:
    """Raises ValueError. "1,234" is 1.234 if 1234 is over `at_most`; otherwise `decimal_mark` must say."""
    text = _plain(text)
    if _reads_two_ways(text, at_most):
        if (mark := decimal_mark()) is None:
            raise AmbiguousNumberError(f"write {re.sub(r'[.,]', '', text)} or {text}0")
    else:
        mark = _own_mark(text)
    if (grouped := _GROUPED.fullmatch(text)) and grouped["mark"] != mark:
        text = text.replace(grouped["mark"], "")
    if not _NUMBER.fullmatch(text := text.replace(",", ".")):
        raise ValueError("not a number")
    return float(text)


def shown_decimal_mark(cells: Iterable[str], at_most: float) -> str | None:
    """The mark that a column's numbers show, where all that show one agree."""
    numbers = (found[0] for cell in cells if (found := _DIGITS.search(_plain(cell))))
    marks = {_own_mark(each) for each in numbers if not _reads_two_ways(each, at_most)} - {None}
    return marks.pop() if len(marks) == 1 else None


def unambiguous(number: float) -> str:
    """A workbook's or JSON's number as a cell that reads only one way."""
    text = repr(number)
    return f"{text}0" if _TWO_WAYS.fullmatch(text) else text


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").replace("\u2019", "'")


def _reads_two_ways(text: str, at_most: float) -> bool:
    found = _TWO_WAYS.fullmatch(text)
    return found is not None and abs(int(text.replace(found["mark"], ""))) <= at_most


def _own_mark(text: str) -> str | None:
    """The decimal mark of a number that reads one way: the last mark, or the other if that one repeats."""
    marks = re.findall(r"[.,]", text)
    if not marks:
        return None
    return marks[-1] if marks.count(marks[-1]) == 1 else ",."[marks[-1] == ","]
