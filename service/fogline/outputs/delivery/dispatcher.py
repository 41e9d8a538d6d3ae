"""Delivers alert events to one receiver, at least once and in order, through any Sender."""

import asyncio
import logging
import random
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import NamedTuple, Protocol

from pydantic import ValidationError

from fogline.alerts.place import PlacedEvent
from fogline.runtime.clock import utc_now
from fogline.runtime.errors import StoreError
from fogline.store.deliveries import PendingEvent
from fogline.store.store import Store

logger = logging.getLogger(__name__)

_FIRST_RETRY_S, _LONGEST_RETRY_S = 1, 30
_REFUSALS_TO_SET_ASIDE = 2
_RENEWALS_PER_LEASE = 4
_LOOK_FOR_STOP_S = 0.2
_FINISH_S = 1


class Failure(NamedTuple):
    cause: str
    wait_s: float = 0  # What the receiver asked for.
    is_refusal: bool = False  # The receiver works, and will not take this event.


class Sender(Protocol):
    """One way to reach a receiver. It is made, used and closed in one event loop."""

    async def send(self, event: PlacedEvent) -> Failure | None:
        """One attempt."""

    async def aclose(self) -> None: ...


class Dispatcher:
    """Each has a thread and an event loop to itself, so no receiver can hold up another."""

    def __init__(
        self,
        name: str,
        open_sender: Callable[[], Sender],
        store: Store,
        stop: threading.Event,
        lease_s: float,
        give_up_after_s: float | None = None,
    ) -> None:
        self._name, self._open_sender, self._stop = name, open_sender, stop
        self._history, self._deliveries = store.history, store.deliveries
        self._lease_s, self._give_up_after_s = lease_s, give_up_after_s
        self._id = uuid.uuid4().hex
        self._renew_every_s = lease_s / _RENEWALS_PER_LEASE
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
        return self._deliveries.hold(self._name, self._id, self._lease_s)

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
        async with aclosing(self._open_sender()) as sender:
            while not self._stop.is_set():
                if pending := await asyncio.to_thread(self._deliveries.oldest, self._name):
                    await self._deliver(sender, pending)

    async def _deliver(self, sender: Sender, pending: PendingEvent) -> None:
        try:
            event = self._history.parse_event(pending.data)
        except ValidationError:
            return self._drop(pending, "it is no longer in the stream, or is not an alert event")
        retry_s, refusals = _FIRST_RETRY_S, 0
        while failure := await sender.send(event):
            refusals += failure.is_refusal
            if failure.is_refusal and (refusals >= _REFUSALS_TO_SET_ASIDE or self._is_too_old(pending)):
                return self._set_aside(pending, event, failure.cause)
            if self._is_too_old(pending):
                return self._drop(pending, failure.cause)
            self._deliveries.record(self._name, pending, "failed")
            if not failure.is_refusal:
                self._log_change(failure.cause)
            await asyncio.sleep(max(failure.wait_s, retry_s * random.uniform(0.5, 1)))
            retry_s = min(_LONGEST_RETRY_S, 2 * retry_s)
        self._deliveries.record(self._name, pending, "delivered")
        return self._log_change(None)

    def _is_too_old(self, pending: PendingEvent) -> bool:
        age_s = (utc_now() - pending.written_at).total_seconds()
        return self._give_up_after_s is not None and age_s >= self._give_up_after_s

    def _set_aside(self, pending: PendingEvent, event: PlacedEvent, cause: str) -> None:
        self._deliveries.record(self._name, pending, "set_aside", cause)
        logger.error(
            "webhook %s: event %d of the alert on camera %s is set aside: %s",
            *(self._name, event.sequence, event.camera, cause),
        )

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
