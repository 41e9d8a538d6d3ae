"""Alert events and readings as server-sent events."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header, Query
from fastapi.concurrency import run_in_threadpool
from sse_starlette import EventSourceResponse

from fogline.api.context import Service, TheService
from fogline.api.problems import documented
from fogline.runtime.errors import StoreError

router = APIRouter(tags=["alerts"], responses=documented(503))

_POLL_S = 0.5
_KEEPALIVE_S = 10
POSITION = r"^[0-9]{1,18}-[0-9]{1,18}$"


@router.get("/v1/events", response_class=EventSourceResponse, status_code=200)
def follow_events(
    service: TheService,
    readings: Annotated[bool, Query(description="False leaves readings out.")] = True,
    last_event_id: Annotated[str | None, Header(pattern=POSITION)] = None,
) -> EventSourceResponse:
    """Events named `alert` and `reading`, from now on. With Last-Event-ID, missed alert events come first."""
    positions = service.store.history.ends()
    positions["alert"] = last_event_id or positions["alert"]
    if not readings:
        del positions["reading"]
    return EventSourceResponse(_follow(service, positions), ping=_KEEPALIVE_S, sep="\n")


async def _follow(service: Service, positions: dict[str, str]) -> AsyncIterator[dict[str, str]]:
    yield {"id": positions["alert"]}  # Gives a client its place even before any alert.
    while not service.stopping.is_set():
        try:
            entries = await run_in_threadpool(service.store.history.after, positions)
        except StoreError:
            return  # An open stream must mean that the service can see. The client reconnects by itself.
        for stream, position, data in entries:
            positions[stream] = position
            yield {"event": stream, "id": positions["alert"], "data": data}
        await asyncio.sleep(_POLL_S)
