"""Cameras put into any condition in a real store, as a worker would publish them."""

from datetime import timedelta
from typing import Any

from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import Attachments, Graded, Insight, StoredPicture, withhold
from fogline.alerts.status import expiry, fold
from fogline.runtime.clock import utc_now
from fogline.store.store import Store
from fogline_models.reading import Reading, grade_of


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
    if insight and insight.view == "moved":
        reading = withhold(reading)
    reports = [
        Graded(camera, time, expiry(time, 300), reading, "keyframes", insight or Insight())
        for time in (now - timedelta(milliseconds=1), now)
    ]
    attachments = {camera: Attachments(StoredPicture(jpeg, now, reading))}
    store.fleet.hold("stage", [camera], 600)
    store.statuses.publish("stage", reports, attachments, lambda old, report: fold(old, report, policy, now))
