"""`fogline train` and `fogline export`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from fogline_models.errors import FoglineError

_TRAINING_LIBRARIES = ("torch", "timm", "onnx", "onnxscript", "tensorboard")


def train(
    data: Annotated[
        list[Path] | None, typer.Argument(exists=True, help="Labels CSVs, or folders of labelled pictures.")
    ] = None,
    *,
    clear: Annotated[
        list[Path] | None,
        typer.Option(exists=True, help="Stills that all show clear air. May be repeated."),
    ] = None,
    out: Annotated[Path, typer.Option(help="Where the bundle goes. Run the same command again to resume.")],
    epochs: Annotated[
        int | None, typer.Option(min=1, help="For every network, in place of the recipe's.")
    ] = None,
    recipe: Annotated[
        str | None,
        typer.Option(help="A name or a TOML file. By default own-data, or with --clear, shipped."),
    ] = None,
    start_from: Annotated[Path | None, typer.Option(help="A bundle whose networks to go on from.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
) -> None:
    """Train both networks on your pictures and on rendered fog, and export a bundle."""
    _prepare()
    from fogline_training import train as training
    from fogline_training.fitting.planning import Request

    if manifest := training.train(Request(data or (), clear or (), recipe, epochs, start_from, seed), out):
        _announce(manifest.model, out)


def export(
    run: Annotated[Path, typer.Argument(help="The --out folder of a finished `fogline train`.")],
) -> None:
    """Export a training run's networks to its bundle again."""
    _prepare()
    from fogline_training import train as training
    from fogline_training.fitting.run import Run

    _announce(training.export(Run.open(run)).model, run)


def _prepare() -> None:
    if missing := [name for name in _TRAINING_LIBRARIES if find_spec(name) is None]:
        raise FoglineError(
            f"training needs {', '.join(missing)}: in fogline's folder, run pip install '.[train]'"
        )
    from fogline_training.progress import show_progress

    show_progress()


def _announce(model: str, folder: Path) -> None:
    from fogline_training.fitting.run import TEST_FILE

    typer.echo(f"{model} is ready; use it with --model {folder}")
    if (folder / TEST_FILE).exists():
        typer.echo(
            f"Score it on pictures it has not seen: fogline evaluate {folder / TEST_FILE} --model {folder}"
        )
