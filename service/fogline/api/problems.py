"""Errors as HTTP responses. None repeats what the client sent, which may hold a password."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel

from fogline.runtime.errors import ArchiveError, BusyError, ConflictError, NotFoundError, StoreError
from fogline_models.errors import FoglineError, NotAPictureError, PictureTooLargeError

_STATUSES = {
    NotFoundError: 404,
    ConflictError: 409,
    PictureTooLargeError: 413,
    NotAPictureError: 415,
    BusyError: 429,
    StoreError: 503,
    ArchiveError: 503,
}
_MEANINGS = {
    400: "The request is malformed.",
    401: "The key is missing or wrong, and nobody is signed in.",
    403: "The key or the role may not do this, or the request came from another site's page.",
    404: "There is no such thing.",
    408: "The upload took too long.",
    409: "The id is taken, the list is full, or the request is out of date.",
    413: "The body is over the limit.",
    415: "The body is not a picture.",
    422: "The input is invalid.",
    429: "Too much is waiting. Retry-After says when to try again.",
    503: "Redis or the archive is unavailable. Retry-After says when to try again.",
}
_MOST_FAULTS = 10


class Problem(BaseModel):
    detail: str


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": _MEANINGS[status]} for status in statuses}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    retry = {"Retry-After": "2"} if status in (429, 503) else {}
    return Response(json.dumps({"detail": detail}), status, {**retry, **(headers or {})}, "application/json")


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(FoglineError)
    async def ours(_: Request, error: FoglineError) -> Response:
        return problem(_STATUSES.get(type(error), 422), str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        faults = error.errors()[:_MOST_FAULTS]
        return problem(422, "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in faults))
