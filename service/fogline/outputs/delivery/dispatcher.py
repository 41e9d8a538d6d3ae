"""Delivers alert events to one webhook, at least once and in order."""

import asyncio
import logging
import random
import threading
import time
import uuid
from contextlib import suppress

import httpx
from pydantic import ValidationError

from fogline.alerts.events import AlertEvent
from fogline.config.settings import Settings
from fogline.outputs.delivery import webhooks
from fogline.outputs.delivery.messages import alert_message
from fogline.runtime.clock import utc_now
from fogline.runtime.errors import StoreError
from fogline.store.deliveries import PendingEvent
from fogline.store.store import Store

logger = logging.getLogger(__name__)

_FIRST_RETRY_S, _LONGEST_RETRY_S = 1, 30
_RENEWALS_PER_LEASE = 4
_LOOK_FOR_STOP_S = 0.2
_FINISH_S = 1


class Dispatcher:
    """Each has a thread and an event loop to itself, so no receiver can hold up another."""

    def __init__(self, name: str, store: Store, settings: Settings, stop: threading.Event) -> None:
        self._name, self._store, self._settings, self._stop = name, store, settings, stop
        self._webhook, self._deliveries = settings.webhooks[name], store.deliveries
        self._id = uuid.uuid4().hex
        self._renew_every_s = settings.lease_s / _RENEWALS_PER_LEASE
        self._logged_cause: str | None = None

    def run(self) -> None:
        while not self._stop.is_set():
            with suppress(StoreError):  # Housekeeping logs an outage.
                if self._hold():
                    self._deliveries.enrol(self._name)
                    asyncio.run(self._deliver_while_holding())
            self._stop.wait(min(1, self._renew_every_s))
        with suppress(StoreError):
            self._deliveries.release(self._name, self._id)

    def _hold(self) -> bool:
        return self._deliveries.hold(self._name, self._id, self._settings.lease_s)

    async def _deliver_while_holding(self) -> None:
        """Returning cancels the attempt in hand. Its event stays first in line."""
        work, renewed_at = asyncio.create_task(self._deliver_all()), time.monotonic()
        while not (work.done() or self._stop.is_set()):
            await asyncio.wait([work], timeout=_LOOK_FOR_STOP_S)
            if time.monotonic() - renewed_at >= self._renew_every_s:
                renewed_at = time.monotonic()
                if not work.done() and not self._hold():
                    return
        await asyncio.wait([work], timeout=_FINISH_S)
        if work.done():
            work.result()

    async def _deliver_all(self) -> None:
        async with webhooks.client() as http:
            while not self._stop.is_set():
                if pending := await asyncio.to_thread(self._deliveries.oldest, self._name):
                    await self._deliver(http, pending)

    async def _deliver(self, http: httpx.AsyncClient, pending: PendingEvent) -> None:
        try:
            event = AlertEvent.model_validate_json(pending.data)
        except ValidationError:
            return self._drop(pending, "it is no longer in the stream, or is not an alert event")
        message = alert_message(event, self._webhook, self._store, self._settings)
        retry_s, give_up_after_s = _FIRST_RETRY_S, self._webhook.give_up_after_s
        while failure := await webhooks.send(http, self._webhook, message):
            if (
                give_up_after_s is not None
                and (utc_now() - pending.written_at).total_seconds() >= give_up_after_s
            ):
                return self._drop(pending, failure.cause)
            self._deliveries.record(self._name, pending, "failed")
            self._log_change(failure.cause)
            await asyncio.sleep(max(failure.wait_s, retry_s * random.uniform(0.5, 1)))
            retry_s = min(_LONGEST_RETRY_S, 2 * retry_s)
        self._deliveries.record(self._name, pending, "delivered")
        return self._log_change(None)

    def _drop(self, pending: PendingEvent, cause: str) -> None:
        logger.error("webhook %s: dropped entry %s: %s", self._name, pending.position.decode(), cause)
        self._deliveries.record(self._name, pending, "dropped")

    def _log_change(self, cause: str | None) -> None:
        if cause == self._logged_cause:
            return
        self._logged_cause = cause
        if cause:
            logger.warning("webhook %s: %s; its events wait", self._name, cause)
        else:
            logger.info("webhook %s works again", self._name)
