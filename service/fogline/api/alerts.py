"""Listing alerts, and clearing one by hand."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from fogline.api.context import TheService
from fogline.api.problems import documented
from fogline.clock import utc_now
from fogline.errors import NotFoundError
from fogline.watch.alerts import AlertEvent
from fogline.watch.status import dismissed

router = APIRouter(prefix="/v1/alerts", tags=["alerts"], responses=documented(503))


class Clearance(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    reason: str = Field(min_length=1, max_length=300)


@router.get("")
def list_alerts(
    service: TheService,
    active: Annotated[bool, Query(description="False adds cleared alerts, newest first.")] = True,
    limit: Annotated[int, Query(ge=1, le=10_000, description="Applies only when active is false.")] = 100,
) -> list[AlertEvent]:
    """Each alert's latest event. By default, every alert in force, worst first."""
    if not active:
        return service.store.archive.latest_alerts(limit)
    now = utc_now()
    alerts = [status.alert_at(now) for status in service.store.ledger.alerting().values()]
    return sorted(filter(None, alerts), key=lambda alert: alert.below_m)


@router.post("/{alert_id}/clear", responses=documented(404))
def clear_alert(alert_id: str, clearance: Clearance, service: TheService) -> AlertEvent:
    """Clear an alert by hand. If the camera still shows fog, a new alert is raised."""
    ledger, reason = service.store.ledger, f"cleared by hand: {clearance.reason}"
    for camera, status in ledger.alerting().items():
        if status.has_alert(alert_id) and (
            event := ledger.amend(camera, lambda latest: dismissed(latest, alert_id, utc_now(), reason))
        ):
            return event
    raise NotFoundError("no alert with this id is in force")
