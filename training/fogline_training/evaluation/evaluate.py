"""Grades labelled pictures with a bundle, and scores it as a whole and by group."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, computed_field

from fogline_models.files import Outcome, grade_files
from fogline_models.frame import Frame
from fogline_models.grader import Grader
from fogline_models.inference.bundle import Bundle
from fogline_models.inference.site import SiteCorrections
from fogline_models.media.pixels import Pixels
from fogline_models.media.regions import Framing, in_whole_picture
from fogline_training.data.fitted_record import FittedRecord
from fogline_training.data.label import Label
from fogline_training.data.sources import Labels
from fogline_training.errors import TrainingError
from fogline_training.evaluation.scores import Pair, Scores, score_pairs
from fogline_training.progress import reported

_DAY_HOURS = range(6, 18)


class FittedOn(BaseModel):
    """How many of the pictures that were scored are not new to the bundle."""

    pictures: int
    same_day: int  # Others, from a camera and day that it was fitted on.


class BundleScores(BaseModel):
    model: str
    variants: dict[str, str]
    fitted_on: FittedOn | None  # None for a bundle that keeps no record.
    overall: Scores
    by_camera: dict[str, Scores]
    by_light: dict[str, Scores]

    @property
    def warning(self) -> str | None:
        if (fitted := self.fitted_on) is None:
            return f"{self.model} keeps no record of its training pictures, so these may be among them."
        if not (fitted.pictures or fitted.same_day):
            return None
        return (
            f"{self.model} was trained or calibrated on {fitted.pictures} of these {self.overall.pictures} "
            f"pictures, and on the same camera and day as {fitted.same_day} more. Its figures flatter it."
        )


class EvaluationReport(BaseModel):
    format: Literal[1] = 1
    labels: str
    left_out: list[str]
    bundles: list[BundleScores]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def warnings(self) -> list[str]:
        return [each.warning for each in self.bundles if each.warning]


@dataclass(frozen=True)
class Evaluation:
    scores: BundleScores
    pairs: list[Pair]
    faults: list[str]


def without_confirmations(labels: Labels) -> Labels:
    """An operator's confirmation repeats the model's own figure, so it cannot test it."""
    usable = [label for label in labels.usable if not label.confirmed]
    if not usable:
        raise TrainingError("every label only confirms the model's own figure, so none can test it")
    count = len(labels.usable) - len(usable)
    note = [f"labels that only confirm the model's own figure: {count} left out"] if count else []
    return Labels(usable, labels.faults + note)


def camera_framings(labels: Sequence[Label], listed: Mapping[str, Framing]) -> dict[str, Framing]:
    """Each camera's region and masks: those in the settings, or else those of its latest label."""
    in_order = sorted(labels, key=lambda label: label.time.timestamp() if label.time else 0)
    return {label.camera or "": label.framing for label in in_order if label.framing} | dict(listed)


def grade_labels(
    labels: Sequence[Label], grader: Grader, framings: Mapping[str, Framing], job: str
) -> Iterator[tuple[Label, Outcome]]:
    def prepare(frame: Frame, camera: str | None) -> Pixels:
        framing = framings.get(camera or "", Framing())
        return grader.prepare(frame, framing.roi, framing.masks)

    paths, cameras = [label.path for label in labels], [label.camera for label in labels]
    return zip(
        reported(labels, job), grade_files(paths, grader, cameras=cameras, prepare=prepare), strict=True
    )


def evaluate_bundle(labels: Sequence[Label], bundle: Bundle, listed: Mapping[str, Framing]) -> Evaluation:
    grader, sites = Grader(bundle.folder), SiteCorrections(bundle)
    framings = {camera: sites.framing(camera) for camera in grader.sites} | camera_framings(labels, listed)
    pairs, faults = [], []
    for label, outcome in grade_labels(labels, grader, framings, f"grading with {grader.model}"):
        if (reading := outcome.reading) is None:
            faults.append(f"{outcome.source}: {outcome.fault}")
            continue
        if reading.region and (roi := framings.get(label.camera or "", Framing()).roi):
            reading = reading.model_copy(update={"region": in_whole_picture(reading.region, roi)})
        pairs.append(Pair(label, reading))
    if not pairs:
        raise TrainingError(f"none of the pictures can be read; the first is {faults[0]}")
    scores = BundleScores(
        model=grader.model,
        variants=grader.variants,
        fitted_on=_fitted_on([pair.label for pair in pairs], FittedRecord.of(bundle)),
        overall=score_pairs(pairs),
        by_camera=_grouped(pairs, lambda label: label.camera or "unknown"),
        by_light=_grouped(pairs, _light),
    )
    return Evaluation(scores, pairs, faults)


def _fitted_on(labels: Sequence[Label], record: FittedRecord) -> FittedOn | None:
    if not record.fingerprints:
        return None
    others = [label for label in labels if not record.has_picture(label)]
    return FittedOn(pictures=len(labels) - len(others), same_day=sum(map(record.has_day, others)))


def _light(label: Label) -> str:
    return "unknown" if label.time is None else "day" if label.time.hour in _DAY_HOURS else "night"


def _grouped(pairs: Sequence[Pair], group_of: Callable[[Label], str]) -> dict[str, Scores]:
    groups = defaultdict(list)
    for pair in pairs:
        groups[group_of(pair.label)].append(pair)
    return {name: score_pairs(groups[name]) for name in sorted(groups)}
