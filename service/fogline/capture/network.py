"""TLS for the connections that Python itself makes, to cameras and to webhooks."""

import ssl
from functools import cache
from pathlib import Path

from fogline.cameras.authorities import authorities_file

OLD_CIPHERS = "ALL:!aNULL:@SECLEVEL=0"  # Only for a camera whose certificate goes unchecked anyway.


def tls_context(verify: bool = True, ca_file: Path | None = None) -> ssl.SSLContext:
    return _tls_context(authorities_file(ca_file) if verify else None)


@cache
def _tls_context(authorities: str | None) -> ssl.SSLContext:
    # Not the default context, whose strict checks refuse an authority made by a plain `openssl req -x509`.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if authorities:
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.load_verify_locations(authorities)
    else:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
        context.set_ciphers(OLD_CIPHERS)
    return context
