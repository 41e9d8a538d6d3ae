"""The exception tree. Every message is written for the user and names the cause."""

from pydantic import ValidationError


class FoglineError(Exception):
    """Something the user can put right."""


class PictureError(FoglineError):
    """A picture is empty, truncated or corrupt."""


class NotAPictureError(PictureError):
    """The bytes are in no picture format that fogline reads."""


class PictureTooLargeError(PictureError):
    """A picture is past the limit on bytes or pixels."""


class BundleError(FoglineError):
    """A model bundle is missing, damaged or of an unknown format."""


class DeviceError(FoglineError):
    """The device that was asked for cannot run the networks."""


def describe_invalid(error: ValidationError) -> str:
    """Each fault with the key it is under, on one line and without the offending values."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]])) for fault in error.errors()
    )
