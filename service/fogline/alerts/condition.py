"""What may be shown of a camera now. The API, the metrics and every output ask here."""

from datetime import datetime
from typing import Literal, NamedTuple, Protocol

from fogline.alerts.events import AlertEvent, Snooze
from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import MOVED, ReferenceState, Trend, ViewState
from fogline.alerts.status import State, Status
from fogline_models.reading import FOG_M, Reading

Sight = Literal["fog", "suspect", "blind", "short", "clear"]


class Condition(NamedTuple):
    state: State
    detail: str | None
    reading: Reading | None = None  # None unless it is current.
    alert: AlertEvent | None = None
    sight: Sight = "blind"
    view: ViewState | None = None
    suspected_m: int | None = None
    snooze: Snooze | None = None
    trend: Trend | None = None
    reference: ReferenceState | None = None
    lens_dirty: bool = False

    @property
    def sees_to_m(self) -> int | None:
        return self.reading.sees_to_m if self.reading else None

    @property
    def visibility_m(self) -> int | None:
        return bare_figure_m(self.reading.visibility_m if self.reading else None, self.sees_to_m)


def bare_figure_m(visibility_m: int | None, sees_to_m: int | None) -> int | None:
    """For outputs that give one number. Beyond a short view, only fog is given one."""
    return None if sees_to_m and visibility_m and visibility_m >= FOG_M else visibility_m


class Watched(Protocol):
    @property
    def why_inactive(self) -> str | None: ...


def condition(camera: Watched, status: Status, now: datetime, policy: AlertPolicy) -> Condition:
    if camera.why_inactive:
        return Condition("offline", camera.why_inactive)
    (state, detail, reading), insight = status.at(now), status.insight
    alert, suspected_m = status.alert_at(now), status.suspected_m(now, policy)
    return Condition(
        state=state,
        detail=detail,
        reading=reading,
        alert=alert,
        sight="fog" if alert else "suspect" if suspected_m else _sight(reading, policy),
        view="moved" if reading and reading.reason == MOVED else insight.view,
        suspected_m=suspected_m,
        snooze=status.watch.snooze_at(now),
        trend=insight.trend if reading and reading.visibility_m else None,
        reference=insight.reference,
        lens_dirty=insight.lens_dirty,
    )


def _sight(reading: Reading | None, policy: AlertPolicy) -> Sight:
    if reading is None or reading.visibility_m is None:
        return "blind"
    if policy.rank(reading.visibility_m):
        return "suspect"
    return "short" if reading.sees_to_m and policy.rank(reading.sees_to_m) else "clear"
