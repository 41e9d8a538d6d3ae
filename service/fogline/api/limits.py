"""Limits on the size of a request, and on how many of each kind are served at once."""

import asyncio
import math
from collections import Counter

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fogline.api.problems import problem
from fogline.runtime.counters import Counters
from fogline_models.media.pictures import MAX_BYTES

_MAX_JSON_BYTES = 2**16
_MAX_UPLOAD_BYTES = MAX_BYTES + _MAX_JSON_BYTES  # Room for the multipart wrapping.
_MOST_BYTES = {"/v1/grade": _MAX_UPLOAD_BYTES, "/v1/corrections": 2**19}  # A snapshot, in base64.
_MAX_BYTES_IN_FLIGHT = 8 * _MAX_UPLOAD_BYTES
_UPLOAD_S, _BODY_S = 120, 15
_LANES = {"/v1/events": 100, "/healthz": math.inf, "/readyz": 32, "reads": 256, "writes": 256}
# These need no key, so a stranger could fill any lane that they had, and keep everyone else out.
_LANES |= {"/sign-in": math.inf, "/sign-out": math.inf}


class Limits:
    """Each kind of request has its own lane, so that stalled bodies shut out no reader or health check."""

    def __init__(self, app: ASGIApp, max_uploads: int, counters: Counters) -> None:
        self._app, self._counters = app, counters
        self._lanes = _LANES | {"/v1/grade": max_uploads}
        self._serving: Counter[str] = Counter()
        self._bytes_in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        kind = "reads" if scope["method"] in ("GET", "HEAD") else "writes"
        lane = scope["path"] if scope["path"] in self._lanes else kind
        most_bytes = _MOST_BYTES.get(scope["path"], _MAX_JSON_BYTES)
        if int(Headers(scope=scope).get("content-length", 0)) > most_bytes:
            return await problem(413, _too_large(most_bytes))(scope, receive, send)
        if self._serving[lane] >= self._lanes[lane]:
            self._counters.add("requests_refused")
            return await problem(429, "too many requests are waiting")(scope, receive, send)
        allowed_s = _UPLOAD_S if scope["path"] in _MOST_BYTES else _BODY_S
        deadline: float | None = asyncio.get_running_loop().time() + allowed_s
        received = 0

        async def receive_within_limits() -> Message:
            nonlocal deadline, received
            try:
                async with asyncio.timeout_at(deadline):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, f"the body did not arrive within {allowed_s} s") from None
            if not message.get("more_body"):
                deadline = None  # A long answer goes on listening, to notice that its client has left.
            received += len(message.get("body", b""))
            self._bytes_in_flight += len(message.get("body", b""))
            if received > most_bytes:
                raise HTTPException(413, _too_large(most_bytes))
            if lane == "/v1/grade" and self._bytes_in_flight > _MAX_BYTES_IN_FLIGHT:
                raise HTTPException(429, "too many large pictures are waiting", {"Retry-After": "2"})
            return message

        self._serving[lane] += 1
        try:
            await self._app(scope, receive_within_limits, send)
        finally:
            self._serving[lane] -= 1
            self._bytes_in_flight -= received


def _too_large(most_bytes: int) -> str:
    limit = f"{most_bytes // 2**20} MiB" if most_bytes >= 2**20 else f"{most_bytes // 2**10} KiB"
    return f"the body is over the limit of {limit}"
