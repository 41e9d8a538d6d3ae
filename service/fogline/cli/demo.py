"""`fogline demo`."""

import math
import sys
from typing import Annotated

import typer

from fogline.cli.options import Model
from fogline.runtime.processes import stop_event


def demo(
    seconds: Annotated[
        float | None,
        typer.Option(min=1, help="By default until Ctrl-C, or in a script one pass of the fog: 90 s."),
    ] = None,
    port: Annotated[
        int,
        typer.Option(min=0, max=65535, help="For the console, or with --join the cameras. 0 takes any."),
    ] = 0,
    model: Model = None,
    browser: Annotated[bool, typer.Option(help="Open the console, if there is a desktop.")] = True,
    join: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Add the simulated cameras to this running service, until stopped."),
    ] = None,
    host: Annotated[
        str | None, typer.Option(help="With --join, this machine's name as the service's workers know it.")
    ] = None,
) -> None:
    """Watch a fog bank drift along a simulated road, through the real service, in the console."""
    if host and not join:
        raise typer.BadParameter("it needs --join; the demo's own service is local", param_hint="--host")
    if model and join:
        raise typer.BadParameter("the service that --join names uses its own", param_hint="--model")
    stop = stop_event()
    if join:
        from fogline.demo.join import join_service

        return join_service(stop, seconds, join, host or "127.0.0.1", port)
    from fogline.demo.corridor import PASS_S
    from fogline.demo.show import run_demo

    is_watched = sys.stdout.isatty()
    return run_demo(stop, seconds or (math.inf if is_watched else PASS_S), port, model, browser)
