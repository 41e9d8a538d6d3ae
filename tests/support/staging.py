"""Cameras put into any condition in a real store, as a worker would publish them."""

from datetime import timedelta
from typing import Any

from fogline.clock import utc_now
from fogline.store.store import Store
from fogline.watch.keepsakes import Keepsakes, StoredPicture
from fogline.watch.policy import AlertPolicy
from fogline.watch.reports import Graded, Insight
from fogline.watch.status import expiry, fold
from fogline_models.reading import Reading
from fogline_models.scales import grade_of


def stage(
    store: Store,
    policy: AlertPolicy,
    camera: str,
    visibility_m: int,
    jpeg: bytes,
    insight: Insight | None = None,
    age_s: float = 0,
    **reading_fields: Any,
) -> None:
    """Two readings, which raise an alert under a policy with `raise_after_s` of 0."""
    now = utc_now() - timedelta(seconds=age_s)
    reading = Reading(
        status="ok", visibility_m=visibility_m, grade=grade_of(visibility_m), model="test", **reading_fields
    )
    reports = [
        Graded(camera, time, expiry(time, 300), reading, "keyframes", insight or Insight())
        for time in (now - timedelta(milliseconds=1), now)
    ]
    keepsakes = {camera: Keepsakes(StoredPicture(jpeg, now, reading))}
    store.fleet.hold("stage", [camera], 600)
    store.ledger.publish("stage", reports, keepsakes, lambda old, report: fold(old, report, policy, now))
