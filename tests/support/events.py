"""Alert events made up for tests of what comes after them."""

import uuid
from typing import Any

from fogline.alerts.events import AlertEvent
from fogline.runtime.clock import utc_now


def raised(camera: str = "k1", **changes: Any) -> AlertEvent:
    now = utc_now()
    event = AlertEvent(
        id=str(uuid.uuid4()),
        sequence=1,
        kind="raised",
        camera=camera,
        time=now,
        raised_at=now,
        severity="orange",
        severity_number=2,
        below_m=100,
        advice="Limit speed to 40 km/h",
        visibility_m=67,
        confirmed=True,
    )
    return event.model_copy(update=changes)
