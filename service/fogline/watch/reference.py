"""A camera's clear views, one for each preset and light, learnt with no labels."""

from collections.abc import Iterable
from itertools import count

from fogline.watch.clear_view import ClearView
from fogline.watch.looks import Look, Loss
from fogline_models.reading import Reading
from fogline_models.scales import CEILING_M

MAX_VIEWS = 16
_SAME_VIEW = 0.35  # Pictures from different cameras are less alike than this.
_SURELY_ABOVE_M = 700
_LENS_SHOWS_FROM_M = 500


class Reference:
    def __init__(self, views: Iterable[ClearView] = ()) -> None:
        self.views = list(views)  # The one seen last comes first.

    def recall(self, look: Look) -> ClearView | None:
        """None after a pan or zoom to somewhere new, and in fog that hides everything."""
        view = next((view for view in self.views if look.likeness(view.look) >= _SAME_VIEW), None)
        return view and self.keep(view)

    def learn(
        self, view: ClearView | None, look: Look, loss: Loss | None, by_networks: Reading, now_s: float
    ) -> ClearView | None:
        """Only the networks' own verdict admits a picture, so fog cannot become normal by lasting."""
        visibility_m, (low_m, _) = by_networks.visibility_m or 0, by_networks.interval_m or (0, 0)
        if view and view.is_ready and loss and visibility_m >= _LENS_SHOWS_FROM_M:
            view = view.watching_lens(loss, now_s)
        if visibility_m >= CEILING_M and low_m >= _SURELY_ABOVE_M:
            view = view.learning(look, loss, now_s) if view else ClearView(self._free_slot(), look, now_s)
        return view and self.keep(view)

    def keep(self, view: ClearView) -> ClearView:
        self.views = [view, *(other for other in self.views if other.slot != view.slot)]
        return view

    def _free_slot(self) -> int:
        if len(self.views) < MAX_VIEWS:
            return next(slot for slot in count() if all(view.slot != slot for view in self.views))
        # An operator who pans about leaves views of one frame each, which must not push out the presets.
        return min(reversed(self.views), key=lambda view: view.is_ready).slot
