"""The service's branches of the exception tree. No message holds a URL or a password."""

from fogline_models.errors import FoglineError


class SettingsError(FoglineError):
    """A setting is unknown, invalid or unsafe."""


class AddressError(FoglineError, ValueError):
    """A camera's address is malformed or not allowed."""


class StoreError(FoglineError):
    """Redis is out of reach, or holds data that this release cannot read."""


class NotFoundError(FoglineError):
    """There is no such camera, alert or picture."""


class ConflictError(FoglineError):
    """A camera with this id exists already, or the list of cameras is full."""


class BusyError(FoglineError):
    """Too much work is waiting."""
