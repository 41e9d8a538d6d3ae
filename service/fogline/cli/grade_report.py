"""What `fogline grade` prints: readings on standard output; faults and progress on standard error."""

import sys
from collections.abc import Iterable
from typing import Self

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from fogline_models.files import Outcome
from fogline_models.reading import CEILING_M, Reading

_ROW = "{:>10}  {:>14}  {:>5}  {:<8}  {:>7}  {}"
_HEADER = _ROW.format("Visibility", "80% interval", "Grade", "Level", "Sees to", "Source")


def metres(visibility_m: int) -> str:
    return f"{visibility_m}{'+' if visibility_m >= CEILING_M else ''} m"


def figure(reading: Reading) -> str:
    """The visibility as it may be said: a short view gives only a lower bound."""
    if reading.visibility_m is None:
        return "unusable"
    return f">={reading.sees_to_m} m" if reading.sees_to_m else metres(reading.visibility_m)


def printable(text: str) -> str:
    """A file's name cannot move the cursor or start a new row."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def print_faults(faults: Iterable[str]) -> None:
    for fault in faults:
        print(printable(fault), file=sys.stderr)


def _row(reading: Reading) -> str:
    source = printable(reading.source or "")
    if reading.visibility_m is None or reading.interval_m is None:
        return _ROW.format("unusable", reading.reason, "-", "-", "-", source)
    low_m, high_m = reading.interval_m
    sees_to = metres(reading.sees_to_m) if reading.sees_to_m else "-"
    interval = metres(high_m) if low_m == high_m else f"{low_m}-{metres(high_m)}"
    return _ROW.format(figure(reading), interval, reading.grade or "-", reading.level or "-", sees_to, source)


class GradePrinter:
    def __init__(self, as_json: bool, files: int) -> None:
        self._as_json = as_json
        self._readings = self.failures = 0
        self._progress = Progress(
            *Progress.get_default_columns()[:2],
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
            disable=not sys.stderr.isatty(),
        )
        self._task = self._progress.add_task("Grading", total=files)

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._progress.disable:  # Stopping prints a blank line even then.
            self._progress.stop()

    def add(self, outcome: Outcome) -> None:
        self._progress.update(self._task, completed=outcome.file_number)
        if outcome.reading is None:
            self.failures += 1
            print_faults([f"{outcome.source}: {outcome.fault}"])
            return
        if not self._as_json and not self._readings:
            print(_HEADER)
        self._readings += 1
        print(outcome.reading.model_dump_json() if self._as_json else _row(outcome.reading), flush=True)

    def conclude(self, passed_over: int) -> None:
        if passed_over:
            print(f"Other files, neither pictures nor videos: {passed_over}", file=sys.stderr)
        if self.failures:
            print(f"{self._readings} graded, {self.failures} could not be read", file=sys.stderr)
