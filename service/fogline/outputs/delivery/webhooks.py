"""Posts alert events to a webhook, as JSON or CAP, signed as Standard Webhooks describes."""

import asyncio
import json
import uuid
from contextlib import suppress
from datetime import datetime
from importlib.metadata import version
from typing import NamedTuple

import httpx
import standardwebhooks
from pydantic_core import to_jsonable_python

from fogline.alerts.place import PlacedEvent
from fogline.capture.network import tls_context
from fogline.config.settings import Settings
from fogline.outputs.delivery.dispatcher import Failure
from fogline.outputs.formats import cap
from fogline.runtime.clock import utc_now
from fogline.runtime.errors import network_fault
from fogline.store.history import HistoryStore

_MOST_WAIT_S = 300  # However long a receiver asks for: fog does not wait.
_MOST_REPLY_BYTES = 2**16
# These speak of the event. Any other status speaks of the receiver, which would not take the next one either.
_REFUSALS = {400, 409, 413, 415, 422}


class _Message(NamedTuple):
    id: str
    body: bytes
    content_type: str


class WebhookSender:
    def __init__(self, name: str, settings: Settings, history: HistoryStore) -> None:
        self._webhook, self._settings, self._history = settings.webhooks[name], settings, history
        self._signers = [standardwebhooks.Webhook(key) for key in self._webhook.keys]
        # It follows no redirect. `_post` sets the time limit, for the attempt as a whole.
        self._http = httpx.AsyncClient(
            verify=tls_context(),
            headers={"User-Agent": f"fogline/{version('fogline')}"},
            timeout=None,
            trust_env=False,
        )

    async def send(self, event: PlacedEvent) -> Failure | None:
        message_id = cap.identifier(event.id, event.sequence)
        if self._webhook.format == "json":
            return await self._post(_as_json(message_id, f"alert.{event.kind}", event.time, event))
        life = await asyncio.to_thread(self._history.alert_events, event.id)
        return await self._post(_Message(message_id, cap.alert(event, life, self._settings), cap.MEDIA_TYPE))

    async def send_test(self) -> Failure | None:
        message_id, now = f"test-{uuid.uuid4()}", utc_now()
        if self._webhook.format == "json":
            return await self._post(_as_json(message_id, "webhook.test", now, {}))
        return await self._post(
            _Message(message_id, cap.trial(message_id, now, self._settings), cap.MEDIA_TYPE)
        )

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _post(self, message: _Message) -> Failure | None:
        url, reply = self._webhook.url.get_secret_value(), None
        try:
            async with (
                asyncio.timeout(self._webhook.timeout_s),
                self._http.stream("POST", url, content=message.body, headers=self._headers(message)) as reply,
            ):
                async for _ in reply.aiter_raw():  # Only a reply that is read leaves its connection usable.
                    if reply.num_bytes_downloaded > _MOST_REPLY_BYTES:
                        break
        # httpx parses a Location even if it will not follow it, and a bad one may raise a ValueError.
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
            if reply is None:  # Once the status has come, the rest does not matter.
                return Failure(_cause(error))
        assert reply is not None
        if reply.is_success:
            return None
        cause = f"it answers {reply.status_code}"
        if reply.status_code in _REFUSALS:
            return Failure(cause, is_refusal=True)
        return Failure(cause, _asked_wait_s(reply))

    def _headers(self, message: _Message) -> dict[str, str]:
        now = utc_now()
        return {
            "Content-Type": message.content_type,
            "webhook-id": message.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(each.sign(message.id, now, message.body) for each in self._signers),
        }


def _as_json(message_id: str, kind: str, time: datetime, data: object) -> _Message:
    body = json.dumps(to_jsonable_python({"type": kind, "timestamp": time, "data": data}))
    return _Message(message_id, body.encode(), "application/json")


def _asked_wait_s(reply: httpx.Response) -> float:
    if reply.status_code == httpx.codes.GONE:
        return _MOST_WAIT_S
    with suppress(ValueError):
        return max(0, min(_MOST_WAIT_S, int(reply.headers.get("retry-after", ""))))
    return 0


def _cause(error: BaseException) -> str:
    match network_fault(error):
        case "timeout", _:
            return "it does not answer in time"
        case "untrusted", words:
            return f"its certificate is not trusted ({words}): trust it with SSL_CERT_FILE"
        case fault:
            return f"it cannot be reached: {fault.words}"
