"""Trying a webhook, and seeing, resending and discarding the events that its receiver refused."""

from contextlib import aclosing
from datetime import datetime
from typing import Annotated, Self

from fastapi import APIRouter, Depends, Path, Query
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from fogline.alerts.place import PlacedEvent
from fogline.api.callers import Caller, TheCaller
from fogline.api.context import TheService
from fogline.api.events import POSITION
from fogline.api.problems import documented
from fogline.cameras.camera import Text
from fogline.outputs.delivery.dispatcher import Failure
from fogline.outputs.delivery.webhooks import WebhookSender
from fogline.runtime.errors import NotFoundError
from fogline.store.audit import AuditEntry
from fogline.store.deliveries import RefusedEvent

router = APIRouter(prefix="/v1/webhooks", tags=["outputs"], responses=documented(404, 503))


class WebhookState(BaseModel):
    name: str
    delay_s: float = Field(description="How long the first undelivered event has waited.")
    set_aside: int = Field(description="How many events are set aside.")


class SetAside(BaseModel):
    id: str
    time: datetime = Field(description="When it was set aside.")
    cause: str
    event: PlacedEvent


class Attempt(BaseModel):
    delivered: bool
    detail: str | None = Field(description="Why not.")

    @classmethod
    def of(cls, failure: Failure | None) -> Self:
        return cls(delivered=failure is None, detail=failure.cause if failure else None)


async def _known_name(name: str, service: TheService) -> str:
    if name not in service.settings.webhooks:
        raise NotFoundError("the settings have no webhook of this name")
    return name


Name = Annotated[str, Depends(_known_name)]


def _find_refused(
    name: Name, entry_id: Annotated[str, Path(pattern=POSITION)], service: TheService
) -> RefusedEvent:
    return service.store.deliveries.refused_at(name, entry_id)


Refused = Annotated[RefusedEvent, Depends(_find_refused)]


@router.get("")
def list_webhooks(service: TheService) -> list[WebhookState]:
    deliveries = service.store.deliveries
    return [
        WebhookState(name=name, delay_s=deliveries.delay_s(name), set_aside=count)
        for name, count in deliveries.count_refused(service.settings.webhooks).items()
    ]


@router.post("/{name}/test")
async def try_webhook(name: Name, service: TheService, caller: TheCaller) -> Attempt:
    """Send one signed test message, now, and say what became of it."""
    await run_in_threadpool(service.store.audit.record, caller.actor().did("webhook.test", name))
    async with aclosing(WebhookSender(name, service.settings, service.store.history)) as sender:
        return Attempt.of(await sender.send_test())


@router.get("/{name}/set-aside")
def list_set_aside(
    name: Name, service: TheService, limit: Annotated[int, Query(ge=1, le=10_000)] = 1000
) -> list[SetAside]:
    """The events that the receiver refused, oldest first."""
    store = service.store
    return [
        SetAside(
            id=each.position,
            time=each.set_aside_at,
            cause=each.cause,
            event=store.history.parse_event(each.data),
        )
        for each in store.deliveries.refused(name, limit)
    ]


@router.post("/{name}/set-aside/{entry_id}/resend")
async def resend(
    name: Name, refused: Refused, service: TheService, caller: TheCaller, reason: Text | None = None
) -> Attempt:
    """Send the event again, now, under the same webhook-id. It stays set aside unless it is delivered."""
    store = service.store
    event = await run_in_threadpool(store.history.parse_event, refused.data)
    await run_in_threadpool(store.audit.record, _describe("webhook.resend", name, event, caller, reason))
    async with aclosing(WebhookSender(name, service.settings, store.history)) as sender:
        failure = await sender.send(event)
    if failure is None:
        await run_in_threadpool(store.deliveries.discard, name, refused)
    return Attempt.of(failure)


@router.delete("/{name}/set-aside/{entry_id}", status_code=204)
def discard(
    name: Name, refused: Refused, service: TheService, caller: TheCaller, reason: Text | None = None
) -> None:
    """Give up on the event."""
    event = service.store.history.parse_event(refused.data)
    service.store.deliveries.discard(name, refused, _describe("webhook.discard", name, event, caller, reason))


def _describe(action: str, name: str, event: PlacedEvent, caller: Caller, why: str | None) -> AuditEntry:
    details = {"alert": event.id, "sequence": event.sequence}
    return caller.actor().did(action, name, camera=event.camera, why=why, details=details)
