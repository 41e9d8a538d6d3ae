"""All that is known about a camera, and how each report changes it."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from fogline.alerts.events import Acknowledgement, AlertEvent, AlertWatch, Outcome, Sighting
from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import MOVED, Graded, Insight, Report, Trouble, Unchanged, withhold
from fogline_models.reading import Reading

State = Literal["connecting", "online", "unusable", "stale", "offline", "unauthorized"]

EXPIRED = "no recent picture"
_GRACE_S = 15  # Covers a failover, however short the interval.
_LONGEST_GAP = timedelta(minutes=5)  # Past its expiry, for a reading to be of one streak with the next.
_DATING_ERROR = timedelta(seconds=10)  # Between two workers that correct one snapshot for its server's clock.


def expiry(time: datetime, interval_s: float) -> datetime:
    """A reading outlives one missed picture, not two."""
    return time + timedelta(seconds=2 * interval_s + _GRACE_S)


class Status(BaseModel):
    model_config = ConfigDict(frozen=True)

    state: State = "connecting"
    detail: str | None = None
    troubled: bool = False  # The camera has failed since its last reading.
    reader: str | None = None
    reading: Reading | None = None
    expires_at: datetime | None = None
    noticed_at: datetime | None = None  # Of the last report that was not a picture.
    insight: Insight = Insight()
    digest: str | None = None  # Of a snapshot, as release 0.2.0 stored it.
    watch: AlertWatch = AlertWatch()

    @property
    def captured_at(self) -> datetime | None:
        return self.reading.time if self.reading else None

    def at(self, now: datetime) -> tuple[State, str | None, Reading | None]:
        """The state, its explanation and the current reading, as they may be shown at this time."""
        if self.expires_at is None or self.troubled:
            return self.state, self.detail, None
        if now > self.expires_at:
            return "stale", EXPIRED, None
        return self.state, self.detail, self.reading

    def alert_at(self, now: datetime) -> AlertEvent | None:
        """The alert, which is unconfirmed once its reading has expired, even before an event says so."""
        alert = self.watch.alert
        if alert and alert.confirmed and self.at(now)[0] == "stale":
            return alert.model_copy(update={"confirmed": False, "reason": EXPIRED})
        return alert

    @property
    def suspects_fog(self) -> bool:
        """Thicker than the alert in force, if any, allows for. Another picture would help to settle it."""
        return self.watch.thicker_since is not None and self.state == "online"

    def suspected_m(self, now: datetime, policy: AlertPolicy) -> int | None:
        """What a moved camera seems to see, if that is worse than the alert in force."""
        reading = self.at(now)[2]
        metres = reading.frame_visibility_m if reading and reading.reason == MOVED else None
        return metres if metres and policy.rank(metres) > self.watch.rank(policy) else None

    def has_alert(self, alert_id: str) -> bool:
        return self.watch.alert is not None and self.watch.alert.id == alert_id


class Change(NamedTuple):
    status: Status
    event: AlertEvent | None = None
    reading: Reading | None = None  # Set for a reading that has not been seen before.


def fold(
    status: Status, report: Report, policy: AlertPolicy, now: datetime, may_raise: bool = True
) -> Change:
    """Folding reports a second time changes nothing."""
    change = _folded(status, report, policy, now)
    if may_raise or status.watch.alert:
        return change
    return Change(change.status.model_copy(update={"watch": AlertWatch()}), None, change.reading)


def _folded(status: Status, report: Report, policy: AlertPolicy, now: datetime) -> Change:
    if isinstance(report, Graded):
        return _graded(status, report, policy, now)
    if _outdated(report.time, status.noticed_at, now) or report.time == status.noticed_at:
        return Change(status)
    if _outdated(report.time, status.captured_at, now):
        return Change(status)
    status = status.model_copy(update={"noticed_at": report.time})
    if isinstance(report, Trouble):
        return _troubled(status, report)
    return _still_standing(status, report, policy, now)


def lapsed(status: Status, now: datetime) -> Change:
    """Marks the alert as unconfirmed if its reading has expired without a word from any worker."""
    if status.at(now)[0] != "stale":
        return Change(status)
    return _changed(status, status.watch.go_blind(now, EXPIRED))


def dismissed(
    status: Status, alert_id: str, now: datetime, reason: str, snooze_until: datetime | None = None
) -> Change:
    if not status.has_alert(alert_id):
        return Change(status)
    return _changed(status, status.watch.dismiss(now, reason, snooze_until))


def acknowledged(status: Status, alert_id: str, acknowledgement: Acknowledgement) -> Change:
    if not status.has_alert(alert_id):
        return Change(status)
    return _changed(status, status.watch.acknowledge(acknowledgement))


def suspicion_confirmed(status: Status, word: Acknowledgement, policy: AlertPolicy) -> Change:
    if not (status.reading and (suspected_m := status.suspected_m(word.time, policy))):
        return Change(status)
    watch, event = status.watch.confirm_suspicion(status.reading.camera or "", word, suspected_m, policy)
    return _changed(
        status, (_witnessed(watch, (status.insight.view_id, *status.insight.judged_views)), event)
    )


def withdrawn(status: Status, now: datetime, reason: str) -> Change:
    """For a camera that is no longer watched: its alert ends, and it starts afresh if it comes back."""
    return Change(Status(), status.watch.dismiss(now, reason)[1])


def _outdated(time: datetime, last: datetime | None, now: datetime) -> bool:
    """A last time in the future means that a clock was put back, and must not shut out every later report."""
    return last is not None and time < last <= now


def _graded(status: Status, report: Graded, policy: AlertPolicy, now: datetime) -> Change:
    if report.captured_at == status.captured_at or _outdated(report.captured_at, status.captured_at, now):
        return Change(status)
    change = _seen(status, report, _stamped(report), report.captured_at, policy)
    return change._replace(reading=change.status.reading)


def _stamped(report: Graded) -> Reading:
    frame_m = report.reading.frame_visibility_m or report.reading.visibility_m
    stamp = {"camera": report.camera, "time": report.captured_at, "frame_visibility_m": frame_m}
    return report.reading.model_copy(update=stamp)


def _troubled(status: Status, trouble: Trouble) -> Change:
    outcome = status.watch.go_blind(trouble.time, f"{trouble.state}: {trouble.detail}")
    return _changed(status, outcome, state=trouble.state, detail=trouble.detail, troubled=True)


def _still_standing(status: Status, report: Unchanged, policy: AlertPolicy, now: datetime) -> Change:
    dated_earlier_by = status.captured_at - report.captured_at if status.captured_at else timedelta.max
    if status.reading and timedelta(0) <= dated_earlier_by <= _DATING_ERROR:
        is_same = report.graded and report.captured_at == status.captured_at
        reading = _stamped(report.graded) if report.graded and is_same else status.reading
        return _seen(status, report, reading, report.time, policy)
    if report.graded:
        return _graded(status, replace(report.graded, expires_at=report.expires_at), policy, now)
    return Change(status)


def _seen(
    status: Status, report: Graded | Unchanged, reading: Reading, time: datetime, policy: AlertPolicy
) -> Change:
    watch, source = status.watch, report if isinstance(report, Graded) else status
    if _contradicts_unproven(watch, reading, source.insight, policy):
        reading = withhold(reading)
    if status.expires_at and time > status.expires_at:
        watch = watch.after_gap(is_long=time > status.expires_at + _LONGEST_GAP)
    if reading.visibility_m is None:
        if watch.thicker_since:  # A long run of unusable pictures is a gap too.
            lifetime = report.expires_at - time
            watch = watch.after_gap(is_long=time > watch.thicker_since + lifetime + _LONGEST_GAP)
        is_moved = reading.reason == MOVED
        watch, event = (
            watch.look_away(time) if is_moved else watch.go_blind(time, f"unusable: {reading.reason}")
        )
    else:
        sighting = Sighting(
            camera=report.camera,
            time=time,
            visibility_m=reading.visibility_m,
            frame_m=reading.frame_visibility_m or reading.visibility_m,
            sees_to_m=reading.sees_to_m,
            captured_at=reading.time or time,
            is_new=isinstance(report, Graded),
            awaits_another=time.timestamp() < source.insight.awaits_until_s,
        )
        watch, event = watch.see(sighting, policy)
    return _changed(
        status,
        (_witnessed(watch, source.insight.judged_views), event),
        state="unusable" if reading.visibility_m is None else "online",
        detail=reading.reason,
        troubled=False,
        reader=source.reader,
        insight=source.insight,
        digest=None if isinstance(report, Graded) else status.digest,
        reading=reading,
        expires_at=report.expires_at,
    )


def _witnessed(watch: AlertWatch, views: tuple[int, ...]) -> AlertWatch:
    """An alert that release 0.2.0 raised gets its witnesses with its next picture."""
    return watch.model_copy(update={"witnesses": views}) if watch.alert and not watch.witnesses else watch


def _contradicts_unproven(watch: AlertWatch, reading: Reading, insight: Insight, policy: AlertPolicy) -> bool:
    """A view learnt since the alert was raised never showed that fog, so it cannot show it to have gone."""
    if not watch.witnesses or reading.visibility_m is None:
        return False
    is_later = insight.view_id not in watch.witnesses
    return is_later and policy.held_rank(reading.visibility_m) < max(watch.rank(policy), 1)


def _changed(status: Status, outcome: Outcome, **fields: Any) -> Change:
    return Change(status.model_copy(update={"watch": outcome[0], **fields}), outcome[1])
