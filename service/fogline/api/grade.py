"""Grading one uploaded picture."""

import time

from fastapi import APIRouter, HTTPException, Request
from python_multipart.exceptions import FormParserError
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect

from fogline.api.context import TheService
from fogline.api.problems import documented
from fogline_models.reading import Reading

router = APIRouter(tags=["pictures"])

_BINARY = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "required": ["file"], "properties": {"file": _BINARY}}
_BODY = {"multipart/form-data": {"schema": _FORM}, "application/octet-stream": {"schema": _BINARY}}


@router.post(
    "/v1/grade",
    responses=documented(408, 415),
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
async def grade_picture(request: Request, service: TheService) -> Reading:
    """Grade a JPEG, PNG, WebP, BMP or TIFF picture, sent as the body or as the multipart field `file`."""
    try:
        name, data = await _upload(request)
    except ClientDisconnect, FormParserError, UnicodeError, LookupError:
        raise HTTPException(400, "the upload is cut short or malformed") from None
    started_at = time.monotonic()
    reading = await service.uploads.grade(data)
    service.counters.observe("upload", time.monotonic() - started_at)
    return reading.model_copy(update={"source": name})


async def _upload(request: Request) -> tuple[str | None, bytes]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return None, await request.body()
    async with request.form(max_files=1, max_fields=16) as form:
        if not isinstance(file := form.get("file"), UploadFile):
            raise HTTPException(422, "the form has no file in the field `file`")
        return file.filename, await file.read()
