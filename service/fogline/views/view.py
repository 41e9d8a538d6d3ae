"""All that is known of one camera position."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from fogline.alerts.reports import ViewState
from fogline.views.evidence import weigh
from fogline.views.reference import Reference
from fogline.views.smoothing import Smoothing
from fogline_models.inference.fusion import Estimate
from fogline_models.inference.signature import SAME_VIEW, ViewSignature
from fogline_models.media.pixels import Floats
from fogline_models.reading import CEILING_M, CLEAR_M, FOG_M, Reading

_ANCHOR_EVERY_S = 300  # Dusk is followed at this pace, and a slow zoom is not.
_SHARPER = 1.3
_FRAMES_TO_SETTLE = 3
_SURELY_ABOVE_M = 700
_NEAR_LOSS_OF_FOG = 0.2
_LIGHT_CHANGES_S = 3600  # Sooner than this, a darker picture may be darker tarmac.
_MISREAD_AFTER_S = 6 * 3600
_NEAR_BEST = 0.8
_SEEN_CLEAR_M = 2 * CEILING_M  # No reading is near this.
_REACH_WEIGHT = 0.1


class Clearest(NamedTuple):
    visibility_m: int
    watched_since_s: float


@dataclass(eq=False)
class View:
    anchor: ViewSignature  # A recent picture with edges, in whatever weather.
    anchored_at_s: float
    id: int = 0  # Counts up within the camera.
    settles_at_s: float = 0  # After a move, it is not judged before this.
    is_judged: bool = False
    # Its first picture, if the camera was moved here while the weather was known. Fog that was there from
    # the start is then put down to the move.
    arrival: ViewSignature | None = None
    frames_settled: int = 0
    sees_to_m: float | None = None  # In clear air, since fog hides how far a view goes.
    clearest: dict[bool, Clearest] = field(default_factory=dict)  # By whether it is night.
    references: list[Reference] = field(default_factory=list)  # At most one by day and one by night.

    def __post_init__(self) -> None:
        self.smoothing = Smoothing()  # Not a field, since it is stale within a minute and is not saved.

    def is_shown_by(self, picture: ViewSignature, among_bland: bool) -> bool:
        known = (self.anchor, *(each.look for each in self.references))
        return any(picture.likeness(each) >= SAME_VIEW for each in known if each.is_bland == among_bland)

    def reference(self, picture: ViewSignature) -> Reference | None:
        return next((each for each in self.references if each.look.night == picture.night), None)

    def keep(self, reference: Reference) -> None:
        self.references = [reference, *(each for each in self.references if each.slot != reference.slot)]

    def state(self, picture: ViewSignature) -> ViewState:
        if not self.is_judged:
            return "moved"
        reference = self.reference(picture)
        return "known" if reference and reference.is_ready else "learning"

    def follow(self, picture: ViewSignature, by_networks: Reading, now_s: float) -> bool:
        """Whether this picture can be judged. A view that came by a move has to earn that."""
        is_due = abs(now_s - self.anchored_at_s) >= _ANCHOR_EVERY_S
        if picture.texture > _SHARPER * self.anchor.texture or (is_due and not picture.is_bland):
            self.anchor, self.anchored_at_s = picture, now_s
        is_foggy = (by_networks.visibility_m or 0) < FOG_M
        if is_foggy and self._may_look_foggy(picture, now_s):
            return False
        if not self.is_judged and (is_foggy or not self.anchor.is_bland or picture.night):
            self.frames_settled += 1
            self.is_judged = self.frames_settled >= _FRAMES_TO_SETTLE and now_s >= self.settles_at_s
        return self.is_judged

    def learn(
        self, picture: ViewSignature, estimate: Estimate, by_networks: Reading, slot: int, now_s: float
    ) -> None:
        """Only the networks' own verdict admits a picture, so fog cannot become normal by lasting."""
        reference = self.reference(picture)
        loss = picture.loss(reference.look) if reference and reference.is_ready else None
        if reference and loss and (by_networks.visibility_m or 0) >= FOG_M:
            self.keep(reference := reference.watching_lens(loss, now_s))
        if not self._is_as_clear_as_it_gets(by_networks, picture.night, now_s):
            return
        self.keep(reference.learning(picture, loss, now_s) if reference else Reference(slot, picture, now_s))
        if not picture.night:
            before_m = self.sees_to_m or estimate.sees_to_m
            self.sees_to_m = before_m * math.pow(estimate.sees_to_m / before_m, _REACH_WEIGHT)

    def correct(self, estimate: Estimate, picture: ViewSignature, centres_m: Floats) -> Estimate:
        """By the clear view and, by day, the view's own length. At night it reaches as far as it is lit."""
        reference = self.reference(picture)
        # A sensor's correction has taken the camera's contrast into account already.
        if reference and reference.is_ready and not estimate.calibrated:
            distribution = weigh(estimate.distribution, centres_m, picture, reference.look)
            estimate = replace(estimate, distribution=distribution)
        if self.sees_to_m is None or picture.night:
            return estimate
        return replace(estimate, sees_to_m=max(round(self.sees_to_m / 10), 1) * 10)

    def _is_as_clear_as_it_gets(self, by_networks: Reading, night: bool, now_s: float) -> bool:
        """Plainly clear, or as good as hours of watching have shown on a camera that never reads so."""
        visibility_m, (low_m, _) = by_networks.visibility_m or 0, by_networks.interval_m or (0, 0)
        if visibility_m >= CEILING_M and low_m >= _SURELY_ABOVE_M:
            self.clearest[night] = Clearest(_SEEN_CLEAR_M, now_s)
            return True
        best_m, since_s = self.clearest.get(night, Clearest(0, now_s))
        self.clearest[night] = Clearest(max(best_m, visibility_m), since_s)
        return now_s - since_s >= _MISREAD_AFTER_S and visibility_m >= max(FOG_M, _NEAR_BEST * best_m)

    def _may_look_foggy(self, picture: ViewSignature, now_s: float) -> bool:
        """Tarmac and close-ups look like fog to the networks. Real fog also takes contrast away."""
        if self.arrival is None:
            return False
        # Lamps keep their contrast in fog, so a view that is seen only by night is taken at its word.
        if (reference := self.reference(picture)) and reference.is_ready:
            if self.sees_to_m is None or self.sees_to_m >= CLEAR_M:
                return False
            before, may_be_tarmac = reference.look, picture.is_bland
        else:
            cannot_compare = self.arrival.night != picture.night or (picture.night and self.is_judged)
            if cannot_compare and now_s - self.settles_at_s > _LIGHT_CHANGES_S:
                return False
            before, may_be_tarmac = self.arrival, True
        loss = picture.loss(before)
        if (
            loss is None
            or loss.near < _NEAR_LOSS_OF_FOG
            or (may_be_tarmac and picture.is_darker_than(before))
        ):
            return True
        return not (loss.grows_with_distance or picture.is_bland)
