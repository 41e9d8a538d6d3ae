"""Which of a camera's views a picture shows.

Fog takes edges away, from the far field first. A move puts edges where there were none, or takes the near
ones at a stroke.
"""

from dataclasses import dataclass, field
from itertools import count

from pydantic import TypeAdapter

from fogline.views.reference import Reference
from fogline.views.view import View
from fogline_models.inference.signature import BLAND, SAME_VIEW, ViewSignature
from fogline_models.reading import FOG_M, Reading

MAX_VIEWS = 24
_ROOM_FOR_NEW_VIEWS = 8  # Or each preset of a new tour would push out the one before, and none be learnt.
_SETTLES_S, _SETTLES_IN_FOG_S = 60, 600
_FAINT = 2 * BLAND
_STROKE_S = 300  # In longer than this, fog can take the near field too.
_WEATHER_HOLDS_S = 1800
_DENSE_M = 200


@dataclass(frozen=True)
class LastPicture:
    at_s: float
    signature: ViewSignature
    visibility_m: int  # Of the last picture that could be judged, and was no close-up.
    view: int  # Its place in the list.


@dataclass
class Views:
    """Oldest first, so that a view that was lost for a moment is preferred to its stand-in."""

    views: list[View] = field(default_factory=list)
    last: LastPicture | None = None
    format: int = 2

    @classmethod
    def load(cls, saved: bytes | None) -> Views:
        """Format 1 is a bare list of references."""
        if saved and not saved.startswith(b"["):
            return _VIEWS.validate_json(saved)
        references = _REFERENCES.validate_json(saved or "[]")
        return cls(
            [
                View(each.look, each.learnt_at_s, each.slot, is_judged=True, references=[each])
                for each in references
            ]
        )

    def save(self) -> bytes:
        return _VIEWS.dump_json(self)

    def recognise(self, picture: ViewSignature, by_networks: Reading, now_s: float) -> tuple[View, bool]:
        """The view, which may be a new one, and whether this picture of it can be judged."""
        visibility_m = by_networks.visibility_m or 0
        view = (
            self._find(picture, among_bland=False)
            or self._continued(picture, by_networks, now_s)
            # Any two bland pictures share the lens's shading, so that is the last resort, and only for fog.
            or (self._find(picture, among_bland=True) if visibility_m < FOG_M else None)
            or self._add(picture, now_s)
        )
        is_judged = view.follow(picture, by_networks, now_s)
        shows_weather = is_judged and (by_networks.sees_to_m or _DENSE_M) >= _DENSE_M
        weather_m = self.last.visibility_m if self.last and not shows_weather else visibility_m
        self.last = LastPicture(now_s, picture, weather_m, self.views.index(view))
        return view, is_judged

    def free_slot(self) -> int:
        taken = {reference.slot for view in self.views for reference in view.references}
        return next(slot for slot in count() if slot not in taken)

    def _find(self, picture: ViewSignature, among_bland: bool) -> View | None:
        return next((each for each in self.views if each.is_shown_by(picture, among_bland)), None)

    def _continued(self, picture: ViewSignature, by_networks: Reading, now_s: float) -> View | None:
        """The last view, if fog or darkness leaves too little of it to recognise."""
        if (last := self.last) is None:
            return None
        view, before = self.views[last.view], last.signature
        if not picture.is_bland:  # It may be coming out of a whiteout.
            return view if before.is_bland and picture.likeness(before) >= SAME_VIEW else None
        was_faint, was_foggy = before.texture < _FAINT, last.visibility_m < FOG_M
        if not view.is_judged and before.is_bland:
            return view
        if (by_networks.visibility_m or 0) >= FOG_M:
            return view if was_faint and (picture.night or (before.is_bland and not was_foggy)) else None
        if picture.is_darker_than(before) and not was_faint:
            return None
        is_gradual = was_faint or abs(now_s - last.at_s) > _STROKE_S
        # In fog, a whiteout at a stroke is a zoom into the distance. In clear air it can only be a bank.
        is_bank = not was_foggy and (by_networks.interval_m or (0, 0))[1] < _DENSE_M
        return view if is_gradual or is_bank else None

    def _add(self, picture: ViewSignature, now_s: float) -> View:
        view_id = max((each.id + 1 for each in self.views), default=0)
        view = View(picture, now_s, view_id, now_s + _SETTLES_S, is_judged=not self.views)
        if (last := self.last) and abs(now_s - last.at_s) < _WEATHER_HOLDS_S:
            view.arrival = picture
            view.settles_at_s += _SETTLES_IN_FOG_S - _SETTLES_S if last.visibility_m < FOG_M else 0
        if len(self.views) >= MAX_VIEWS:
            # An operator who pans about leaves views of one frame each, which must not push out the presets.
            new = [each for each in self.views if not each.is_judged]
            expendable = new if len(new) >= _ROOM_FOR_NEW_VIEWS else self.views
            self.views.remove(min(expendable, key=lambda each: each.anchored_at_s))
        self.views.append(view)
        return view


_VIEWS, _REFERENCES = TypeAdapter(Views), TypeAdapter(list[Reference])
