"""`fogline calibrate` beside a regression, by day: python -m benchmarks.site_calibration LABELS"""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import typer

from fogline_models.frame import Frame
from fogline_models.grader import Grader
from fogline_models.inference.bundle import SHIPPED
from fogline_models.inference.site import contrast_features
from fogline_models.media.pixels import Floats, Pixels
from fogline_models.reading import CEILING_M, CLEAR_M, FOG_M, GRADE_CUTS_M
from fogline_training.data.label import Label
from fogline_training.data.sources import read_labels, write_labels

_FOLDS = 4
_COLUMNS = (
    "Exact grade",
    "Mean over grades",
    "Fog read under 500 m",
    "Fog read under 1,000 m",
    "Clear read under 500 m",
    "Clear read under 1,000 m",
)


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


def _calibrated(labels: Sequence[Label], model: Path, folder: Path) -> Grader:
    write_labels(folder / "labels.csv", labels)
    command = [sys.executable, "-m", "fogline", "calibrate", "labels.csv", "--out", "bundle"]
    subprocess.run([*command, "--model", model.absolute()], cwd=folder, check=True, stdout=sys.stderr)
    return Grader(folder / "bundle")


def _figures(read_m: Floats, true_m: Floats) -> list[str]:
    """An unusable answer is NaN, and wrong in every column."""
    true_grades = np.searchsorted(GRADE_CUTS_M, true_m, "right")
    exact = (np.searchsorted(GRADE_CUTS_M, read_m, "right") == true_grades) & ~np.isnan(read_m)
    over_grades = np.mean([exact[true_grades == grade].mean() for grade in set(true_grades)])
    fog_m, clear_m = read_m[true_m < FOG_M], read_m[true_m > CEILING_M]
    counted = (exact, fog_m < FOG_M, fog_m < CLEAR_M, ~(clear_m >= FOG_M), ~(clear_m >= CLEAR_M))
    first, *rest = (f"{each.mean():.1%} ({each.sum()}/{len(each)})" for each in counted)
    return [first, f"{over_grades:.1%}", *rest]


def main(labels_csv: Path, model: Path = SHIPPED) -> None:
    """The labels are of one camera, in order of time."""
    labels, grader = read_labels(labels_csv).usable, Grader(model)
    pictures = [grader.prepare(Frame.from_file(label.path)) for label in labels]
    features = np.array([contrast_features(each) for each in pictures])
    true_m = np.array([each.typical_m for each in labels])
    days = np.unique([label.day or "" for label in labels], return_inverse=True)[1]
    regressed_m, calibrated_m = np.zeros((2, len(labels)))
    for fold in range(_FOLDS):
        known = days % _FOLDS != fold
        regressed_m[~known] = _regressed_m(features, true_m, known)
        with tempfile.TemporaryDirectory() as scratch:
            calibrated = _calibrated([labels[each] for each in np.flatnonzero(known)], model, Path(scratch))
            calibrated_m[~known] = _read_m(
                calibrated, [pictures[each] for each in np.flatnonzero(~known)], labels[0].camera
            )
    print(f"| | {' | '.join(_COLUMNS)} |\n{'|---' * (len(_COLUMNS) + 1)}|")
    methods = {
        "Uncalibrated": np.array(_read_m(grader, pictures, None)),
        "Calibrated": calibrated_m,
        "Regression": regressed_m,
    }
    for name, read_m in methods.items():
        print(f"| {name} | {' | '.join(_figures(read_m, true_m))} |")
    # How well the labels agree with themselves, as a yardstick.
    follows = np.flatnonzero(days[1:] == days[:-1]) + 1
    print(f"| The sensor, one frame earlier | {' | '.join(_figures(true_m[follows - 1], true_m[follows]))} |")


if __name__ == "__main__":
    typer.run(main)
