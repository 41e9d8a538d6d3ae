"""Alert events and readings as server-sent events."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header, Query
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from fogline.api.context import Service, TheService
from fogline.api.problems import documented
from fogline.runtime.errors import StoreError

router = APIRouter(tags=["alerts"], responses=documented(503))

_POLL_S = 0.5
_POLLS_PER_KEEPALIVE = 20
_POSITION = r"^[0-9]{1,18}-[0-9]{1,18}$"


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


@router.get("/v1/events", response_class=EventStream, status_code=200)
def follow_events(
    service: TheService,
    readings: Annotated[bool, Query(description="False leaves readings out.")] = True,
    last_event_id: Annotated[str | None, Header(pattern=_POSITION)] = None,
) -> EventStream:
    """Events named `alert` and `reading`, from now on. With Last-Event-ID, missed alert events come first."""
    positions = service.store.history.ends()
    positions["alert"] = last_event_id or positions["alert"]
    if not readings:
        del positions["reading"]
    return EventStream(_events(service, positions), headers={"X-Accel-Buffering": "no"})


async def _events(service: Service, positions: dict[str, str]) -> AsyncIterator[str]:
    polls = 0
    while not service.stopping.is_set():
        if polls % _POLLS_PER_KEEPALIVE == 0:
            yield f"id: {positions['alert']}\n\n"  # Gives a client its place even before any alert.
        polls += 1
        try:
            entries = await run_in_threadpool(service.store.history.after, positions)
        except StoreError:
            return  # An open stream must mean that the service can see. The client reconnects by itself.
        for stream, position, data in entries:
            positions[stream] = position
            yield f"event: {stream}\nid: {positions['alert']}\ndata: {data}\n\n"
        await asyncio.sleep(_POLL_S)
