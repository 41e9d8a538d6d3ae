"""How one view looks in clear air, by day or by night, and how clean its lens has been."""

import math
from dataclasses import dataclass, replace
from typing import Self

from fogline_models.inference.signature import Loss, ViewSignature

_FRAMES_TO_BE_READY = 3
_LEARN_EVERY_S = 60
_LONGEST_STEP_S = 600  # A picture stands for no longer than this, however long the gap before it.
_REMEMBERS_S = 24 * 3600  # Of clear weather.
_LENS_SETTLES_S = 6 * 3600
_LENS_RECOVERS_S = 3600
_CLEANEST_FADES_PER_S = 0.003 / 86_400  # Markings wear and leaves fall.
_DIRTY_FROM, _DIRTY_UNTIL = -math.log(0.6), -math.log(0.7)
_WAS_HAZY = 0.7  # A gain in the far field, beyond that in the near.


@dataclass(frozen=True)
class Reference:
    slot: int
    look: ViewSignature
    learnt_at_s: float
    frames: int = 1
    pictured_at_s: float | None = None
    # These three are logs of contrast, against the view as it was first learnt.
    drift: float = 0  # Where `look` has got to.
    lens: float = 0  # Where recent pictures are.
    cleanest: float = 0
    lens_seen_at_s: float = 0
    lens_dirty: bool = False

    @property
    def is_ready(self) -> bool:
        return self.frames >= _FRAMES_TO_BE_READY

    def learning(self, look: ViewSignature, loss: Loss | None, now_s: float) -> Self:
        """After a picture of clear air."""
        step_s = abs(now_s - self.learnt_at_s)
        if self.is_ready and step_s < _LEARN_EVERY_S:
            return self
        frames = self.frames + 1
        if loss and loss.far < min(loss.near, 0) - _WAS_HAZY:
            frames = min(frames, _FRAMES_TO_BE_READY)
        weight = max(1 / frames, min(step_s, _LONGEST_STEP_S) / _REMEMBERS_S)
        learnt = self.look.toward(look, weight)
        drift = self.drift - _everywhere(learnt.loss(self.look)) if self.is_ready else 0
        return replace(self, look=learnt, learnt_at_s=now_s, frames=frames, drift=drift)

    def watching_lens(self, loss: Loss, now_s: float) -> Self:
        """After a picture without dense fog. This only reports: no reading is excused by a dirty lens."""
        step_s = min(abs(now_s - self.lens_seen_at_s), _LONGEST_STEP_S)
        if step_s < _LEARN_EVERY_S or self.look.night or loss.grows_with_distance:
            return self
        seen = self.drift - _everywhere(loss)
        recovering = self.lens_dirty and seen > self.lens
        lens = self.lens + (seen - self.lens) * step_s / (_LENS_RECOVERS_S if recovering else _LENS_SETTLES_S)
        cleanest = max(lens, self.cleanest - step_s * _CLEANEST_FADES_PER_S)
        dirty = cleanest - lens > (_DIRTY_UNTIL if self.lens_dirty else _DIRTY_FROM)
        return replace(self, lens=lens, cleanest=cleanest, lens_seen_at_s=now_s, lens_dirty=dirty)


def _everywhere(loss: Loss | None) -> float:
    """The change that near and far have in common."""
    return sorted([*loss, 0.0])[1] if loss else 0
