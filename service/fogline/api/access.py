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
from fogline.config.settings import Settings

OPEN_PATHS = ("/healthz", "/readyz")
SIGN_IN_PATH = "/sign-in"  # Refuses the read key, so that a browser which holds it asks for another.
# Basic makes a browser ask once, and then send the key with pages, pictures and event streams alike.
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="fogline", charset="UTF-8"'}
_SAFETY_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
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
        self._is_keyless = self._admin_key is None and self._read_key is None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFETY_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        scope.setdefault("state", {})["may_act"] = self._is_keyless or self._is_admin(headers)
        refusal = self._refusal(scope["method"], scope["path"], headers)
        await (refusal or self._app)(scope, receive, send_safely)

    def _is_admin(self, headers: Headers) -> bool:
        return _matches(_offered_key(headers), self._admin_key)

    def _refusal(self, method: str, path: str, headers: Headers) -> Response | None:
        if _is_from_another_site(method, headers):
            return problem(403, "requests from another site's pages are refused")
        if self._is_keyless:
            host = re.sub(r":\d+$", "", headers.get("host", "")).strip("[]")
            # A page can point its own name at 127.0.0.1, and would then count as the same site.
            return (
                None
                if is_loopback(host)
                else problem(403, "with no API key, the Host must be a loopback address")
            )
        if path in OPEN_PATHS or self._is_admin(headers):
            return None
        if path == SIGN_IN_PATH:
            return problem(401, "give the admin key as the password, with any user name", _CHALLENGE)
        if not _matches(_offered_key(headers), self._read_key):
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
