"""What proves whether a camera's picture is new. It is stored with the camera, and outlives its readers."""

import statistics
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

_DIGESTS_KEPT, _GAPS_KEPT = 16, 30
_GAPS_TO_LEARN = 5
_SLOWEST_USUAL_REFRESH_S = 600


class Freshness(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    version: Literal[1] = 1
    changed_at: datetime | None = None
    thumbnail: bytes | None = None  # Of the scene as it was then.
    digests: tuple[int, ...] = ()  # Of the latest snapshots or HLS segments, which a cache may serve again.
    gaps_s: tuple[float, ...] = ()  # Between a snapshot's changes.
    is_stale: bool = False  # A snapshot that has stood too long. Only a new picture undoes that.
    doubt: int = 0  # How many keyframes of a stream must differ slightly before it counts as live.
    input_digest: str | None = None  # Of the grader's input, which is all that release 0.2.0 kept.

    @classmethod
    def from_record(cls, record: bytes | None) -> Self:
        """A record of another version is left unread, which makes the camera a new one."""
        with suppress(ValidationError):
            return cls.model_validate_json(record or b"{}")
        return cls()

    def to_record(self) -> bytes:
        return self.model_dump_json(exclude_none=True).encode()

    def add_digests(self, *digests: int) -> None:
        self.digests = (*self.digests, *digests)[-_DIGESTS_KEPT:]

    def add_gap(self, gap_s: float) -> None:
        self.gaps_s = (*self.gaps_s, round(gap_s, 1))[-_GAPS_KEPT:]

    @property
    def usual_gap_s(self) -> float | None:
        return statistics.median_high(self.gaps_s) if self.gaps_s else None

    @property
    def has_learnt_refresh(self) -> bool:
        return len(self.gaps_s) >= _GAPS_TO_LEARN

    @property
    def slowest_refresh_s(self) -> float:
        """A long gap counts only if it came twice running. One alone is a freeze or an outage."""
        if not self.has_learnt_refresh:
            return _SLOWEST_USUAL_REFRESH_S
        longest_s = max(min(pair) for pair in pairwise(self.gaps_s))
        return min(2 * longest_s + 10, _SLOWEST_USUAL_REFRESH_S)
