"""Splits labelled pictures so that near-identical frames never fall on both sides."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fogline_models.frame import Frame
from fogline_models.media.pixels import Floats, resized
from fogline_training.data.label import GRADE_SPANS, Label
from fogline_training.data.seeds import Stream, generator
from fogline_training.errors import TrainingError

_ENOUGH_CAMERAS, _ENOUGH_DAYS, _STRETCHES = 5, 3, 10
_CALIBRATION_SHARE, _TEST_SHARE = 0.1, 0.2
_TRIES = 50
_GAP_S = 1800
# In levels, between thumbnails. A real camera's frame is typically this near one from another day.
_THUMBNAIL_SIDE, _ALIKE = 12, 6
_TRAINING, _CALIBRATION, _TEST, _UNUSED = range(4)

type Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Split:
    unit: str
    training: list[Label]
    calibration: list[Label]
    test: list[Label]
    unused: int = 0  # Taken too near in time to a picture on another side.

    def described(self) -> list[str]:
        lines = [f"split by {self.unit}; pictures in grades 1 to 6:"]
        for name, side in (
            ("training", self.training),
            ("calibration", self.calibration),
            ("test", self.test),
        ):
            counts = Counter(label.grade for label in side)
            lines.append(f"  {name}: {', '.join(str(counts[grade]) for grade in GRADE_SPANS)}")
        if self.unused:
            lines.append(f"  {self.unused} left out, as within {_GAP_S // 60} minutes of another side's")
        return lines


def split(labels: Sequence[Label], seed: int) -> Split:
    """Of many random splits, the one that shares out each grade most nearly as wanted, however rare it is."""
    times_s = np.array([label.time.timestamp() if label.time else np.nan for label in labels])
    unit, keys = _groups(labels, times_s)
    names, group_of = np.unique(keys, return_inverse=True)
    calibrating, testing = (max(1, round(len(names) * share)) for share in (_CALIBRATION_SHARE, _TEST_SHARE))
    counts = np.array([len(names) - calibrating - testing, calibrating, testing])
    rng, candidates = generator(seed, Stream.SPLIT), []
    for _ in range(_TRIES if counts.all() and len(names) > 2 else 0):
        sides = rng.permutation(np.repeat([_TRAINING, _CALIBRATION, _TEST], counts))[group_of]
        sides = sides if unit == "camera" else _with_gaps(sides, times_s)
        if np.isin([_TRAINING, _CALIBRATION, _TEST], sides).all():
            candidates.append(sides)
    if not candidates:
        raise TrainingError(
            f"these {len(labels)} pictures are too few or too alike to keep some apart for testing; "
            f"give pictures from {_ENOUGH_DAYS} days or more, with their times"
        )
    grades = np.equal.outer([label.grade for label in labels], np.unique([label.grade for label in labels]))
    shares, wanted = grades / grades.sum(0), np.append(counts / len(names), 0)[:, None]
    best = min(candidates, key=lambda sides: float(np.square(np.eye(4)[sides].T @ shares - wanted).sum()))
    training, calibration, test, unused = (
        [labels[place] for place in np.flatnonzero(best == side).tolist()] for side in range(4)
    )
    return Split(unit, training, calibration, test, len(unused))


def _groups(labels: Sequence[Label], times_s: Floats) -> tuple[str, list[str] | Indices]:
    if len({label.camera for label in labels} - {None}) >= _ENOUGH_CAMERAS:
        return "camera", [label.camera or "" for label in labels]
    if len({label.day for label in labels} - {None}) >= _ENOUGH_DAYS:
        return "day", [label.day or "" for label in labels]
    flatters = "for want of cameras or days, so the test pictures share the training pictures' weather"
    if np.isnan(times_s).any():
        return f"likeness, {flatters}", _chains_of_alike(labels)
    return f"stretches of time, {flatters}", np.sort(times_s).searchsorted(times_s) * _STRETCHES // len(
        labels
    )


def _chains_of_alike(labels: Sequence[Label]) -> Indices:
    """Two pictures that look alike are in one group, whatever their names and labels."""
    pictures = (Frame.from_file(label.path).rgb(128, 128) for label in labels)
    thumbnails = np.array(
        [resized(each, _THUMBNAIL_SIDE, _THUMBNAIL_SIDE).ravel() for each in pictures], float
    )
    thumbnails /= np.sqrt(thumbnails.shape[1])
    norms, groups = np.square(thumbnails).sum(1), np.arange(len(labels))
    for place, thumbnail in enumerate(thumbnails):
        alike = norms[:place] + norms[place] - 2 * thumbnails[:place] @ thumbnail < _ALIKE**2
        groups[np.isin(groups, groups[:place][alike])] = place
    return groups


def _with_gaps(sides: Indices, times_s: Floats) -> Indices:
    """Fog lasts past midnight, and past the end of a stretch. The smaller side keeps its pictures."""
    sides = sides.copy()
    for kept in (_TEST, _CALIBRATION):
        kept_s = np.sort(times_s[(sides == kept) & ~np.isnan(times_s)])
        is_near = kept_s.searchsorted(times_s + _GAP_S) > kept_s.searchsorted(times_s - _GAP_S, "right")
        sides[is_near & (sides < kept)] = _UNUSED
    return sides
