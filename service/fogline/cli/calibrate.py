"""`fogline calibrate`."""

from pathlib import Path
from typing import Annotated

import typer


def calibrate(
    labels: Annotated[
        Path, typer.Argument(exists=True, help="A labels CSV with `time`, and best with `camera`.")
    ],
    out: Annotated[Path, typer.Option(help="Where the calibrated bundle goes.")],
    model: Annotated[
        Path | None, typer.Option(help="The bundle to calibrate, in place of the shipped one.")
    ] = None,
) -> None:
    """Fit each camera's readings to a sensor's. A camera that does not gain keeps the original."""
    from fogline.cli.grade_report import print_faults, printable
    from fogline_models.inference.bundle import Bundle
    from fogline_training.calibration import calibrate as calibration
    from fogline_training.data.sources import read_labels
    from fogline_training.progress import show_progress

    show_progress()
    labelled = read_labels(labels)
    verdicts = calibration.calibrate(labelled, out, Bundle.open(model))
    print_faults(labelled.faults)
    for camera, verdict in verdicts.items():
        outcome = "corrected" if verdict.correction else "left as it was"
        typer.echo(printable(f"{camera or 'The camera'}: {outcome}; {verdict.why}"))
    typer.echo(f"Use it with --model {out}")
