"""What operators do: acknowledge an alert, clear one, or confirm suspected fog."""

from collections.abc import Callable
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from fogline.alerts.events import MOST_NOTES, Acknowledgement, AlertEvent
from fogline.alerts.status import Change, Status, acknowledged, dismissed, suspicion_confirmed
from fogline.api.callers import Caller, TheCaller
from fogline.api.context import Jpeg, Service, TheService, answer
from fogline.api.problems import documented
from fogline.runtime.clock import utc_now
from fogline.runtime.errors import ConflictError, NotFoundError
from fogline.store.audit import Actor, AuditEntry

router = APIRouter(prefix="/v1/alerts", tags=["alerts"], responses=documented(503))


Sequence = Annotated[
    int | None,
    Field(ge=1, description="Of the event that was seen. If the alert has moved on, the answer is 409."),
]
type Describer = Callable[[AlertEvent], AuditEntry]
_LONGEST_SNOOZE_S = 86_400


class Clearance(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    reason: str = Field(min_length=1, max_length=300)
    snooze_s: int = Field(
        0, ge=0, le=_LONGEST_SNOOZE_S, description="For this long, only worse fog raises a new alert."
    )
    sequence: Sequence = None


class Signed(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    by: str | None = Field(None, max_length=100, description="Only a claim. Ignored for a signed-in person.")
    note: str | None = Field(None, max_length=300)

    def acknowledgement(self, caller: Caller) -> Acknowledgement:
        return Acknowledgement(time=utc_now(), by=caller.sign(self.by), via=caller.via, note=self.note)


class AcknowledgementRequest(Signed):
    sequence: Sequence = None


class FogConfirmation(Signed):
    camera: str


@router.post("", status_code=201, responses=documented(404, 409))
def confirm_fog(confirmation: FogConfirmation, service: TheService, caller: TheCaller) -> AlertEvent:
    """Raise or worsen an alert for the fog that a moved camera seems to see, its `suspected_m`."""
    camera, word = service.store.registry.get(confirmation.camera), confirmation.acknowledgement(caller)
    policy = service.settings.alerts
    describe = _describer(caller.actor(confirmation.by), "alert.confirm", word.note)
    event = service.store.statuses.amend(
        camera.id, lambda status: suspicion_confirmed(status, word, policy), describe
    )
    if event is None:
        raise ConflictError("this camera suspects no fog now")
    return event


@router.post("/{alert_id}/clear", responses=documented(404, 409))
def clear_alert(alert_id: str, clearance: Clearance, service: TheService, caller: TheCaller) -> AlertEvent:
    """Clear an alert by hand. If the camera still shows fog, a new one is raised after any snooze."""
    now, reason = utc_now(), f"cleared by hand: {clearance.reason}"
    until = now + timedelta(seconds=clearance.snooze_s) if clearance.snooze_s else None

    def clear(status: Status, alert: AlertEvent) -> Change:
        _require_current(alert, clearance.sequence)
        return dismissed(status, alert_id, now, reason, until)

    action, snooze = ("alert.snooze", {"until": until.isoformat()}) if until else ("alert.clear", {})
    return _amend(service, alert_id, clear, _describer(caller.actor(), action, clearance.reason, **snooze))


@router.post("/{alert_id}/acknowledge", responses=documented(404, 409))
def acknowledge_alert(
    alert_id: str, service: TheService, caller: TheCaller, request: AcknowledgementRequest | None = None
) -> AlertEvent:
    """Record that someone has seen an alert. It stays in force. A second person's note is kept."""
    request = request or AcknowledgementRequest()
    word = request.acknowledgement(caller)

    def acknowledge(status: Status, alert: AlertEvent) -> Change:
        # Two desks may answer one alert at once, and neither has missed anything about the fog.
        _require_current(alert, request.sequence, may_miss=status.watch.acknowledgements_in_a_row)
        if len(alert.notes) >= MOST_NOTES and not status.watch.has_heard(word):
            raise ConflictError(f"this alert has reached the limit of {MOST_NOTES} notes")
        return acknowledged(status, alert_id, word)

    describe = _describer(caller.actor(request.by), "alert.acknowledge", word.note)
    return _amend(service, alert_id, acknowledge, describe)


@router.get("/{alert_id}/picture", response_class=Jpeg, status_code=200, responses=documented(404))
def alert_picture(alert_id: str, service: TheService) -> Jpeg:
    """The picture that raised an alert, or that last worsened it."""
    picture = service.store.history.alert_picture(alert_id) or service.archive.pictures.of_alert(alert_id)
    return answer(picture, "there is no picture of an alert with this id")


def _require_current(alert: AlertEvent, seen: int | None, may_miss: int = 0) -> None:
    if seen is not None and not 0 <= alert.sequence - seen <= may_miss:
        raise ConflictError(
            f"the alert has just changed: it is now {alert.severity}, at sequence {alert.sequence}"
        )


def _describer(actor: Actor, action: str, why: str | None, **details: str) -> Describer:
    def describe(event: AlertEvent) -> AuditEntry:
        shown = event.model_dump(include={"sequence", "severity"}) | details
        return actor.did(action, event.id, camera=event.camera, why=why, details=shown)

    return describe


def _amend(
    service: Service, alert_id: str, change: Callable[[Status, AlertEvent], Change], describe: Describer
) -> AlertEvent:
    statuses = service.store.statuses

    def if_in_force(status: Status) -> Change:
        alert = status.watch.alert
        return change(status, alert) if alert and alert.id == alert_id else Change(status)

    for camera, status in statuses.alerting().items():
        if status.has_alert(alert_id):
            event = statuses.amend(camera, if_in_force, describe) or next(statuses.read([camera])).watch.alert
            if event and event.id == alert_id:
                return event
    raise NotFoundError("no alert with this id is in force")
