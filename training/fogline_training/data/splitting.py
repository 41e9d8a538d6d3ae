"""Splits labelled pictures so that near-identical frames never fall on both sides."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fogline_training.data.label import GRADE_SPANS, Label
from fogline_training.data.seeds import Stream, generator
from fogline_training.errors import TrainingError

_ENOUGH_CAMERAS, _ENOUGH_DAYS, _RUNS = 5, 3, 10
_CALIBRATION_SHARE, _TEST_SHARE = 0.1, 0.2
_TRIES = 50


@dataclass(frozen=True)
class Split:
    unit: str
    training: list[Label]
    calibration: list[Label]
    test: list[Label]

    def described(self) -> list[str]:
        lines = [f"split by {self.unit}; pictures in grades 1 to 6:"]
        for name, side in (
            ("training", self.training),
            ("calibration", self.calibration),
            ("test", self.test),
        ):
            counts = Counter(label.grade for label in side)
            lines.append(f"  {name}: {', '.join(str(counts[grade]) for grade in GRADE_SPANS)}")
        return lines


def _groups(labels: Sequence[Label]) -> tuple[str, list[str]]:
    if len({label.camera for label in labels}) >= _ENOUGH_CAMERAS:
        return "camera", [label.camera or "" for label in labels]
    if len({label.day for label in labels}) >= _ENOUGH_DAYS:
        return "day", [label.day or "" for label in labels]
    ranks: dict[Path, str] = {}
    for grade in GRADE_SPANS:
        paths = sorted(
            (label.path for label in labels if label.grade == grade), key=lambda path: (len(path.name), path)
        )
        ranks |= {path: str(place * _RUNS // len(paths)) for place, path in enumerate(paths)}
    unit = "runs of file names, for want of cameras or days, so the test pictures will flatter it"
    return unit, [ranks[label.path] for label in labels]


def split(labels: Sequence[Label], seed: int) -> Split:
    """Of many random splits, the one that shares out each grade most nearly as wanted, however rare it is."""
    unit, groups = _groups(labels)
    names, group_of = np.unique(groups, return_inverse=True)
    if len(names) < 3:
        raise TrainingError(f"{len(labels)} pictures are too few to keep some apart for testing")
    counts = np.zeros((len(names), len(GRADE_SPANS)))
    np.add.at(counts, (group_of, np.array([label.grade - 1 for label in labels])), 1)
    shares = counts[:, counts.any(0)] / counts.sum(0)[counts.any(0)]
    calibrating, testing = (max(1, round(len(names) * share)) for share in (_CALIBRATION_SHARE, _TEST_SHARE))
    sides = np.repeat([0, 1, 2], [len(names) - calibrating - testing, calibrating, testing])
    wanted = np.bincount(sides)[:, None] / len(names)
    rng = generator(seed, Stream.SPLIT)
    candidates = [rng.permutation(sides) for _ in range(_TRIES)]
    best = min(candidates, key=lambda each: float(np.square(np.eye(3)[each].T @ shares - wanted).sum()))
    training, calibration, test = (
        [label for label, group in zip(labels, group_of, strict=True) if best[group] == side]
        for side in range(3)
    )
    return Split(unit, training, calibration, test)
