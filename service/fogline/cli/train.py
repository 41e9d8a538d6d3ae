"""`fogline train` and `fogline export`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from fogline_models.errors import FoglineError

_TRAINING_LIBRARIES = ("torch", "timm", "onnx", "onnxscript")


def train(
    data: Annotated[
        Path, typer.Argument(exists=True, help="A folder of stills in clear air, or a CSV that lists them.")
    ],
    out: Annotated[Path, typer.Option(help="Where the bundle goes. Run the same command again to resume.")],
    epochs: Annotated[
        int | None, typer.Option(min=1, help="For every network, in place of the recipe's.")
    ] = None,
    recipe: Annotated[str, typer.Option(help="A built-in recipe's name, or a TOML file.")] = "shipped",
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
) -> None:
    """Train both networks on fog rendered over clear stills, and export a bundle."""
    _prepare()
    from fogline_training.recipes import load_recipe

    chosen = load_recipe(recipe)
    from fogline_training import train as training

    manifest = training.train(data, out, chosen.with_epochs(epochs) if epochs else chosen, seed)
    _announce(manifest.model, out)


def export(
    run: Annotated[Path, typer.Argument(help="The --out folder of a finished `fogline train`.")],
) -> None:
    """Export a training run's networks to its bundle again."""
    _prepare()
    from fogline_training import train as training
    from fogline_training.run import Run

    _announce(training.export(Run.open(run)).model, run)


def _prepare() -> None:
    if missing := [name for name in _TRAINING_LIBRARIES if find_spec(name) is None]:
        raise FoglineError(
            f"training needs {', '.join(missing)}: in fogline's folder, run pip install '.[train]'"
        )
    from fogline_training.progress import show_progress

    show_progress()


def _announce(model: str, folder: Path) -> None:
    typer.echo(f"{model} is ready; use it with --model {folder}")
