"""`fogline grade`."""

from pathlib import Path
from typing import Annotated

import typer

from fogline_models.inference.devices import Device, Precision


def grade(
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Pictures, folders or videos.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one Reading a line.")] = False,
    model: Annotated[
        Path | None,
        typer.Option(envvar="FOGLINE_MODEL", help="A bundle's folder, in place of the shipped one."),
    ] = None,
    annotate: Annotated[
        Path | None, typer.Option(help="Write each picture here, with its reading and farthest region drawn.")
    ] = None,
    every: Annotated[
        float, typer.Option(min=0.01, help="Seconds between the frames taken from a video.")
    ] = 10,
    camera: Annotated[str | None, typer.Option(help="The id of the camera that took them all.")] = None,
    device: Annotated[Device, typer.Option(envvar="FOGLINE_DEVICE")] = "auto",
    precision: Annotated[Precision, typer.Option(help="`float`: no int8, and no shortcut.")] = "auto",
    batch_size: Annotated[
        int | None, typer.Option(min=1, max=32, help="Pictures to a pass; 4 on a CPU, 32 on a GPU.")
    ] = None,
) -> None:
    """Grade the visibility in pictures, folders and videos. Exits with 1 if any could not be read."""
    from fogline.cli.annotate import Annotator
    from fogline.cli.grade_report import GradePrinter
    from fogline_models.files import find_files, grade_files
    from fogline_models.grader import Grader

    found = find_files(inputs, Annotator.SUFFIX)
    grader = Grader(model, device, precision=precision, batch_size=batch_size)
    annotator = Annotator(annotate) if annotate else None
    with GradePrinter(as_json, len(found.paths)) as report:
        for outcome in grade_files(
            found.paths, grader, every, [camera] * len(found.paths), annotator is not None
        ):
            report.add(outcome)
            if annotator and outcome.reading and outcome.frame:
                annotator.write(outcome.frame, outcome.reading)
    report.conclude(found.passed_over)
    raise typer.Exit(1 if report.failures else 0)
