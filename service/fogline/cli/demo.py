"""`fogline demo`."""

from typing import Annotated

import typer

from fogline.cli.options import Model
from fogline.signals import stop_event


def demo(
    seconds: Annotated[
        float | None, typer.Option(min=1, help="By default, one pass of the fog: a minute.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="For the API. 0 takes any free port.")] = 0,
    model: Model = None,
) -> None:
    """Watch a fog bank drift along a simulated road, through the real service."""
    stop = stop_event()
    from fogline.demo.corridor import PASS_S
    from fogline.demo.show import run_demo

    run_demo(stop, seconds or PASS_S, port, model)
