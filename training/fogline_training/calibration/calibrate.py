"""A bundle with a correction for each camera that its labels improve. No torch."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fogline_models.errors import writing_into
from fogline_models.inference.bundle import MANIFEST_FILE, Bundle, checksum, site_file
from fogline_models.inference.files import grade_files
from fogline_models.inference.fusion import Estimate
from fogline_models.inference.grader import Grader
from fogline_models.inference.site import SiteCorrection, contrast_features, layout, sparing
from fogline_models.media.pixels import Floats
from fogline_models.reading import CEILING_M, CLEAR_M, FOG_M
from fogline_training.calibration.site_fitting import Observations, fitted_and_tried
from fogline_training.data.label import Label
from fogline_training.data.sources import Labels
from fogline_training.errors import TrainingError
from fogline_training.progress import reported

_LEAST_DAYS, _LEAST_FOGGY_DAYS = 3, 2
_LEAST_GAIN = 0.05


@dataclass(frozen=True)
class CalibrationResult:
    correction: SiteCorrection | None
    why: str


def calibrate(labels: Labels, out: Path, start: Bundle) -> dict[str, CalibrationResult]:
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
    with writing_into(out):
        _write(out, start, {camera: each.correction for camera, each in verdicts.items()})
    return verdicts


def _observed(labels: Sequence[Label], grader: Grader, faults: list[str]) -> Observations | None:
    rows = []
    outcomes = grade_files([label.path for label in labels], grader)
    job = f"grading {labels[0].camera or 'the pictures'}"
    for label, outcome in zip(reported(labels, job), outcomes, strict=True):
        if (estimate := outcome.estimate) is None or (picture := outcome.pixels) is None:
            faults.append(f"{label.path}: {outcome.fault}")
        elif label.day is None:
            faults.append(f"{label.path}: no time, so its day is unknown")
        elif estimate.fault:
            faults.append(f"{label.path}: the picture is unusable ({estimate.fault})")
        else:
            seen = estimate.distribution, contrast_features(picture), layout(picture), estimate.sees_to_m
            rows.append((*seen, label.typical_m, label.day))
    return Observations(*map(np.array, zip(*rows, strict=True))) if rows else None


def _verdict(labels: Sequence[Label], grader: Grader, faults: list[str]) -> CalibrationResult:
    seen = _observed(labels, grader, faults)
    if seen is None or len(set(seen.days)) < _LEAST_DAYS:
        return CalibrationResult(
            None, f"it takes usable pictures from {_LEAST_DAYS} days or more to check a correction"
        )
    # Without fog, a correction would learn to answer "clear" and be right every time.
    if len(set(seen.days[seen.true_m < FOG_M])) < _LEAST_FOGGY_DAYS:
        return CalibrationResult(
            None, f"it takes fog under {FOG_M} m on {_LEAST_FOGGY_DAYS} days or more to check one"
        )
    error_before, wrong_before = _score(seen.distributions, seen, grader)
    log_edges = grader.fusion.log_edges
    correction, tried = fitted_and_tried(seen, log_edges)
    # A few foggy days may be too few to improve on the alerts, and yet the thin haze can be put right.
    for spares_under_m, scope in ((0, ""), (FOG_M, f"from {FOG_M} m up, ")):
        error, wrong = _score(sparing(seen.distributions, tried, log_edges, spares_under_m), seen, grader)
        why = (
            f"{scope}on days left out, the error went from {np.expm1(error_before):.0%} "
            f"to {np.expm1(error):.0%}, and missed or false alerts from {wrong_before} to {wrong}"
        )
        if error < error_before * (1 - _LEAST_GAIN) and wrong <= wrong_before:
            return CalibrationResult(replace(correction, spares_under_m=np.array(spares_under_m, float)), why)
    return CalibrationResult(None, why)


def _score(distributions: Floats, seen: Observations, grader: Grader) -> tuple[float, int]:
    """The mean error in log metres, rare grades weighted up, and the frames that alert wrongly."""
    views = zip(distributions, seen.sees_to_m.tolist(), strict=True)
    estimates = (Estimate(distribution, None, sees_to_m, None) for distribution, sees_to_m in views)
    read_m = np.array([grader.fusion.reading(each).visibility_m for each in estimates])
    errors = np.abs(np.log(read_m / np.minimum(seen.true_m, CEILING_M)))
    wrong = np.where(read_m < FOG_M, seen.true_m >= CLEAR_M, seen.true_m < FOG_M)
    return float(np.average(errors, weights=np.sqrt(seen.rarity))), int(wrong.sum())


def _write(out: Path, start: Bundle, corrections: Mapping[str, SiteCorrection | None]) -> None:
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
