"""One attempt to deliver a message, signed as Standard Webhooks describes."""

import asyncio
import base64
import hmac
import time
from contextlib import suppress
from importlib.metadata import version
from typing import NamedTuple

import httpx

from fogline.capture.network import tls_context
from fogline.config.outputs import Webhook
from fogline.runtime.errors import network_fault

_MOST_WAIT_S = 300  # However long a receiver asks for: fog does not wait.
_MOST_REPLY_BYTES = 2**16


class WebhookRequest(NamedTuple):
    id: str
    body: bytes
    content_type: str


class Failure(NamedTuple):
    cause: str
    wait_s: float = 0  # What the receiver asked for.


def client() -> httpx.AsyncClient:
    """It follows no redirect. `send` sets the time limit, for the attempt as a whole."""
    headers = {"User-Agent": f"fogline/{version('fogline')}"}
    return httpx.AsyncClient(verify=tls_context(True), headers=headers, timeout=None, trust_env=False)


async def send(http: httpx.AsyncClient, webhook: Webhook, message: WebhookRequest) -> Failure | None:
    url, reply = webhook.url.get_secret_value(), None
    try:
        async with (
            asyncio.timeout(webhook.timeout_s),
            http.stream("POST", url, content=message.body, headers=_headers(webhook, message)) as reply,
        ):
            async for _ in reply.aiter_raw():  # Only a reply that has been read leaves its connection usable.
                if reply.num_bytes_downloaded > _MOST_REPLY_BYTES:
                    break
    # httpx parses a Location even if it will not follow it, and a bad one may raise a ValueError.
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
        if reply is None:  # Once the status has come, the rest does not matter.
            return Failure(_cause(error))
    assert reply is not None
    return None if reply.is_success else Failure(f"it answers {reply.status_code}", _asked_wait_s(reply))


def _headers(webhook: Webhook, message: WebhookRequest) -> dict[str, str]:
    timestamp = str(int(time.time()))
    signed = f"{message.id}.{timestamp}.".encode() + message.body
    digests = (base64.b64encode(hmac.digest(key, signed, "sha256")).decode() for key in webhook.keys)
    return {
        "Content-Type": message.content_type,
        "webhook-id": message.id,
        "webhook-timestamp": timestamp,
        "webhook-signature": " ".join(f"v1,{digest}" for digest in digests),
    }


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
