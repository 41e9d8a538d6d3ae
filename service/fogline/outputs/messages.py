"""What a webhook is sent."""

import json
import uuid
from contextlib import suppress
from datetime import datetime
from typing import Any

from pydantic_core import to_jsonable_python

from fogline.camera import Camera
from fogline.errors import NotFoundError
from fogline.output_settings import Webhook
from fogline.outputs import cap
from fogline.outputs.sending import Message
from fogline.outputs.simulation import is_simulated
from fogline.settings import Settings
from fogline.store.store import Store
from fogline.watch.alerts import AlertEvent

_PLACE = {"name", "route", "km", "latitude", "longitude"}


def alert_message(event: AlertEvent, webhook: Webhook, store: Store, settings: Settings) -> Message:
    message_id, camera = cap.identifier(event.id, event.sequence), camera_of(event, store)
    if webhook.format == "cap":
        body = cap.alert(event, store.archive.alert_events(event.id), camera, settings)
        return Message(message_id, body, cap.MEDIA_TYPE)
    place = camera.model_dump(include=_PLACE) if camera else None
    data = event.model_dump() | {"place": place, "simulated": is_simulated(event.camera)}
    return _as_json(message_id, f"alert.{event.kind}", event.time, data)


def trial_message(webhook: Webhook, settings: Settings, now: datetime) -> Message:
    message_id = f"test-{uuid.uuid4()}"
    if webhook.format == "cap":
        return Message(message_id, cap.trial(message_id, now, settings), cap.MEDIA_TYPE)
    return _as_json(message_id, "webhook.test", now, {})


def camera_of(event: AlertEvent, store: Store) -> Camera | None:
    """None once the camera has been removed."""
    with suppress(NotFoundError):
        return store.registry.get(event.camera)
    return None


def _as_json(message_id: str, kind: str, time: datetime, data: dict[str, Any]) -> Message:
    body = json.dumps(to_jsonable_python({"type": kind, "timestamp": time, "data": data}))
    return Message(message_id, body.encode(), "application/json")
