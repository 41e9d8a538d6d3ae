"""What is known about one picture."""

import math
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from fogline_models.media.regions import Framing
from fogline_models.reading import FLOOR_M, GRADE_CUTS_M, LEVEL_CUTS_M, LEVELS, grade_of

_FARTHEST_M = 20_000
Span = tuple[float, float]


def _spans(cuts_m: tuple[int, ...]) -> list[Span]:
    return list(zip((FLOOR_M, *cuts_m), (*cuts_m, _FARTHEST_M), strict=True))


GRADE_SPANS = dict(enumerate(_spans(GRADE_CUTS_M), 1))
LEVEL_SPANS: dict[str, Span] = dict(zip(LEVELS, _spans(LEVEL_CUTS_M), strict=True))


class Label(BaseModel, frozen=True):
    path: Path
    span_m: Span  # Both ends are the same where the visibility was measured.
    camera: str | None = None
    time: datetime | None = None
    framing: Framing | None = None  # None where the labels do not say.
    confirmed: bool = False  # An operator agreed with the model, so the span is only the model's own figure.

    @property
    def measured_m(self) -> float | None:
        return self.span_m[0] if self.span_m[0] == self.span_m[1] else None

    @property
    def typical_m(self) -> float:
        return self.measured_m or math.sqrt(self.span_m[0] * self.span_m[1])

    @property
    def grade(self) -> int:
        return grade_of(self.typical_m)

    @property
    def day(self) -> str | None:
        return self.time.date().isoformat() if self.time else None
