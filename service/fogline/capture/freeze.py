"""Whether a stream's picture is new, or frozen. It does no I/O, and is handed the time."""

import math
from datetime import datetime

from fogline.capture.freshness import Freshness
from fogline.capture.scene import Scene, look_closely, make_thumbnail
from fogline_models.frame import Frame
from fogline_models.media.pixels import Pixels

FROZEN_AFTER_S = 16.0
_SHORT_ABSENCE_S = 30  # A scene that has moved within it is new, though nobody watched it move.
# A frozen picture differs whenever its encoder changes quality, so a repeat outweighs several differences.
_FIRST_DOUBT, _DOUBT_PER_REPEAT, _MOST_DOUBT = 2, 8, 32
_PLAIN_DIFFERENCE = 10  # Counts as this many slight ones.
_KEYFRAME_PATIENCE_S = 10
_RAREST_KEYFRAMES_S = 120


class FreezeDetector:
    """A picture is new if the scene has moved, or if sensor noise makes it differ from the last keyframe.

    So a quiet road and a whiteout are new. Frames between keyframes prove little: an encoder may copy them.
    """

    def __init__(self, scene: Scene, freshness: Freshness, thumbnail_from_side: int) -> None:
        """A frame is asked for at `thumbnail_from_side`, so give a size that is needed anyway."""
        self._scene, self._freshness, self._side = scene, freshness, thumbnail_from_side
        self._close_look: Pixels | None = None
        self._looked_at = freshness.changed_at
        self._keyframe_at: datetime | None = None
        self._is_connected = self._was_refused = False
        self.is_still = False

    def disconnected(self) -> None:
        self._is_connected = False

    def has_changed_lately(self, now: datetime) -> bool:
        return _seconds_since(self._freshness.changed_at, now) < _SHORT_ABSENCE_S

    def is_frozen(self, now: datetime) -> bool:
        has_repeated_twice = self._freshness.doubt > _FIRST_DOUBT + _DOUBT_PER_REPEAT
        return has_repeated_twice and _seconds_since(self._freshness.changed_at, now) >= FROZEN_AFTER_S

    def is_new(self, frame: Frame, now: datetime, is_keyframe: bool = True, is_video: bool = True) -> bool:
        """After a refusal, show it the very next keyframe: only successive ones tell frozen from looped."""
        freshness, thumbnail = self._freshness, make_thumbnail(frame.rgb(self._side, self._side))
        has_moved = freshness.thumbnail is None or self._scene.has_moved(freshness.thumbnail, thumbnail)
        was_watched = self._is_connected or _seconds_since(self._looked_at, now) < _SHORT_ABSENCE_S
        if not self._is_connected:
            self._keyframe_at = now
        self._is_connected, self._looked_at, self.is_still = True, now, not (has_moved and was_watched)
        if not was_watched or freshness.thumbnail is None:
            # It may have frozen at any time since it was last seen, so this only starts the watch.
            if has_moved:
                freshness.thumbnail, freshness.changed_at, freshness.doubt = thumbnail, now, 0
            freshness.doubt = max(freshness.doubt, _FIRST_DOUBT)
            self._close_look, is_new = look_closely(frame), False
        elif has_moved:
            self._close_look, is_new = None, True
        elif is_keyframe or _seconds_since(self._keyframe_at, now) > _RAREST_KEYFRAMES_S:
            self._keyframe_at = now if is_keyframe else self._keyframe_at
            is_new = self._differs_from_last(look_closely(frame), is_video)
        else:
            keyframes_are_rare = _seconds_since(self._keyframe_at, now) > _KEYFRAME_PATIENCE_S
            return freshness.doubt <= (_FIRST_DOUBT if keyframes_are_rare else 0)
        if is_new:
            freshness.thumbnail, freshness.changed_at, freshness.doubt = thumbnail, now, 0
        self._was_refused = not is_new
        return is_new

    def _differs_from_last(self, close_look: Pixels, is_video: bool) -> bool:
        freshness, before, self._close_look = self._freshness, self._close_look, close_look
        if before is None:  # A scene that moves is spared the close look.
            return False
        likeness = self._scene.compare(before, close_look, is_video)
        if likeness == "repeated":
            added = _DOUBT_PER_REPEAT if self._was_refused else _FIRST_DOUBT
            freshness.doubt = min(freshness.doubt + added, _MOST_DOUBT)
        else:
            freshness.doubt = max(freshness.doubt - (_PLAIN_DIFFERENCE if likeness == "different" else 1), 0)
        return freshness.doubt == 0


def _seconds_since(time: datetime | None, now: datetime) -> float:
    """Without sign, since a clock that is put back must not make an old time recent."""
    return abs((now - time).total_seconds()) if time else math.inf
