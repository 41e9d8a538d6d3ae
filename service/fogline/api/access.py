"""Who may do what: keys, and the defence of a keyless service against pages in the operator's browser."""

import base64
import ipaddress
import re
import secrets

from fastapi import Response
from pydantic import SecretStr
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fogline.api.problems import problem
from fogline.settings import Settings

OPEN_PATHS = ("/healthz", "/readyz")
# Basic makes a browser ask once, and then send the key with pages, pictures and event streams alike.
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="fogline", charset="UTF-8"'}
_SAFETY_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Access:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._admin_key, self._read_key = settings.api_key, settings.read_key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFETY_HEADERS)
            await send(message)

        refusal = self._refusal(scope["method"], scope["path"], Headers(scope=scope))
        await (refusal or self._app)(scope, receive, send_safely)

    def _refusal(self, method: str, path: str, headers: Headers) -> Response | None:
        if _is_from_another_site(method, headers):
            return problem(403, "requests from another site's pages are refused")
        if self._admin_key is None and self._read_key is None:
            host = re.sub(r":\d+$", "", headers.get("host", "")).strip("[]")
            # A page can point its own name at 127.0.0.1, and would then count as the same site.
            return (
                None
                if is_loopback(host)
                else problem(403, "with no API key, the Host must be a loopback address")
            )
        key = _offered_key(headers)
        if path in OPEN_PATHS or _matches(key, self._admin_key):
            return None
        if not _matches(key, self._read_key):
            return problem(401, "send a valid key as `Authorization: Bearer KEY`", _CHALLENGE)
        only_reads = method in ("GET", "HEAD") or path == "/v1/grade"
        return None if only_reads else problem(403, "this needs the admin key")


def _is_from_another_site(method: str, headers: Headers) -> bool:
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if site == "same-origin":
        return False
    if origin is not None:
        return origin.partition("://")[2] != headers.get("host")
    follows_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
    return site not in (None, "none") and not follows_link


def _offered_key(headers: Headers) -> bytes:
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(value).partition(b":")[2]
        except ValueError:
            return b""
    return (value if scheme.lower() == "bearer" else headers.get("x-api-key", "")).strip().encode("latin-1")


def _matches(offered: bytes, key: SecretStr | None) -> bool:
    return key is not None and secrets.compare_digest(offered, key.get_secret_value().encode())
