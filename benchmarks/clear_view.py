"""What a camera's clear view is worth: python -m benchmarks.clear_view DATA"""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import typer

from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import Sample
from fogline.cameras.camera import DEFAULT_INTERVAL_S
from fogline.views import pipeline
from fogline.views.replay import Archived, replay_archive
from fogline.views.tracker import CameraTracker
from fogline_models.frame import Frame
from fogline_models.grader import Grader
from fogline_models.inference.fusion import Estimate
from fogline_models.media.pixels import Pixels
from fogline_models.reading import CEILING_M, CLEAR_M, FOG_M
from fogline_training.data.timeline import read_timeline
from fogline_training.evaluation.alert_scores import Watched, alert_scores
from fogline_training.synthetic.road_view import RoadView

_START = datetime(2026, 12, 1, tzinfo=UTC)
_RENDERED_CAMERAS, _CLEAR_M = range(100, 140), 20_000
_RENDERED_M = (60, 150, 300, 420, 700, 1400)


class _NetworksAlone(Grader):
    """A calibrated estimate is one that the clear view leaves as it is."""

    def assess(self, *arguments: Any, **options: Any) -> list[Estimate]:
        return [replace(each, calibrated=True) for each in super().assess(*arguments, **options)]


def _one_camera_m(grader: Grader, pictures: Sequence[Pixels]) -> list[int | None]:
    """The pictures are an hour apart, so none is smoothed with another."""
    times = [_START + timedelta(hours=number) for number in range(len(pictures))]
    samples = [Sample("k", time, time, pixels, "") for time, pixels in zip(times, pictures, strict=True)]
    return [each.reading.visibility_m for each in pipeline.grade(grader, samples, {"k": CameraTracker()})]


def _archive(grader: Grader, listing: Path) -> Iterator[tuple[str, str]]:
    moments = read_timeline(listing).moments
    pictures = [Archived(each.path, each.camera, each.time) for each in moments]
    replayed = replay_archive(pictures, grader, {}, AlertPolicy(), DEFAULT_INTERVAL_S)
    results = list(zip(moments, replayed, strict=True))
    watched = [
        Watched(at.time.timestamp(), at.span_m, seen.alert.id if seen.alert else None) for at, seen in results
    ]
    scores, name = alert_scores([watched], FOG_M), listing.parent.name
    yield f"{name}: fog events caught", f"{len(scores.delays_s)} of {scores.events}"
    yield f"{name}: their frames with an alert", f"{scores.event_frames_alerted} of {scores.event_frames}"
    if scores.clear_frames:
        yield f"{name}: clear frames with an alert", f"{scores.clear_frames_alerted} of {scores.clear_frames}"
        yield f"{name}: false alerts per camera-day", f"{scores.false_alerts / scores.camera_days:.2f}"
        read = [
            (at.span_m[0], seen.reading.visibility_m) for at, seen in results if at.span_m and seen.reading
        ]
        true_m, read_m = np.array(read, float).T
        yield (
            f"{name}: over 2,000 m, read under 1,000 m",
            f"{(read_m[true_m > CEILING_M] < CLEAR_M).mean():.1%}",
        )
        yield f"{name}: under 500 m, read under 500 m", f"{(read_m[true_m < FOG_M] < FOG_M).mean():.0%}"


def _clear_stills(grader: Grader, folder: Path) -> Iterator[tuple[str, str]]:
    cameras = defaultdict(list)
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["split"] == "test":
                cameras[row["camera"]].append(grader.prepare(Frame.from_file(folder / row["file"])))
    # Each camera's first still stands in for its first three, so that there is a view to compare with.
    later = [m for each in cameras.values() for m in _one_camera_m(grader, [each[0]] * 2 + each)[3:] if m]
    yield (
        "road-cameras test: later stills read under 500 m",
        f"{sum(m < FOG_M for m in later)} of {len(later)}",
    )


def _rendered(grader: Grader) -> Iterator[tuple[str, str]]:
    rows = []
    for seed in _RENDERED_CAMERAS:
        view, weather_m = RoadView(seed, 320, 180), [_CLEAR_M] * 3 + list(_RENDERED_M)
        frames = [Frame.from_rgb(view.render(20 * turn, metres)) for turn, metres in enumerate(weather_m)]
        rows.append(_one_camera_m(grader, [grader.prepare(frame) for frame in frames])[3:])
    read_m, is_fog = np.array(rows, float), np.array(_RENDERED_M) < FOG_M
    for name, part in [("fog", read_m[:, is_fog]), ("mist", read_m[:, ~is_fog])]:
        yield f"Synthetic cameras: {name} read under 500 m", f"{(part < FOG_M).sum()} of {part.size}"


def _figures(grader: Grader, data: Path) -> Iterator[tuple[str, str]]:
    for name in ("mountain-highway", "airport-night"):
        yield from _archive(grader, data / name / "labels.csv")
    yield from _clear_stills(grader, data / "road-cameras")
    yield from _rendered(grader)


def main(data: Path) -> None:
    print("| | With the clear view | Without |\n|---|---|---|")
    for (name, ours), (_, alone) in zip(
        _figures(Grader(), data), _figures(_NetworksAlone(), data), strict=True
    ):
        print(f"| {name} | {ours} | {alone} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
