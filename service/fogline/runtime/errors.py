"""The service's errors, and the causes of libraries' errors. No message holds a URL or a password."""

import ssl
from typing import Literal, NamedTuple

from fogline_models.errors import FoglineError


class SettingsError(FoglineError):
    """A setting is unknown, invalid or unsafe."""


class AddressError(FoglineError, ValueError):
    """A camera's address is malformed or not allowed."""


class StoreError(FoglineError):
    """Redis is out of reach, or holds data that this release cannot read."""


class ArchiveError(StoreError):
    """The database or the picture store is out of reach, or is from a newer release."""


class NotFoundError(FoglineError):
    """There is no such camera, alert or picture."""


class ConflictError(FoglineError):
    """The request does not fit how things stand: an id is taken, a list is full, or it is out of date."""


class BusyError(FoglineError):
    """Too much work is waiting."""


class NetworkFault(NamedTuple):
    kind: Literal["untrusted", "timeout", "other"]
    words: str


def network_fault(error: BaseException) -> NetworkFault:
    """What lies behind a library's error, in the system's words: the library's own may quote the URL."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return NetworkFault("untrusted", cause.verify_message)
        if isinstance(cause, TimeoutError):
            return NetworkFault("timeout", "timed out")
        if words := getattr(cause, "strerror", None):
            return NetworkFault("other", words)
        cause = cause.__cause__ or cause.__context__
    return NetworkFault("other", type(error).__name__)
