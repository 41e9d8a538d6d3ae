"""What RTSP and HTTP connections have in common: whom they trust, and how their failures are named."""

import ssl
from functools import cache

import certifi

from fogline.capture.source import CaptureError


def trusted_certificates() -> str:
    """The file that SSL_CERT_FILE names, or the system's."""
    return ssl.get_default_verify_paths().cafile or certifi.where()


@cache
def tls_context(verify: bool) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=trusted_certificates())
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


def unreachable(error: BaseException) -> CaptureError:
    """Uses only the system's words for the cause: the libraries' messages quote the URL."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, ssl.SSLCertVerificationError):
            advice = "trust it with SSL_CERT_FILE, or set verify_tls to false"
            return CaptureError(
                "offline", f"the certificate is not trusted ({cause.verify_message}): {advice}"
            )
        if isinstance(cause, TimeoutError):
            return CaptureError("offline", "the camera does not answer")
        if words := getattr(cause, "strerror", None):
            return CaptureError("offline", f"cannot read from the camera: {words}")
        cause = cause.__cause__ or cause.__context__
    return CaptureError("offline", f"cannot read from the camera: {type(error).__name__}")
