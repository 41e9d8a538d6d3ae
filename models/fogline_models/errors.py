"""The exception tree. Every message is written for the user and names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError


class FoglineError(Exception):
    """Something the user can put right."""


class PictureError(FoglineError):
    """A picture is empty, truncated or corrupt."""


class NotAPictureError(PictureError):
    """The bytes are in no picture format that fogline reads."""


class PictureTooLargeError(PictureError):
    """A picture is past the limit on bytes or pixels."""


class TableError(FoglineError):
    """A table, or one row of it, cannot be read."""


class BundleError(FoglineError):
    """A model bundle is missing, damaged or of an unknown format."""


class DeviceError(FoglineError):
    """The device that was asked for cannot run the networks."""


@contextmanager
def writing_into(folder: Path) -> Iterator[None]:
    """Makes the folder, and reports any failure to write in it as the user's to put right."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise FoglineError(f"{error.filename or folder} cannot be written: {error.strerror}") from error


def describe_invalid(error: ValidationError) -> str:
    """Each fault with the key it is under, on one line and without the offending values."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]])) for fault in error.errors()
    )
