"""The certificate authorities that cameras, camera lists and webhooks are checked against."""

import logging
import os
import ssl
import tempfile
import threading
from functools import cache
from pathlib import Path
from typing import IO

import certifi

from fogline.runtime.errors import SettingsError

logger = logging.getLogger(__name__)

_joining = threading.Lock()


def authorities_file(ca_file: Path | None = None) -> str:
    """`ca_file` alone, or else the public authorities together with those that SSL_CERT_FILE names."""
    if ca_file:
        _read_certificates(ca_file, "ca_file")
        return str(ca_file)
    system = ssl.get_default_verify_paths().openssl_cafile
    public = system if Path(system).is_file() else certifi.where()
    own = os.environ.get("SSL_CERT_FILE")
    with _joining:  # A file made twice over would be closed under its first user.
        joined = _join_certificates(public, own) if own else None
    return f"/dev/fd/{joined.fileno()}" if joined else public


@cache
def _join_certificates(public: str, own: str) -> IO[bytes] | None:
    """libcurl and FFmpeg each take one file. This one has no name, so a killed process leaves nothing."""
    try:
        certificates = _read_certificates(Path(own), "SSL_CERT_FILE")
    except SettingsError as error:  # Other programs share the variable, and most peers do without it.
        logger.warning("%s, so only the public authorities are trusted", error)
        return None
    joined = tempfile.TemporaryFile()  # noqa: SIM115  It is open for as long as the process lives.
    joined.write(certificates + b"\n" + Path(public).read_bytes())
    joined.flush()
    return joined


def _read_certificates(path: Path, setting: str) -> bytes:
    try:
        certificates = path.read_bytes()
    except OSError as error:
        raise SettingsError(f"the file that {setting} names cannot be read: {error.strerror}") from None
    if b"CERTIFICATE-----" not in certificates:
        raise SettingsError(f"the file that {setting} names holds no certificate in PEM format")
    return certificates
