"""A bundle with a correction for each view that its labels improve. No torch."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fogline_models.errors import PictureError, writing_into
from fogline_models.frame import Frame
from fogline_models.grader import Grader
from fogline_models.inference import bundle
from fogline_models.inference.bundle import FITTED_FILE, MANIFEST_FILE, Bundle, checksum, site_file
from fogline_models.inference.signature import ViewSignature
from fogline_models.inference.site import Site, contrast_features
from fogline_models.inference.site_views import find_view
from fogline_models.media.regions import Framing
from fogline_models.reading import FOG_M
from fogline_training.calibration.site_fitting import Observations, fit_and_check
from fogline_training.calibration.views import distinct_views
from fogline_training.data.fitted_record import FittedRecord
from fogline_training.data.label import Label
from fogline_training.data.sources import Labels
from fogline_training.errors import TrainingError
from fogline_training.evaluation.evaluate import camera_framings, grade_labels

_VIEW_SAMPLES = 400


@dataclass(frozen=True)
class CameraResult:
    camera: str  # "" where the labels name none.
    site: Site
    labels: list[Label]  # Those that its corrections were fitted to.
    lines: list[str]  # What was done and why, for the user.


def calibrate_bundle(
    labels: Labels, out: Path, start: Bundle, listed: Mapping[str, Framing]
) -> list[CameraResult]:
    """`listed` has the settings' regions and masks. Pictures that cannot be used join the labels' faults."""
    if (out / MANIFEST_FILE).exists():
        raise TrainingError(f"{out} already holds a bundle; choose another --out")
    by_camera: dict[str, list[Label]] = defaultdict(list)
    for label in labels.usable:
        by_camera[label.camera or ""].append(label)
    if done := sorted(by_camera.keys() & set(start.manifest.sites)):
        raise TrainingError(
            f"{start.folder} already corrects the camera {done[0]!r}; calibrate the bundle it was made from"
        )
    grader, framings = Grader(start.folder).uncorrected(), camera_framings(labels.usable, listed)
    results = [
        _calibrate_camera(camera, its_labels, framings.get(camera, Framing()), grader, labels.faults)
        for camera, its_labels in by_camera.items()
    ]
    with writing_into(out):
        _write(out, start, [each for each in results if each.labels])
    return results


def _calibrate_camera(
    camera: str, labels: Sequence[Label], framing: Framing, grader: Grader, faults: list[str]
) -> CameraResult:
    name, views = camera or "The camera", _learn_views(labels, framing, grader)
    by_view, rows = defaultdict(list), defaultdict(list)
    for label, outcome in grade_labels(
        labels, grader, {camera: framing}, f"grading {camera or 'the pictures'}"
    ):
        if (estimate := outcome.estimate) is None or (picture := outcome.pixels) is None:
            faults.append(f"{label.path}: {outcome.fault}")
        elif label.day is None:
            faults.append(f"{label.path}: no time, so its day is unknown")
        elif estimate.fault:
            faults.append(f"{label.path}: the picture is unusable ({estimate.fault})")
        else:
            view = find_view(ViewSignature.of(picture), views, is_their_camera=True)
            by_view[view].append(label)
            rows[view].append((estimate.distribution, contrast_features(picture), label.typical_m, label.day))
    result = CameraResult(camera, Site(framing, views, [None] * len(views)), [], [])
    if framing != Framing():
        roi, masks = framing.cells()
        result.lines.append(f"{name}: graded with roi {roi or 'none'} and masks {masks or 'none'}")
    shown = [view for view in range(len(views)) if view in by_view]
    for view in shown:
        its_labels = by_view[view]
        correction, why = fit_and_check(
            Observations(*map(np.array, zip(*rows[view], strict=True))), grader.fusion
        )
        which = f", view {view + 1} ({len(its_labels)} pictures, such as {its_labels[0].path.name})"
        outcome_text = "corrected" if correction else "left as it was"
        result.lines.append(f"{name}{which if len(views) > 1 else ''}: {outcome_text}; {why}")
        result.site.corrections[view] = correction
        result.labels.extend(its_labels if correction else [])
    if not shown:
        why = f"it takes several usable pictures of one view, with times, in {FOG_M} m or more"
        result.lines.append(f"{name}: left as it was; {why}")
    elif strays := by_view[None]:
        result.lines.append(
            f"{name}: pictures of no regular view, left out: {len(strays)}, such as {strays[0].path.name}"
        )
    return result


def _learn_views(labels: Sequence[Label], framing: Framing, grader: Grader) -> list[ViewSignature]:
    """From pictures with no fog, or a whiteout would count as a view of its own."""
    paths = [label.path for label in labels if label.typical_m >= FOG_M]
    signatures = []
    # At random, since every tenth frame may be the same stop on a camera's tour.
    for place in np.random.default_rng(0).permutation(len(paths))[:_VIEW_SAMPLES]:
        with suppress(PictureError):  # It is reported when it is graded.
            picture = grader.prepare(Frame.from_file(paths[place]), framing.roi, framing.masks)
            signatures.append(ViewSignature.of(picture))
    return distinct_views(signatures)


def _write(out: Path, start: Bundle, corrected: Sequence[CameraResult]) -> None:
    manifest = start.manifest
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        folder = Path(scratch)
        for name in manifest.sha256:
            shutil.copyfile(start.verified(name), folder / name)
        if corrected:
            FittedRecord.of(start).including(label for each in corrected for label in each.labels).save(
                folder
            )
            for each in corrected:
                each.site.save(folder / site_file(each.camera))
            written = [FITTED_FILE, *(site_file(each.camera) for each in corrected)]
            changes = {
                "format": bundle.FORMAT,
                "sha256": manifest.sha256 | {name: checksum(folder / name) for name in written},
                "sites": tuple(sorted([*manifest.sites, *(each.camera for each in corrected)])),
            }
            manifest = manifest.model_copy(update=changes).named()
        Bundle(folder, manifest).move_to(out)
