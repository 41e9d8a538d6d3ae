"""A bundle with a correction for each camera that its labels improve. No torch."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fogline_models.bundle import MANIFEST_FILE, Bundle, checksum, site_file
from fogline_models.errors import PictureError
from fogline_models.frame import Frame
from fogline_models.grader import Grader
from fogline_models.pixels import Floats
from fogline_models.scales import CEILING_M, GRADE_CUTS_M
from fogline_models.site import SiteCorrection, contrast_features, layout
from fogline_training.errors import TrainingError
from fogline_training.labels.label import Label
from fogline_training.labels.sources import Labels
from fogline_training.progress import reported
from fogline_training.site_fitting import Observations, fitted_and_tried

_LEAST_DAYS, _LEAST_FOGGY_DAYS = 3, 2
_LEAST_GAIN = 0.05
_CLEAR_M, _ALERT_M = GRADE_CUTS_M[-1], GRADE_CUTS_M[-2]


@dataclass(frozen=True)
class Verdict:
    correction: SiteCorrection | None
    why: str


def calibrate(labels: Labels, out: Path, start: Bundle) -> dict[str, Verdict]:
    """Pictures that cannot be used join the labels' faults. A camera without a name is called ""."""
    if (out / MANIFEST_FILE).exists():
        raise TrainingError(f"{out} already holds a bundle; choose another --out")
    grader = Grader(start.folder).uncorrected()
    by_camera: dict[str, list[Label]] = defaultdict(list)
    for label in labels.usable:
        by_camera[label.camera or ""].append(label)
    if done := sorted(by_camera.keys() & set(start.manifest.sites)):
        raise TrainingError(
            f"{start.folder} already corrects the camera {done[0]!r}; calibrate the bundle it was made from"
        )
    verdicts = {camera: _verdict(each, grader, labels.faults) for camera, each in by_camera.items()}
    try:
        _write(out, start, {camera: each.correction for camera, each in verdicts.items()})
    except OSError as error:
        raise TrainingError(f"{out} cannot be written to: {error.strerror}") from error
    return verdicts


def _observed(labels: Sequence[Label], grader: Grader, faults: list[str]) -> Observations | None:
    rows = []
    for label in reported(labels, f"grading {labels[0].camera or 'the pictures'}"):
        try:
            picture = grader.prepare(Frame.from_file(label.path))
        except PictureError as error:
            faults.append(f"{label.path}: {error}")
            continue
        if label.day is None:
            faults.append(f"{label.path}: no time, so its day is unknown")
        elif (estimate := grader.assess([picture])[0]).fault:
            faults.append(f"{label.path}: the picture is unusable ({estimate.fault})")
        else:
            rows.append(
                (
                    estimate.distribution,
                    contrast_features(picture),
                    layout(picture),
                    label.typical_m,
                    label.day,
                )
            )
    return Observations(*map(np.array, zip(*rows, strict=True))) if rows else None


def _verdict(labels: Sequence[Label], grader: Grader, faults: list[str]) -> Verdict:
    seen = _observed(labels, grader, faults)
    if seen is None or len(set(seen.days)) < _LEAST_DAYS:
        return Verdict(
            None, f"it takes usable pictures from {_LEAST_DAYS} days or more to check a correction"
        )
    # Without fog, a correction would learn to answer "clear" and be right every time.
    if len(set(seen.days[seen.true_m < _ALERT_M])) < _LEAST_FOGGY_DAYS:
        return Verdict(
            None, f"it takes fog under {_ALERT_M} m on {_LEAST_FOGGY_DAYS} days or more to check one"
        )
    error_before, wrong_before = _score(seen.distributions, seen, grader)
    # A few foggy days may be too few to improve on the alerts, and yet the thin haze can be put right.
    for spares_under_m, scope in ((0, ""), (_ALERT_M, f"from {_ALERT_M} m up, ")):
        correction, tried = fitted_and_tried(seen, grader.fusion.log_edges, spares_under_m)
        error, wrong = _score(tried, seen, grader)
        why = (
            f"{scope}on days left out, the error went from {np.expm1(error_before):.0%} "
            f"to {np.expm1(error):.0%}, and missed or false alerts from {wrong_before} to {wrong}"
        )
        if error < error_before * (1 - _LEAST_GAIN) and wrong <= wrong_before:
            return Verdict(correction, why)
    return Verdict(None, why)


def _score(distributions: Floats, seen: Observations, grader: Grader) -> tuple[float, int]:
    """The mean error in log metres, rare grades weighted up, and the frames that alert wrongly."""
    read_m = np.array([grader.fusion.quantiles_m(each)[1] for each in distributions])
    errors = np.abs(np.log(read_m / np.minimum(seen.true_m, CEILING_M)))
    wrong = np.where(read_m < _ALERT_M, seen.true_m >= _CLEAR_M, seen.true_m < _ALERT_M)
    return float(np.average(errors, weights=np.sqrt(seen.rarity))), int(wrong.sum())


def _write(out: Path, start: Bundle, corrections: Mapping[str, SiteCorrection | None]) -> None:
    out.mkdir(parents=True, exist_ok=True)
    sha256, sites = dict(start.manifest.sha256), set(start.manifest.sites)
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        folder = Path(scratch)
        for name in sha256:
            shutil.copyfile(start.verified(name), folder / name)
        for camera, correction in corrections.items():
            if correction:
                correction.save(folder / site_file(camera))
                sha256[site_file(camera)] = checksum(folder / site_file(camera))
                sites.add(camera)
        manifest = start.manifest.model_copy(update={"sha256": sha256, "sites": tuple(sorted(sites))})
        Bundle(folder, manifest.named()).move_to(out)
