"""One camera's alert: raised quickly, eased slowly, and never cleared by silence."""

import uuid
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field

from fogline.alerts.policy import AlertPolicy
from fogline_models.reading import CEILING_M

Kind = Literal["raised", "changed", "cleared"]
Via = Literal["password", "proxy", "key", "loopback"]

ONE_PICTURE = "only one picture shows it"
MOST_NOTES = 50
_PUNCTUAL = 0.92  # Pictures are timed to a quarter of a second. That must not cost the wait for another.
_LONGEST_LOOK_AWAY = timedelta(minutes=30)  # For clear air before it to count with clear air after it.


def signature(by: str | None, via: Via | None) -> str | None:
    """Who acted, in words that never let a typed name pass for a checked one."""
    if via == "key":
        return f'the admin key, claiming to be "{by}"' if by else "the admin key"
    return by if via in ("password", "proxy") or not by else f"{by} (name not checked)"


class Acknowledgement(BaseModel):
    model_config = ConfigDict(frozen=True)

    time: datetime
    by: str | None = None
    note: str | None = None
    via: Via | None = Field(
        None, description="With `password` or `proxy`, `by` was signed in, not just claimed."
    )

    @property
    def signature(self) -> str | None:
        return signature(self.by, self.via)


class AlertEvent(BaseModel):
    """A step in an alert's life. The latest event is the alert as it stands."""

    model_config = ConfigDict(frozen=True, serialize_by_alias=True)

    schema_version: Literal[1] = Field(1, alias="schema")
    id: str = Field(description="The same from raising to clearing.")
    sequence: int = Field(description="1 when raised, then one more each event. It jumps at a restore.")
    kind: Kind
    camera: str
    time: datetime
    raised_at: datetime
    severity: str = Field(description="In a cleared event, the severity that ended.")
    severity_number: int = Field(description="1 upward as fog thickens.")
    below_m: int = Field(description="The limit that was crossed.")
    advice: str | None
    visibility_m: int = Field(description="As seen when the camera last changed or confirmed the alert.")
    confirmed: bool = Field(description="False when the camera cannot see what the event says.")
    reason: str | None = Field(
        None, description="Why it is unconfirmed, or was cleared other than by clear air."
    )
    acknowledged: Acknowledgement | None = Field(None, description="Null again when the alert worsens.")
    notes: tuple[Acknowledgement, ...] = Field((), description="Acknowledgements that came after the first.")

    def followed_by(self, kind: Kind, time: datetime, **changes: Any) -> Self:
        moved_on = {"sequence": self.sequence + 1, "kind": kind, "time": max(time, self.time), "reason": None}
        return self.model_copy(update=moved_on | changes)


class Easing(BaseModel):
    """A run of readings that are all well above the limit in force, and the worst rank among them."""

    model_config = ConfigDict(frozen=True)

    since: datetime
    rank: int
    paused_at: datetime | None = None  # The camera is on a view that cannot tell, as in a tour.

    def paused(self, time: datetime) -> Self:
        return self.model_copy(update={"paused_at": self.paused_at or time})

    def counted_from(self, time: datetime) -> datetime:
        """Without the time spent on other views. A start in the future means that a clock was put back."""
        away = time - (self.paused_at or time)
        return min(self.since + away, time) if timedelta(0) <= away <= _LONGEST_LOOK_AWAY else time


class Snooze(BaseModel):
    """After a clearance by hand, only fog in a worse step raises an alert."""

    model_config = ConfigDict(frozen=True)

    until: datetime
    below_m: int = Field(description="The limit of the alert that was cleared.")
    reason: str


class Sighting(NamedTuple):
    """A usable reading, at a moment when it is current."""

    camera: str
    time: datetime
    visibility_m: int  # Smoothed.
    frame_m: int
    sees_to_m: int | None
    captured_at: datetime
    is_new: bool  # If not, the picture was seen before and still stands.
    awaits_another: bool


type Outcome = tuple[AlertWatch, AlertEvent | None]


class AlertWatch(BaseModel):
    """Each method gives the next state, and the event that this makes, if any."""

    model_config = ConfigDict(frozen=True)

    alert: AlertEvent | None = None
    thicker_since: datetime | None = None
    thinning: Easing | None = None
    snooze: Snooze | None = None
    witnesses: tuple[int, ...] = ()  # The views that may ease the alert: its own, and those known before it.
    acknowledgements_in_a_row: int = 0  # Among the alert's last events.

    def see(self, seen: Sighting, policy: AlertPolicy) -> Outcome:
        """A picture that still stands can raise an alert, but never confirm or ease one."""
        in_force = self.rank(policy, seen.visibility_m)
        rank, thicker_since, is_single = self._thicken(seen, in_force, policy)
        held = policy.held_rank(seen.visibility_m)
        unseen = policy.rank(seen.sees_to_m) if seen.sees_to_m else 0  # Steps whose fog the view cannot show.
        easing = None
        if self.alert and max(held, unseen) < max(in_force, 1):
            rank, easing = self._ease(seen, max(held, unseen), rank, policy)
        elif self.thinning and held < in_force:
            easing = self.thinning.paused(seen.time)
        if rank > in_force:
            doubt = ONE_PICTURE if is_single else None
        elif held < rank <= unseen:
            doubt = f"the view shows fog only under {seen.sees_to_m} m"
        elif rank < in_force or (seen.is_new and held >= rank):
            doubt = None
        else:
            doubt = self.alert.reason if self.alert else None
        event = self._event(seen.camera, seen.time, seen.visibility_m, rank, policy, doubt)
        return self._after(event, thicker_since=thicker_since, thinning=easing)

    def go_blind(self, time: datetime, reason: str) -> Outcome:
        """Blind time does not count toward clearing, but fog seen between bad pictures still adds up."""
        event = None
        if self.alert and self.alert.confirmed:
            event = self.alert.followed_by("changed", time, confirmed=False, reason=reason)
        return self._after(event, thinning=None)

    def look_away(self, time: datetime) -> Outcome:
        """As blindness, but a tour must be able to clear an alert in several visits to one view."""
        watch, event = self.go_blind(time, "camera moved")
        return watch.model_copy(update={"thinning": self.thinning and self.thinning.paused(time)}), event

    def acknowledge(self, word: Acknowledgement) -> Outcome:
        """The first stands, and later ones are kept as notes. Sending one again changes nothing."""
        if (alert := self.alert) is None or self.has_heard(word):
            return self, None
        added = {"notes": (*alert.notes, word)} if alert.acknowledged else {"acknowledged": word}
        event = alert.followed_by("changed", word.time, reason=alert.reason, **added)
        return self._after(event, acknowledgements_in_a_row=self.acknowledgements_in_a_row + 1)

    def confirm_suspicion(
        self, camera: str, word: Acknowledgement, visibility_m: int, policy: AlertPolicy
    ) -> Outcome:
        """An operator vouches for the fog that a moved camera seems to see."""
        reason = f"camera moved; fog confirmed by {word.signature or 'an operator'}"
        event = self._event(camera, word.time, visibility_m, policy.rank(visibility_m), policy, reason)
        return self._after(event and event.model_copy(update={"acknowledged": word}), thinning=None)

    def dismiss(self, time: datetime, reason: str, snooze_until: datetime | None = None) -> Outcome:
        if self.alert is None:
            return self, None
        snooze = snooze_until and Snooze(until=snooze_until, below_m=self.alert.below_m, reason=reason)
        return AlertWatch(snooze=snooze), self.alert.followed_by(
            "cleared", time, confirmed=False, reason=reason
        )

    def after_gap(self, is_long: bool) -> Self:
        """Short gaps, as under overload, must not keep an alert from being raised."""
        return self.model_copy(
            update={"thinning": None, "thicker_since": None if is_long else self.thicker_since}
        )

    def rank(self, policy: AlertPolicy, visibility_m: int = CEILING_M) -> int:
        """The step in force. An alert from other settings may be above every limit while its fog is not."""
        return (
            max(policy.rank(self.alert.below_m - 1), min(policy.rank(visibility_m), 1)) if self.alert else 0
        )

    def snooze_at(self, now: datetime) -> Snooze | None:
        return self.snooze if self.snooze and now < self.snooze.until else None

    def has_heard(self, word: Acknowledgement) -> bool:
        """Whether the alert is acknowledged, and this adds nothing."""
        if self.alert is None or self.alert.acknowledged is None:
            return False
        said = {(each.signature, each.note) for each in (self.alert.acknowledged, *self.alert.notes)}
        return not word.note or (word.signature, word.note) in said

    def _thicken(
        self, seen: Sighting, in_force: int, policy: AlertPolicy
    ) -> tuple[int, datetime | None, bool]:
        """The rank, since when fog has been thicker than that, and whether a rise rests on one picture.

        Either the smoothed visibility or the frame's own starts the count, and a rise needs both.
        """
        snooze = self.snooze_at(seen.time)
        floor = policy.rank(snooze.below_m - 1) if snooze else in_force
        agreed, suggested = sorted([policy.rank(seen.visibility_m), policy.rank(seen.frame_m)])
        if suggested <= floor:  # Fog that wavers around a limit must still raise an alert.
            return (
                in_force,
                self.thicker_since if policy.held_rank(seen.visibility_m) > floor else None,
                False,
            )
        since = min(self.thicker_since or seen.time, seen.time)  # A clock may have been put back.
        is_single = not seen.is_new and since >= seen.captured_at
        has_lasted = (seen.time - since).total_seconds() >= policy.raise_after_s * _PUNCTUAL
        if agreed > floor and has_lasted and not (is_single and seen.awaits_another):
            return agreed, None, is_single
        return in_force, since, False

    def _ease(self, seen: Sighting, held: int, rank: int, policy: AlertPolicy) -> tuple[int, Easing | None]:
        before = self.thinning or Easing(since=seen.time, rank=held)
        easing = Easing(since=before.counted_from(seen.time), rank=max(before.rank, held))
        may_ease = seen.is_new and policy.held_rank(seen.frame_m) <= easing.rank
        if not may_ease or (seen.time - easing.since).total_seconds() < policy.clear_after_s:
            return rank, easing
        return easing.rank, Easing(since=seen.time, rank=held) if held < easing.rank else None

    def _after(self, event: AlertEvent | None, **changes: Any) -> Outcome:
        if event:
            alert = None if event.kind == "cleared" else event
            changes = {"alert": alert, "snooze": None, "acknowledgements_in_a_row": 0} | changes
            changes |= {} if alert else {"witnesses": ()}
        return self.model_copy(update=changes), event

    def _event(
        self,
        camera: str,
        time: datetime,
        visibility_m: int,
        rank: int,
        policy: AlertPolicy,
        doubt: str | None,
    ) -> AlertEvent | None:
        seen: dict[str, Any] = {"visibility_m": visibility_m, "confirmed": doubt is None, "reason": doubt}
        if rank == 0:
            return self.alert and self.alert.followed_by(
                "cleared", time, **seen | {"confirmed": True, "reason": None}
            )
        step = policy.steps[:rank][-1]
        seen |= step.model_dump() | {"severity_number": policy.severity_number(rank)}
        if self.alert is None:
            alert_id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"fogline:{camera}:{time.isoformat()}"))
            return AlertEvent(
                id=alert_id, sequence=1, kind="raised", camera=camera, time=time, raised_at=time, **seen
            )
        is_as_sure = self.alert.confirmed == (doubt is None)
        if is_as_sure and all(getattr(self.alert, key) == value for key, value in step):
            return None
        if step.below_m < self.alert.below_m:
            seen["acknowledged"] = None
        return self.alert.followed_by("changed", time, **seen)
