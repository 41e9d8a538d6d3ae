"""Labelled pictures for the accuracy benchmark, and their readings through `fogline grade`."""

import math
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fogline_models.frame import Frame
from fogline_models.grader import Grader
from fogline_models.inference.bundle import MANIFEST_FILE, Bundle
from fogline_models.media.tables import Row, read_table
from fogline_models.reading import Reading


@dataclass(frozen=True)
class Case:
    set_name: str
    path: Path
    true_m: float  # NaN where it was not measured.
    day: str
    light: str


def read_cases(folder: Path) -> list[Case]:
    rows = [row for row in read_table(folder / "labels.csv", ["file"]) if row.text("split") in (None, "test")]
    return [
        Case(
            folder.name,
            folder / (row.text("file") or ""),
            row.number("visibility_m") or math.nan,
            (row.text("time") or "")[:10],
            row.text("light") or _light_from_conditions(row),
        )
        for row in rows
    ]


def _light_from_conditions(row: Row) -> str:
    conditions = row.text("conditions")
    return "unlabelled" if conditions is None else "night" if "night" in conditions else "day"


def graded(cases: Sequence[Case], *options: str | Path) -> list[Reading]:
    command = [
        Path(sys.executable).with_name("fogline"),
        "grade",
        "--json",
        *options,
        *(each.path for each in cases),
    ]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return [Reading.model_validate_json(line) for line in lines]


def shortcut_effects(cases: Sequence[Case], model: Path) -> dict[Case, bool]:
    """For each case that took the shortcut, whether it changed the status, the metres or the view's limit."""
    quick, effects = Grader(model, "cpu"), {}
    full, fields = quick.uncorrected(), {"status", "visibility_m", "sees_to_m"}
    for case in cases:
        picture = quick.prepare(Frame.from_file(case.path))
        one, other = (grader.assess([picture])[0] for grader in (quick, full))
        if (one.distribution != other.distribution).any():
            figures = [quick.fusion.reading(each).model_dump(include=fields) for each in (one, other)]
            effects[case] = figures[0] != figures[1]
    return effects


@contextmanager
def alone(bundle: Bundle, network: str) -> Iterator[Path]:
    """A copy of the bundle in which one network has the weight of them all."""
    networks = bundle.manifest.networks
    entry = networks[network].model_copy(
        update={"exponent": sum(each.exponent for each in networks.values())}
    )
    with tempfile.TemporaryDirectory() as scratch:
        for name in bundle.manifest.sha256:
            shutil.copy(bundle.folder / name, scratch)
        manifest = bundle.manifest.model_copy(update={"networks": {network: entry}, "shortcut_doubt": 0})
        (Path(scratch) / MANIFEST_FILE).write_text(manifest.model_dump_json())
        yield Path(scratch)
