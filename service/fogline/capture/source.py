"""The protocol that every reader follows, and what readers tell the feed that drives them."""

from collections.abc import Generator
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from fogline.alerts.reports import TroubleState
from fogline.runtime.errors import network_fault
from fogline_models.errors import FoglineError
from fogline_models.frame import Frame
from fogline_models.media.pixels import Pixels

TIMEOUT_S = 8.0


@dataclass(frozen=True)
class Picture:
    frame: Frame
    pixels: Pixels  # As the grader takes them.
    captured_at: datetime
    refresh_s: float | None = None  # How often a snapshot usually changes.


@dataclass(frozen=True)
class SamePicture:
    captured_at: datetime


@dataclass(frozen=True)
class Idle:
    """The reader is alive, and has nothing to do for this long."""

    seconds: float = 0


class UntilDue:
    """The reader has nothing to do until the next picture is due."""


class CaptureError(FoglineError):
    """Raised, it ends the connection. Yielded, it is reported while the reader carries on."""

    def __init__(self, state: TroubleState, detail: str, wait_s: float = 0) -> None:
        super().__init__(detail)
        self.state: TroubleState = state
        self.wait_s = wait_s  # What the server asked for.


class LoginRefusedError(CaptureError):
    """A login was sent, and refused. Trying again soon may get this machine locked out."""

    def __init__(self, more: str = "") -> None:
        super().__init__("unauthorized", f"the camera refused the login{more}")


Events = Generator[Picture | SamePicture | Idle | UntilDue | CaptureError]


class Source(Protocol):
    def read(self) -> Events:
        """One connection. Every wait in it has a timeout, and only the thread that reads closes it."""


def login_wanted() -> CaptureError:
    return CaptureError("unauthorized", "the camera asks for a login, and none is set")


def untrusted(why: str) -> CaptureError:
    remedy = "name its authority in ca_file or SSL_CERT_FILE, or set verify_tls to false"
    return CaptureError("offline", f"the certificate is not trusted ({why}): {remedy}")


def unreachable(error: BaseException) -> CaptureError:
    match network_fault(error):
        case "untrusted", why:
            return untrusted(why)
        case "timeout", _:
            return CaptureError("offline", "the camera does not answer")
        case fault:
            return CaptureError("offline", f"cannot read from the camera: {fault.words}")
