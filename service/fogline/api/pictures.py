"""A stored picture as an answer."""

import json
from datetime import UTC
from email.utils import format_datetime

from fastapi import Response

from fogline.errors import NotFoundError
from fogline.watch.keepsakes import StoredPicture


class Jpeg(Response):
    media_type = "image/jpeg"


def answer(picture: StoredPicture | None, if_missing: str) -> Jpeg:
    if picture is None:
        raise NotFoundError(if_missing)
    headers = {"Last-Modified": format_datetime(picture.captured_at.astimezone(UTC), usegmt=True)}
    if picture.reading:  # A header holds ASCII, which json.dumps keeps to.
        headers["Fogline-Reading"] = json.dumps(picture.reading.model_dump(mode="json"))
    return Jpeg(picture.jpeg, headers=headers)
