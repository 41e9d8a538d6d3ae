"""Who may do what, and the defence against other sites' pages in the operator's browser."""

import re
import time

from fastapi import HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from fogline.api.callers import Caller, Identifier, is_loopback
from fogline.api.context import Service
from fogline.api.problems import problem
from fogline.config.people import is_allowed
from fogline.config.settings import Role
from fogline.runtime.errors import StoreError

_HEALTH = ("/healthz", "/readyz")
_PAGES = ("/", "/docs")
_SIGNING_IN = re.compile(r"/sign-in|/sign-out|/console/[\w/-]+\.(css|js|svg)")  # None holds any data.
_FOR_OPERATORS = re.compile(r"POST /v1/(alerts|alerts/[^/]+/(acknowledge|clear)|corrections)")
_RECHECKED_EVERY_S = 1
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


def needed_role(method: str, path: str) -> Role:
    """A new route that changes something is for admins until it is listed here."""
    if method in ("GET", "HEAD") or path == "/v1/grade":
        return "viewer"
    return "operator" if _FOR_OPERATORS.fullmatch(f"{method} {path}") else "admin"


class Access:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._accounts, self._identifier = app, service.accounts, Identifier(service)
        proxies = [str(network) for network in service.settings.trusted_proxies] or ["127.0.0.1", "::1"]
        self._guard_behind_proxy: ASGIApp = ProxyHeadersMiddleware(self._guard, proxies)  # type: ignore[arg-type, assignment]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFETY_HEADERS)
            await send(message)

        # X-Forwarded-For is about to replace the peer, and only the peer shows that this is the proxy.
        scope.setdefault("state", {}).update(peer=scope.get("client"), caller=None)
        await self._guard_behind_proxy(scope, receive, send_safely)

    async def _guard(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        try:
            refusal = await self._refusal(request)
        except HTTPException as error:
            refusal = problem(error.status_code, error.detail)
        except StoreError as error:  # The console's page still loads, to say what is wrong and to recover.
            refusal = None if scope["path"] == "/" else problem(503, str(error))
        if refusal is None and scope["path"] == "/v1/events":
            send = self._while_admitted(request, send)
        await (refusal or self._app)(scope, receive, send)

    async def _refusal(self, request: Request) -> Response | None:
        method, path, headers = request.method, request.scope["path"], request.headers
        if _is_from_another_site(method, headers):
            return problem(403, "requests from another site's pages are refused")
        host = re.sub(r":\d+$", "", headers.get("host", "")).strip("[]")
        if self._identifier.is_open and not is_loopback(host):
            # A page can point its own name at 127.0.0.1, and would then count as the same site.
            return problem(403, "with no API key and no account, the Host must be a loopback address")
        if path in _HEALTH or (self._accounts.exist and _SIGNING_IN.fullmatch(path)):
            return None
        caller = request.state.caller = await self._identifier.identify(request)
        if path == "/sign-in" and caller and caller.via == "key" and caller.role != "admin":
            # Refusing the read key makes a browser that holds it ask for another.
            return problem(401, "give the admin key as the password, with any user name", _CHALLENGE)
        if caller is None:
            return self._ask_who(request)
        needed = needed_role(method, path)
        return None if is_allowed(caller.role, needed) else problem(403, _too_little(caller, needed))

    def _ask_who(self, request: Request) -> Response:
        for_key = "send a valid key as `Authorization: Bearer KEY`"
        if not self._accounts.exist:
            if self._identifier.has_keys:
                return problem(401, for_key, _CHALLENGE)
            self._accounts.require_known()
            return problem(401, "nobody is signed in, and there is no account: see `fogline user add`")
        if request.scope["path"] in _PAGES and "key" not in request.query_params:
            return RedirectResponse("sign-in", 303)
        # A challenge would put the browser's own dialog over the console. Some programs wait for one.
        if self._identifier.has_keys and "fogline-console" not in request.headers:
            return problem(401, f"sign in, or {for_key}", _CHALLENGE)
        return problem(401, "you are not signed in")

    def _while_admitted(self, request: Request, send: Send) -> Send:
        """Ends an event stream when the session that opened it ends."""
        checked_at, has_ended = time.monotonic(), False

        async def send_if_admitted(message: Message) -> None:
            nonlocal checked_at, has_ended
            if message.get("more_body") and time.monotonic() - checked_at > _RECHECKED_EVERY_S:
                checked_at = time.monotonic()
                if not await self._is_still_admitted(request) and not has_ended:
                    has_ended = True
                    await send({"type": "http.response.body"})
            if not has_ended:
                await send(message)

        return send_if_admitted

    async def _is_still_admitted(self, request: Request) -> bool:
        try:
            return await self._identifier.identify(request) is not None
        except HTTPException, StoreError:
            return False


def _too_little(caller: Caller, needed: Role) -> str:
    if caller.is_person:
        return f"this needs the {needed} role, and you have the {caller.role} role"
    return "this needs the admin key"


def _is_from_another_site(method: str, headers: Headers) -> bool:
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if site == "same-origin":
        return False
    if origin is not None:
        return origin.partition("://")[2] != headers.get("host")
    follows_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
    return site not in (None, "none") and not follows_link
