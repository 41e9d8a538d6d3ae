"""Options that several commands share. Left out, each comes from the settings."""

from pathlib import Path
from typing import Annotated

import typer

Column = Annotated[
    list[str] | None,
    typer.Option(metavar="FIELD=NAME", help="Say which column holds a field. A blank NAME means none."),
]
Config = Annotated[
    Path | None, typer.Option(help="A settings file. By default, fogline.toml if there is one.")
]
Interval = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Between a camera's pictures; 10 by default.")
]
Model = Annotated[Path | None, typer.Option(help="A bundle's folder, in place of the shipped one.")]
