"""`fogline evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fogline.cli import options
from fogline_models.errors import writing_into

if TYPE_CHECKING:
    from fogline_models.media.regions import Framing


def listed_framings(config: Path | None) -> dict[str, Framing]:
    """The region and masks of each camera in the settings and their inventory."""
    from fogline.cameras.reloading import CameraFiles
    from fogline.config.settings import load_settings
    from fogline_models.media.regions import Framing

    cameras = CameraFiles(load_settings(config)).cameras
    return {name: Framing(camera.roi, camera.masks) for name, camera in cameras.items()}


def evaluate(
    labels: Annotated[
        Path, typer.Argument(exists=True, help="A labels CSV, or a folder of labelled pictures.")
    ],
    model: options.Model = None,
    compare: Annotated[
        Path | None, typer.Option(help="A second bundle to score beside it: a folder, or `shipped`.")
    ] = None,
    out: Annotated[Path, typer.Option(help="Where report.json and report.html go.")] = Path("evaluation"),
    config: options.Config = None,
) -> None:
    """Score a bundle, as it is served, on labelled pictures."""
    from rich.console import Console
    from rich.table import Table

    from fogline.cli.grade_report import print_faults
    from fogline_models.inference.bundle import Bundle
    from fogline_training.data.sources import read_labels
    from fogline_training.evaluation.evaluate import EvaluationReport, evaluate_bundle, without_confirmations
    from fogline_training.evaluation.page import page
    from fogline_training.evaluation.scores import headlines
    from fogline_training.progress import show_progress

    show_progress()
    rivals = [None if compare == Path("shipped") else compare] if compare else []
    bundles = [Bundle.open(each) for each in (model, *rivals)]
    labelled, listed = without_confirmations(read_labels(labels)), listed_framings(config)
    evaluations = [evaluate_bundle(labelled.usable, each, listed) for each in bundles]
    left_out = labelled.faults + evaluations[0].faults
    report = EvaluationReport(
        labels=str(labels), left_out=left_out, bundles=[each.scores for each in evaluations]
    )
    print_faults(left_out)
    table = Table("", *(each.model for each in report.bundles), box=None)
    columns = [headlines(each.overall) for each in report.bundles]
    for name in columns[0]:
        table.add_row(name, *(each[name] for each in columns))
    Console().print(table)
    for warning in report.warnings:
        typer.echo(warning)
    with writing_into(out):
        (out / "report.json").write_text(report.model_dump_json(indent=2), "utf-8")
        (out / "report.html").write_text(page(report, evaluations), "utf-8", "replace")
    typer.echo(f"Wrote report.html and report.json in {out}")
