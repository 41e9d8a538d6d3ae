"""What can be learnt about a camera at one moment."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from fogline_models.reading import Reading

TroubleState = Literal["stale", "offline", "unauthorized", "unusable"]


@dataclass(frozen=True)
class Graded:
    camera: str
    captured_at: datetime
    expires_at: datetime
    reading: Reading
    reader: str


@dataclass(frozen=True)
class Unchanged:
    """The camera answers, and its newest picture is still the one from `captured_at`."""

    camera: str
    time: datetime
    captured_at: datetime
    expires_at: datetime
    graded: Graded | None = None  # That picture's report, in case it never reached the store.


@dataclass(frozen=True)
class Trouble:
    camera: str
    time: datetime
    state: TroubleState
    detail: str


Report = Graded | Unchanged | Trouble
