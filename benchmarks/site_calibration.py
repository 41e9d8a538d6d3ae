"""`fogline calibrate` beside a regression, by day: python -m benchmarks.site_calibration LABELS"""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import typer

from fogline_models.inference.grader import Grader
from fogline_models.inference.site import contrast_features
from fogline_models.media.frames import Frame
from fogline_models.media.pixels import Floats, Pixels
from fogline_models.reading import GRADE_CUTS_M
from fogline_training.data.label import Label
from fogline_training.data.sources import read_labels, write_labels

_FOLDS = 4


def _regressed_m(features: Floats, true_m: Floats, known: np.typing.NDArray[np.bool_]) -> Floats:
    """Ridge regression of log metres on dark channel and edge strength, with rare grades weighted up."""
    inputs = np.column_stack(
        [np.ones(len(features)), (features - features[known].mean(0)) / features[known].std(0)]
    )
    grades = np.searchsorted(GRADE_CUTS_M, true_m[known], "right")
    weights = np.bincount(grades)[grades] ** -0.5
    weighted = inputs[known].T * weights / weights.mean()
    ridge = np.diag([0, *[3] * features.shape[1]])
    estimates: Floats = np.exp(
        inputs[~known] @ np.linalg.solve(weighted @ inputs[known] + ridge, weighted @ np.log(true_m[known]))
    )
    return estimates


def _read_m(grader: Grader, pictures: Sequence[Pixels], camera: str | None) -> list[float]:
    return [each.visibility_m or np.nan for each in grader.grade(pictures, [camera] * len(pictures))]


def _calibrated(labels: Sequence[Label], folder: Path) -> Grader:
    write_labels(folder / "labels.csv", labels)
    command = [sys.executable, "-m", "fogline", "calibrate", "labels.csv", "--out", "bundle"]
    subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
    return Grader(folder / "bundle")


def _figures(read_m: Floats, true_m: Floats) -> list[str]:
    true_grades = np.searchsorted(GRADE_CUTS_M, true_m, "right")
    exact = (np.searchsorted(GRADE_CUTS_M, read_m, "right") == true_grades) & ~np.isnan(read_m)
    over_grades = np.mean([exact[true_grades == grade].mean() for grade in set(true_grades)])
    counted = (exact, read_m[true_m < 500] < 1000, ~(read_m[true_m > 2000] >= 1000))
    return [f"{over_grades:.1%}", *(f"{each.mean():.1%} ({each.sum()}/{len(each)})" for each in counted)]


def main(labels_csv: Path) -> None:
    """The labels are of one camera."""
    labels, shipped = read_labels(labels_csv).usable, Grader()
    pictures = [shipped.prepare(Frame.from_file(label.path)) for label in labels]
    features, true_m = (
        np.array([contrast_features(each) for each in pictures]),
        np.array([each.typical_m for each in labels]),
    )
    folds = np.unique([label.day or "" for label in labels], return_inverse=True)[1] % _FOLDS
    regressed_m, calibrated_m = np.zeros((2, len(labels)))
    for fold in range(_FOLDS):
        known = folds != fold
        regressed_m[~known] = _regressed_m(features, true_m, known)
        with tempfile.TemporaryDirectory() as scratch:
            grader = _calibrated([labels[each] for each in np.flatnonzero(known)], Path(scratch))
            calibrated_m[~known] = _read_m(
                grader, [pictures[each] for each in np.flatnonzero(~known)], labels[0].camera
            )
    print("| | Mean over grades | Exact grade | Under 500 m, read under 1,000 | Clear, read under 1,000 |")
    print("|---" * 5 + "|")
    methods = {
        "Shipped": np.array(_read_m(shipped, pictures, None)),
        "Regression": regressed_m,
        "Calibrated": calibrated_m,
    }
    for name, read_m in methods.items():
        print(f"| {name} | {' | '.join(_figures(read_m, true_m))} |")


if __name__ == "__main__":
    typer.run(main)
