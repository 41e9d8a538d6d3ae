"""One log format for every process."""

import logging


def configure_logging(level: str) -> None:
    """Other libraries stay at warnings, because below that httpx and uvicorn log URLs."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    for package in ("fogline", "fogline_models", "fogline_training"):
        logging.getLogger(package).setLevel(level.upper())
