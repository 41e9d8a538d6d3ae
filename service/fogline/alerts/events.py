"""One camera's alert: raised quickly, eased slowly, and never cleared by silence."""

import uuid
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from fogline.alerts.policy import AlertPolicy

Kind = Literal["raised", "changed", "cleared"]

_PUNCTUAL = 0.92  # Pictures are timed to a quarter of a second. That must not cost the wait for another.


class Acknowledgement(BaseModel):
    model_config = ConfigDict(frozen=True)

    time: datetime
    by: str | None = None
    note: str | None = None


class AlertEvent(BaseModel):
    """A step in an alert's life. The latest event is the alert as it stands."""

    model_config = ConfigDict(frozen=True, serialize_by_alias=True)

    schema_version: Literal[1] = Field(1, alias="schema")
    id: str = Field(description="The same from raising to clearing.")
    sequence: int = Field(description="1 when raised, then one more with each event.")
    kind: Kind
    camera: str
    time: datetime
    raised_at: datetime
    severity: str = Field(description="In a cleared event, the severity that ended.")
    severity_number: int = Field(description="1 upward as fog thickens.")
    below_m: int = Field(description="The limit that was crossed.")
    advice: str | None
    visibility_m: int = Field(description="The last visibility seen when the event was written.")
    confirmed: bool = Field(description="False when the camera cannot see what the event says.")
    reason: str | None = Field(
        None, description="Why it is unconfirmed, or was cleared other than by clear air."
    )
    acknowledged: Acknowledgement | None = Field(None, description="Null again when the alert worsens.")

    def followed_by(self, kind: Kind, time: datetime, **changes: Any) -> Self:
        moved_on = {"sequence": self.sequence + 1, "kind": kind, "time": max(time, self.time), "reason": None}
        return self.model_copy(update=moved_on | changes)


class Easing(BaseModel):
    """A run of readings that are all well above the limit in force, and the worst rank among them."""

    model_config = ConfigDict(frozen=True)

    since: datetime
    rank: int


class AlertWatch(BaseModel):
    """Each method gives the next state, and the event that this makes, if any."""

    model_config = ConfigDict(frozen=True)

    alert: AlertEvent | None = None
    thicker_since: datetime | None = None
    thinning: Easing | None = None

    def saw(
        self,
        camera: str,
        time: datetime,
        visibility_m: int,
        policy: AlertPolicy,
        fresh: bool = True,
        frame_m: int | None = None,
    ) -> tuple[AlertWatch, AlertEvent | None]:
        """A picture that is not `fresh` was seen before and still stands. It can raise, but never ease.

        Either the smoothed visibility or the frame's own starts the count, and a change needs both.
        """
        frame_m = frame_m or visibility_m
        called_for, held = policy.rank(visibility_m), policy.held_rank(visibility_m)
        agreed, suggested = sorted([called_for, policy.rank(frame_m)])
        # An alert raised under other settings may be above every limit, while its fog is not.
        in_force = max(policy.rank(self.alert.below_m - 1), min(called_for, 1)) if self.alert else 0
        rank, thicker_since, thinning = in_force, None, None
        if suggested > in_force:
            thicker_since = self.thicker_since or time
            if (
                agreed > in_force
                and (time - thicker_since).total_seconds() >= policy.raise_after_s * _PUNCTUAL
            ):
                rank, thicker_since = agreed, None
        elif held > in_force:  # Fog that wavers around a limit must still raise an alert.
            thicker_since = self.thicker_since
        if self.alert and held < max(in_force, 1):
            thinning = self._thinning(time, held)
            may_ease = fresh and policy.held_rank(frame_m) <= thinning.rank
            if may_ease and (time - thinning.since).total_seconds() >= policy.clear_after_s:
                rank = thinning.rank
                thinning = Easing(since=time, rank=held) if held < rank else None
        event = self._event(camera, time, visibility_m, rank, policy)
        alert = (event or self.alert) if rank else None
        return AlertWatch(alert=alert, thicker_since=thicker_since, thinning=thinning), event

    def went_blind(self, time: datetime, reason: str) -> tuple[AlertWatch, AlertEvent | None]:
        """Blind time does not count toward clearing, but fog seen between bad pictures still adds up."""
        event = None
        if self.alert and self.alert.confirmed:
            event = self.alert.followed_by("changed", time, confirmed=False, reason=reason)
        return AlertWatch(alert=event or self.alert, thicker_since=self.thicker_since), event

    def acknowledged(self, acknowledgement: Acknowledgement) -> tuple[AlertWatch, AlertEvent | None]:
        """The first acknowledgement stands, so that sending it again changes nothing."""
        if self.alert is None or self.alert.acknowledged:
            return self, None
        event = self.alert.followed_by(
            "changed", acknowledgement.time, acknowledged=acknowledgement, reason=self.alert.reason
        )
        return self.model_copy(update={"alert": event}), event

    def dismissed(self, time: datetime, reason: str) -> tuple[AlertWatch, AlertEvent | None]:
        event = self.alert and self.alert.followed_by("cleared", time, confirmed=False, reason=reason)
        return AlertWatch(), event

    def after_gap(self, is_long: bool) -> AlertWatch:
        """Short gaps, as under overload, must not keep an alert from being raised."""
        return AlertWatch(alert=self.alert, thicker_since=None if is_long else self.thicker_since)

    def _thinning(self, time: datetime, held: int) -> Easing:
        if self.thinning is None:
            return Easing(since=time, rank=held)
        return Easing(since=self.thinning.since, rank=max(self.thinning.rank, held))

    def _event(
        self, camera: str, time: datetime, visibility_m: int, rank: int, policy: AlertPolicy
    ) -> AlertEvent | None:
        seen: dict[str, Any] = {"visibility_m": visibility_m, "confirmed": True}
        if rank == 0:
            return self.alert and self.alert.followed_by("cleared", time, **seen)
        step = policy.steps[:rank][-1]
        seen |= step.model_dump() | {"severity_number": policy.severity_number(rank)}
        if self.alert is None:
            alert_id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"fogline:{camera}:{time.isoformat()}"))
            return AlertEvent(
                id=alert_id, sequence=1, kind="raised", camera=camera, time=time, raised_at=time, **seen
            )
        if self.alert.confirmed and all(getattr(self.alert, key) == value for key, value in step):
            return None
        if step.below_m < self.alert.below_m:
            seen["acknowledged"] = None
        return self.alert.followed_by("changed", time, **seen)
