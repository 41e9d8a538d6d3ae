"""`fogline calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from fogline.cli.evaluate import listed_framings
from fogline.cli.options import Config


def calibrate(
    labels: Annotated[
        Path, typer.Argument(exists=True, help="A labels CSV with `time`, and best with `camera`.")
    ],
    out: Annotated[Path, typer.Option(help="Where the calibrated bundle goes.")],
    model: Annotated[
        Path | None, typer.Option(help="The bundle to calibrate, in place of the shipped one.")
    ] = None,
    config: Config = None,
) -> None:
    """Fit each camera's readings to a sensor's. A view that does not gain keeps the original."""
    from fogline.cli.grade_report import print_faults, printable
    from fogline_models.inference.bundle import Bundle
    from fogline_training.calibration.calibrate import calibrate_bundle
    from fogline_training.data.sources import read_labels
    from fogline_training.progress import show_progress

    show_progress()
    labelled = read_labels(labels)
    results = calibrate_bundle(labelled, out, Bundle.open(model), listed_framings(config))
    print_faults(labelled.faults)
    for result in results:
        for line in result.lines:
            typer.echo(printable(line))
    typer.echo(f"Use it with --model {out}")
