"""One log format for every process."""

import logging
import re
from typing import override

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class SafeFormatter(logging.Formatter):
    """Only a record begins at the margin, so no name, note or severity can pass for one."""

    @override
    def formatMessage(self, record: logging.LogRecord) -> str:
        return _escape(super().formatMessage(record))

    @override
    def format(self, record: logging.LogRecord) -> str:
        """Any further lines are a traceback, whose message may hold a user's text too."""
        return "\n    ".join(map(_escape, super().format(record).split("\n")))


def configure_logging(level: str) -> None:
    """Other libraries stay at warnings, because below that httpx and uvicorn log URLs."""
    handler = logging.StreamHandler()
    handler.setFormatter(SafeFormatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    for package in ("fogline", "fogline_models", "fogline_training"):
        logging.getLogger(package).setLevel(level.upper())


def _escape(text: str) -> str:
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
