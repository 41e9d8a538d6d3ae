"""`fogline serve` and `fogline worker`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from fogline.cli.options import Column, Config, Interval, Model
from fogline.runtime.logs import configure_logging
from fogline.runtime.processes import stop_event

logger = logging.getLogger(__name__)


def serve(
    config: Config = None,
    cameras: Annotated[
        str | None, typer.Option(metavar="FILE", help="A list of cameras in CSV, Excel or JSON, or its URL.")
    ] = None,
    column: Column = None,
    interval: Interval = None,
    host: Annotated[
        str | None, typer.Option(help="127.0.0.1 by default. Any other needs an API key.")
    ] = None,
    port: Annotated[int | None, typer.Option(help="8000 by default.")] = None,
    data_dir: Annotated[Path | None, typer.Option(help="Where the embedded Redis keeps its data.")] = None,
    workers: Annotated[int | None, typer.Option(help="1 by default. 0 serves the API alone.")] = None,
    model: Model = None,
) -> None:
    """Watch cameras, raise fog alerts, and serve the API."""
    stop = stop_event()
    from fogline.config.settings import load_settings
    from fogline.server import running
    from fogline_models.media.columns import given_columns

    settings = load_settings(
        config,
        inventory=cameras,
        columns=given_columns(column or ()),
        interval_s=interval,
        host=host,
        port=port,
        data_dir=data_dir,
        workers=workers,
        model=model,
    )
    configure_logging(settings.log_level)
    with running(settings) as server:
        logger.info("the API is at %s/v1/cameras", server.url)
        logger.info("the console is at %s/", server.url)
        while not server.wait(stop):
            pass
        logger.info("stopping")


def worker(config: Config = None, model: Model = None) -> None:
    """Take a share of the cameras in the Redis at FOGLINE_REDIS_URL."""
    stop = stop_event()
    from fogline.config.settings import load_settings
    from fogline.worker.worker import Worker

    settings = load_settings(config, model=model)
    configure_logging(settings.log_level)
    Worker(settings).run(stop)
