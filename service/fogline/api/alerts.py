"""Listing alerts, acknowledging them, and clearing one by hand."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from fogline.alerts.events import Acknowledgement, AlertEvent
from fogline.alerts.status import Change, Status, acknowledged, dismissed
from fogline.api.context import Jpeg, Service, TheService, answer
from fogline.api.problems import documented
from fogline.runtime.clock import utc_now
from fogline.runtime.errors import NotFoundError

router = APIRouter(prefix="/v1/alerts", tags=["alerts"], responses=documented(503))


class Clearance(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    reason: str = Field(min_length=1, max_length=300)


class AcknowledgementRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    by: str | None = Field(None, max_length=100)
    note: str | None = Field(None, max_length=300)


@router.get("")
def list_alerts(
    service: TheService,
    active: Annotated[bool, Query(description="False adds cleared alerts, newest first.")] = True,
    limit: Annotated[int, Query(ge=1, le=10_000, description="Applies only when active is false.")] = 100,
) -> list[AlertEvent]:
    """Each alert's latest event. By default, every alert in force, worst first."""
    if not active:
        return service.store.history.latest_alerts(limit)
    now = utc_now()
    alerts = [status.alert_at(now) for status in service.store.statuses.alerting().values()]
    return sorted(filter(None, alerts), key=lambda alert: alert.below_m)


@router.post("/{alert_id}/clear", responses=documented(404))
def clear_alert(alert_id: str, clearance: Clearance, service: TheService) -> AlertEvent:
    """Clear an alert by hand. If the camera still shows fog, a new alert is raised."""
    reason = f"cleared by hand: {clearance.reason}"
    return _amended(service, alert_id, lambda status: dismissed(status, alert_id, utc_now(), reason))


@router.post("/{alert_id}/acknowledge", responses=documented(404))
def acknowledge_alert(
    alert_id: str, service: TheService, word: AcknowledgementRequest | None = None
) -> AlertEvent:
    """Record that someone has seen an alert. It stays in force. The first acknowledgement stands."""
    seen = Acknowledgement(time=utc_now(), **(word or AcknowledgementRequest()).model_dump())
    return _amended(service, alert_id, lambda status: acknowledged(status, alert_id, seen))


@router.get("/{alert_id}/picture", response_class=Jpeg, status_code=200, responses=documented(404))
def alert_picture(alert_id: str, service: TheService) -> Jpeg:
    """The picture that raised an alert, or that last worsened it."""
    return answer(
        service.store.history.alert_picture(alert_id), "there is no picture of an alert with this id"
    )


def _amended(service: Service, alert_id: str, change: Callable[[Status], Change]) -> AlertEvent:
    statuses = service.store.statuses
    for camera, status in statuses.alerting().items():
        if status.has_alert(alert_id):
            event = statuses.amend(camera, change) or next(statuses.read([camera])).watch.alert
            if event and event.id == alert_id:
                return event
    raise NotFoundError("no alert with this id is in force")
