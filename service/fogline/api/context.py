"""What the routes share: the running service, and a stored picture as an answer."""

import json
import threading
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import format_datetime
from typing import Annotated

from fastapi import Depends, Request, Response

from fogline.alerts.reports import StoredPicture
from fogline.api.accounts import Accounts
from fogline.api.housekeeping import Housekeeping
from fogline.api.uploads import UploadGrader
from fogline.archive.archive import Archive
from fogline.config.settings import Settings
from fogline.runtime.counters import Counters
from fogline.runtime.errors import NotFoundError
from fogline.store.store import Store


@dataclass(frozen=True)
class Service:
    settings: Settings
    store: Store
    archive: Archive
    accounts: Accounts
    uploads: UploadGrader
    housekeeping: Housekeeping
    counters: Counters
    stopping: threading.Event = field(default_factory=threading.Event)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]


class Jpeg(Response):
    media_type = "image/jpeg"


def answer(picture: StoredPicture | None, if_missing: str) -> Jpeg:
    if picture is None:
        raise NotFoundError(if_missing)
    headers = {"Last-Modified": format_datetime(picture.captured_at.astimezone(UTC), usegmt=True)}
    if picture.reading:  # A header holds ASCII, which json.dumps keeps to.
        headers["Fogline-Reading"] = json.dumps(picture.reading.model_dump(mode="json"))
    return Jpeg(picture.jpeg, headers=headers)
