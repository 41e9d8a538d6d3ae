"""`fogline replay`."""

from pathlib import Path
from typing import Annotated

import typer

from fogline.cli.options import Config, Model


def replay(
    labels: Annotated[
        Path,
        typer.Argument(exists=True, help="A CSV with file and time, and optionally camera and visibility_m."),
    ],
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one Reading a line, with the severity in force as `alert`.")
    ] = False,
    model: Model = None,
    config: Config = None,
) -> None:
    """Run an archive through the camera pipeline in order of time, and score its alerts by the labels."""
    from fogline.cameras.reloading import CameraFiles
    from fogline.cli.grade_report import print_faults
    from fogline.cli.replay_report import ReplayPrinter
    from fogline.config.settings import load_settings
    from fogline.views.replay import Archived, replay_archive
    from fogline_models.grader import Grader
    from fogline_training.data.timeline import read_timeline

    settings, timeline = load_settings(config, model=model), read_timeline(labels)
    print_faults(timeline.faults)
    pictures = [Archived(each.path, each.camera, each.time) for each in timeline.moments]
    grader, cameras = Grader(settings.model, settings.device), CameraFiles(settings).cameras
    report = ReplayPrinter(as_json)
    results = replay_archive(pictures, grader, cameras, settings.alerts, settings.interval_s)
    for moment, result in zip(timeline.moments, results, strict=True):
        report.add(moment, result)
    report.conclude(settings.alerts.steps[0].below_m)
    raise typer.Exit(1 if report.failures or timeline.faults else 0)
