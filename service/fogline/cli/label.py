"""`fogline label`."""

from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

import typer

from fogline.cli.options import Column
from fogline_models.errors import FoglineError, writing_into


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise typer.BadParameter(f"{name} is not a time zone such as UTC or Europe/London") from error


def label(
    frames: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="Pictures; a folder to a camera.")
    ],
    sensor: Annotated[Path, typer.Argument(help="The sensor's log, as text or a workbook.")],
    out: Annotated[
        Path | None, typer.Option(help="The labels CSV. By default, labels.csv in FRAMES.")
    ] = None,
    units: Annotated[
        Literal["m", "km", "miles", "feet"] | None, typer.Option(help="Needed unless the log's header says.")
    ] = None,
    timezone: Annotated[
        ZoneInfo | None, typer.Option(parser=_zone, metavar="ZONE", help="Of times that state none.")
    ] = None,
    sensor_timezone: Annotated[
        ZoneInfo | None, typer.Option(parser=_zone, metavar="ZONE", help="If the sensor's clock differs.")
    ] = None,
    tolerance: Annotated[
        float, typer.Option(min=0, help="Most seconds between a frame and its measurement.")
    ] = 300,
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="For a log with dates such as 03/04/2026."),
    ] = None,
    camera: Annotated[str | None, typer.Option(help="The camera's id, if all frames are from one.")] = None,
    column: Column = None,
) -> None:
    """Write a labels CSV by joining frames to a sensor's log on time."""
    from fogline.cli.grade_report import print_faults
    from fogline_models.media.columns import given_columns
    from fogline_training.data.joining import Joining, assumes_utc, join_labels
    from fogline_training.data.sensor_log import read_sensor_log
    from fogline_training.data.sources import LIST_FILE, write_labels

    out = out or frames / LIST_FILE
    if out.exists():
        raise FoglineError(f"{out} exists already; remove it or choose another --out")
    log = read_sensor_log(sensor, units, day_first, given_columns(column or ()))
    how = Joining(tolerance, timezone, sensor_timezone, camera)
    print_faults(log.notes)
    if assumes_utc(log, how):
        print_faults(["this log is in UTC; frames' times are taken as UTC too, unless you give --timezone"])
    labels = join_labels(frames, log, how)
    print_faults(log.faults + labels.faults)
    if not labels.usable:
        hint = "; check --timezone and --tolerance" if labels.faults else ""
        raise FoglineError(f"no picture in {frames} matches a measurement{hint}")
    with writing_into(out.parent):
        write_labels(out, labels.usable)
    typer.echo(
        f"{len(labels.usable)} frames labelled in {out}; {len(labels.faults)} not matched, "
        f"and {len(log.faults)} rows of the log left out"
    )
