"""Grades labelled pictures with a bundle, and scores it as a whole and by group."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from fogline_models.inference.files import grade_files
from fogline_models.inference.grader import Grader
from fogline_training.data.label import Label
from fogline_training.errors import TrainingError
from fogline_training.evaluation.scores import Pair, Scores, score_pairs
from fogline_training.progress import reported

_DAY_HOURS = range(6, 18)


class BundleScores(BaseModel):
    model: str
    variants: dict[str, str]
    overall: Scores
    by_camera: dict[str, Scores]
    by_light: dict[str, Scores]


class EvaluationReport(BaseModel):
    format: Literal[1] = 1
    labels: str
    left_out: list[str]
    bundles: list[BundleScores]


@dataclass(frozen=True)
class Evaluation:
    scores: BundleScores
    pairs: list[Pair]
    faults: list[str]


def evaluate_bundle(labels: Sequence[Label], model: Path | None) -> Evaluation:
    grader = Grader(model)
    pairs, faults = [], []
    outcomes = grade_files(
        [label.path for label in labels], grader, cameras=[label.camera for label in labels]
    )
    for label, outcome in zip(reported(labels, f"grading with {grader.model}"), outcomes, strict=True):
        if outcome.reading:
            pairs.append(Pair(label, outcome.reading))
        else:
            faults.append(f"{outcome.source}: {outcome.fault}")
    if not pairs:
        raise TrainingError(f"none of the pictures can be read; the first is {faults[0]}")
    scores = BundleScores(
        model=grader.model,
        variants=grader.variants,
        overall=score_pairs(pairs),
        by_camera=_grouped(pairs, lambda label: label.camera or "unknown"),
        by_light=_grouped(pairs, _light),
    )
    return Evaluation(scores, pairs, faults)


def _light(label: Label) -> str:
    return "unknown" if label.time is None else "day" if label.time.hour in _DAY_HOURS else "night"


def _grouped(pairs: Sequence[Pair], group_of: Callable[[Label], str]) -> dict[str, Scores]:
    groups = defaultdict(list)
    for pair in pairs:
        groups[group_of(pair.label)].append(pair)
    return {name: score_pairs(groups[name]) for name in sorted(groups)}
