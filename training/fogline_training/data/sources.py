"""Labels from a CSV, from one folder per grade, or from names such as `435 Level 3.png`."""

import csv
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from fogline_models.media.pictures import pictures_under
from fogline_models.media.regions import Framing
from fogline_models.media.tables import Row, TableError, column_key, read_table
from fogline_models.reading import LEVELS
from fogline_training.data.distances import metres_in
from fogline_training.data.label import GRADE_SPANS, LEVEL_SPANS, Label, Span
from fogline_training.data.times import TimeColumn, time_in_name
from fogline_training.errors import TrainingError
from fogline_training.progress import written_whole

LIST_FILE = "labels.csv"
LABEL_COLUMNS = ("visibility_m", "grade", "level")
_LABEL_LIKE = re.compile(r"vis|vsby|mor(?:m|km|ft)?$|grade|level|label|class")
_WEATHER = re.compile(r"(?<![a-z])(?:fog(?:gy)?|mist|haze|dense)(?![a-z])", re.IGNORECASE)
_FORMULA = re.compile(r"[=+\-@\t\r']")
_GRADE = re.compile(r"(?:grade[ _-]?)?([1-6])(?:[.,]0+)?", re.IGNORECASE)
_RANGE = re.compile(r"(\d+) ?(?:m? ?[-_\N{EN DASH}] ?(\d+) ?m?|\+ ?m?|m ?\+)", re.IGNORECASE)
# The EfficientNet paper counts its levels from the clearest.
_LEVEL = re.compile(r"(?<![a-z])level[ _-]?([1-3])(?!\d)", re.IGNORECASE)


@dataclass
class Labels:
    usable: list[Label] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def listing_of(data: Path) -> Path | None:
    """The CSV that `data` is, or holds."""
    return data if not data.is_dir() else data / LIST_FILE if (data / LIST_FILE).exists() else None


def listed_path(listing: Path, row: Row) -> Path:
    if not (file := row.verbatim("file")):
        raise row.error("file is blank")
    return Path(os.path.abspath(listing.parent / file.replace("\\", "/")))  # noqa: PTH100  Links stay as they are.


def require_text_name(path: Path) -> None:
    if os.fsencode(path).decode(errors="replace") != str(path):
        raise ValueError("its name is not UTF-8, so no list can hold it; rename it")


def is_labelled(data: Path) -> bool:
    """Even if the labels are not understood: taken for clear stills, they would teach that fog is clear."""
    if listing := listing_of(data):
        return any(_LABEL_LIKE.match(column) for row in read_table(listing, ["file"]) for column in row.cells)
    relatives = [path.relative_to(data) for path in pictures_under(data)]
    return any(_span_in_path(each) or any(map(_WEATHER.search, each.parts[:-1])) for each in relatives)


def read_labels(data: Path) -> Labels:
    listing = listing_of(data)
    labels = _from_table(listing) if listing else _from_names(data.absolute())
    if not labels.usable:
        raise TrainingError("\n  ".join([f"{data} has no labelled pictures", *labels.faults[:5]]))
    return labels


def write_labels(path: Path, labels: Collection[Label]) -> None:
    framed, judged = any(label.framing for label in labels), any(label.confirmed for label in labels)
    with written_whole(path) as partial, partial.open("w", newline="", encoding="utf-8-sig") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(
            ["file", "visibility_m", "camera", "time", *["roi", "masks"] * framed, *["verdict"] * judged]
        )
        for label in labels:
            name, camera = Path(os.path.relpath(label.path, path.parent)).as_posix(), label.camera or ""
            low_m, high_m = label.span_m
            table.writerow(
                [
                    # A spreadsheet would run a cell that starts like a formula.
                    f"./{name}" if _FORMULA.match(name) else name,
                    f"{low_m:g}" if label.measured_m else f"{low_m:g}-{high_m:g} m",
                    f"'{camera}" if _FORMULA.match(camera) else camera,
                    label.time.isoformat() if label.time else "",
                    *(label.framing or Framing()).cells() * framed,
                    *["confirmed" if label.confirmed else ""] * judged,
                ]
            )


def _from_table(listing: Path) -> Labels:
    rows = read_table(listing, ["file", LABEL_COLUMNS])
    times = TimeColumn((row.cells.get("time", "") for row in rows), str(listing))
    labels = Labels()
    by_path: dict[Path, Label] = {}
    for row in rows:
        try:
            label = _from_row(listing, row, times)
            if by_path.setdefault(label.path, label).span_m != label.span_m:
                raise row.error(
                    f"{label.path.name} is listed above with another visibility, which is the one used"
                )
        except TableError as error:
            labels.faults.append(str(error))
    labels.usable = list(by_path.values())
    return labels


def _from_row(listing: Path, row: Row, times: TimeColumn) -> Label:
    is_framed = any(column_key(column.name) in ("roi", "masks") for column in row.table.columns)
    return Label(
        path=listed_path(listing, row),
        span_m=span_in_row(row),
        camera=camera_in_row(row),
        time=time_in_row(row, times),
        framing=Framing.from_row(row) if is_framed else None,
        confirmed=(row.text("verdict") or "").casefold() == "confirmed",
    )


def time_in_row(row: Row, times: TimeColumn) -> datetime | None:
    try:
        return times.read(cell) if (cell := row.text("time")) else None
    except ValueError as error:
        raise row.error(f"time: {error}") from error


def camera_in_row(row: Row) -> str | None:
    return (row.text("camera") or "").removeprefix("'") or None


def span_in_row(row: Row) -> Span:
    if span := _range_span(row.text("visibility_m") or ""):
        return span
    if (metres := metres_in(row, "visibility_m", "m")) is not None:
        return metres, metres
    grade, level = row.text("grade"), row.text("level")
    if span := _named_span(grade or "") or _named_span(
        f"level {level}" if level and level.isdigit() else level or ""
    ):
        return span
    raise row.error(
        f"{grade or level!r} is not a grade from 1 to 6 or a level" if grade or level else "no visibility"
    )


def _range_span(text: str) -> Span | None:
    if not (found := _RANGE.fullmatch(text)):
        return None
    low_m, high_m = max(int(found[1]), GRADE_SPANS[1][0]), int(found[2] or GRADE_SPANS[6][1])
    return (low_m, high_m) if low_m < high_m else None


def _named_span(name: str) -> Span | None:
    if grade := _GRADE.fullmatch(name):
        return GRADE_SPANS[int(grade[1])]
    if level := _LEVEL.fullmatch(name):
        return LEVEL_SPANS[LEVELS[-int(level[1])]]
    return LEVEL_SPANS.get(name.casefold()) or (
        _range_span(name) if name.lower().endswith(("m", "+")) else None
    )


def _span_in_path(relative: Path) -> Span | None:
    if level := _LEVEL.search(relative.stem):
        return _named_span(level[0])
    top = relative.parts[0] if len(relative.parts) > 1 else ""
    return _named_span(top) or (_range_span(top) if _range_span(top) in GRADE_SPANS.values() else None)


def _require_plain_grades(folder: Path, relatives: list[Path]) -> None:
    """`3/` is a grade only beside a folder such as `grade 4/`. Cameras are numbered in the same way."""
    tops = {each.parts[0] for each in relatives if not _LEVEL.search(each.stem) and _span_in_path(each)}
    if tops and all(top[0].isdigit() and _GRADE.fullmatch(top) for top in tops):
        raise TrainingError(
            f"{folder}: are the folders {', '.join(sorted(tops))} fog grades or cameras? "
            f"Rename each, as `grade {min(tops)}` or `camera {min(tops)}`, or write a {LIST_FILE}"
        )


def _from_names(folder: Path) -> Labels:
    labels, relatives = Labels(), [path.relative_to(folder) for path in pictures_under(folder)]
    _require_plain_grades(folder, relatives)
    for relative in relatives:
        path = folder / relative
        if span := _span_in_path(relative):
            camera = "/".join(
                part
                for depth, part in enumerate(relative.parts[:-1])
                if (depth and part.isdigit()) or not _span_in_path(Path(part, "_"))
            )
            labels.usable.append(
                Label(path=path, span_m=span, camera=camera or None, time=time_in_name(path.name))
            )
        else:
            labels.faults.append(f"{path}: neither its name nor its folder gives a grade (1 to 6) or level")
    return labels
