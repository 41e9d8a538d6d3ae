"""The `fogline` command. Each command imports what it needs only when it runs."""

import sys
from typing import Annotated

import typer

from fogline.cli.calibrate import calibrate
from fogline.cli.cameras import cameras
from fogline.cli.demo import demo
from fogline.cli.evaluate import evaluate
from fogline.cli.grade import grade
from fogline.cli.label import label
from fogline.cli.probe import probe
from fogline.cli.records import backup, evidence, report, restore
from fogline.cli.replay import replay
from fogline.cli.serve import serve, worker
from fogline.cli.train import export, train
from fogline.cli.user import user
from fogline.runtime.logs import configure_logging
from fogline_models.errors import FoglineError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    demo,
    grade,
    serve,
    worker,
    cameras,
    probe,
    replay,
    evidence,
    report,
    backup,
    restore,
    label,
    train,
    export,
    calibrate,
    evaluate,
):
    app.command()(command)
app.add_typer(user, name="user")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"fogline {version('fogline')}")
        raise typer.Exit


@app.callback()
def _fogline(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Highway cameras as visibility sensors."""
    configure_logging("info")


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="fogline")
    except FoglineError as error:
        print(f"fogline: {error}", file=sys.stderr)
        sys.exit(2)
