"""What a webhook is sent."""

import json
import uuid
from contextlib import suppress
from datetime import datetime
from typing import Any

from pydantic_core import to_jsonable_python

from fogline.alerts.events import AlertEvent
from fogline.cameras.camera import Camera
from fogline.config.outputs import Webhook
from fogline.config.settings import Settings
from fogline.outputs.delivery.webhooks import WebhookRequest
from fogline.outputs.formats import cap
from fogline.outputs.formats.simulation import is_simulated
from fogline.runtime.errors import NotFoundError
from fogline.store.store import Store

_PLACE = {"name", "route", "km", "latitude", "longitude"}


def alert_message(event: AlertEvent, webhook: Webhook, store: Store, settings: Settings) -> WebhookRequest:
    message_id, camera = cap.identifier(event.id, event.sequence), camera_of(event, store)
    if webhook.format == "cap":
        body = cap.alert(event, store.history.alert_events(event.id), camera, settings)
        return WebhookRequest(message_id, body, cap.MEDIA_TYPE)
    place = camera.model_dump(include=_PLACE) if camera else None
    data = event.model_dump() | {"place": place, "simulated": is_simulated(event.camera)}
    return _as_json(message_id, f"alert.{event.kind}", event.time, data)


def trial_message(webhook: Webhook, settings: Settings, now: datetime) -> WebhookRequest:
    message_id = f"test-{uuid.uuid4()}"
    if webhook.format == "cap":
        return WebhookRequest(message_id, cap.trial(message_id, now, settings), cap.MEDIA_TYPE)
    return _as_json(message_id, "webhook.test", now, {})


def camera_of(event: AlertEvent, store: Store) -> Camera | None:
    """None once the camera has been removed."""
    with suppress(NotFoundError):
        return store.registry.get(event.camera)
    return None


def _as_json(message_id: str, kind: str, time: datetime, data: dict[str, Any]) -> WebhookRequest:
    body = json.dumps(to_jsonable_python({"type": kind, "timestamp": time, "data": data}))
    return WebhookRequest(message_id, body.encode(), "application/json")
