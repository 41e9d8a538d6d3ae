"""Snapshot URLs: whether a fetched picture is new, and when it was taken."""

import hashlib
import re
from collections import deque
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

import httpx

from fogline.capture.sampling import Sampling
from fogline.capture.source import CaptureError, Picture, SamePicture
from fogline_models.errors import PictureError
from fogline_models.media.frames import Frame

_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_USUAL_REFRESH_S = 600
_REFRESHES_TO_STALE = 2.5
_GAPS_TO_LEARN = 5
_OLDER_ANSWERS_TO_STALE = 3
_CLOCKS_AGREE = timedelta(seconds=10)


class Snapshots:
    def __init__(self, sampling: Sampling) -> None:
        self._sampling = sampling
        self._gaps_s: deque[float] = deque(maxlen=30)
        self._digests: deque[bytes] = deque(maxlen=8)  # A cache may serve an older picture again.
        self._view: str | None = None  # A digest of the last picture as it was graded.
        self._older_answers = 0  # In a row.
        self._captured_at: datetime | None = None
        self._fault: str | None = None
        self.conditions: dict[str, str] = {}

    def judge(
        self, response: httpx.Response, body: bytes, now: datetime
    ) -> Picture | SamePicture | CaptureError:
        picture = None
        if response.status_code != 304:
            picture = self._new_picture(body, now)
            given = {} if self._fault else response.headers
            self.conditions = {ask: given[name] for name, ask in _VALIDATORS.items() if name in given}
        elif self._older_answers:
            self._older_answers += 1
        if picture:
            captured_at = self._capture_time(response.headers, now)
            if self._captured_at:
                self._gaps_s.append((captured_at - self._captured_at).total_seconds())
            self._captured_at = captured_at
        if self._fault or self._captured_at is None:
            return CaptureError("unusable", self._fault or "the server sends no picture")
        if self._older_answers >= _OLDER_ANSWERS_TO_STALE:  # Such as a "camera unavailable" card seen before.
            return CaptureError("stale", "the server has gone back to an earlier picture")
        if (now - self._captured_at).total_seconds() > self._stale_after_s():
            return CaptureError(
                "stale", f"the picture has not changed since {self._captured_at:%Y-%m-%d %H:%M} UTC"
            )
        return replace(picture, captured_at=self._captured_at) if picture else SamePicture(self._captured_at)

    def _stale_after_s(self) -> float:
        """A camera that is seen to change every few seconds is not given ten minutes."""
        seen_s = 2 * max(self._gaps_s) + 10 if len(self._gaps_s) >= _GAPS_TO_LEARN else _USUAL_REFRESH_S
        return _REFRESHES_TO_STALE * (self._sampling.camera.refresh_s or min(seen_s, _USUAL_REFRESH_S))

    def _new_picture(self, body: bytes, now: datetime) -> Picture | None:
        self._fault = None
        digest = hashlib.sha256(body).digest()
        is_older = digest in self._digests and digest != self._digests[-1]
        self._older_answers = self._older_answers + 1 if is_older else 0
        if digest in self._digests:
            return None
        try:
            picture = self._sampling.picture(Frame.from_bytes(body), now)
        except PictureError as error:
            self._fault = str(error)
            return None
        # New bytes may differ only in their metadata, or in a clock under a mask.
        last_view, self._view = self._view, hashlib.sha256(picture.pixels.tobytes()).hexdigest()[:16]
        if self._view == last_view:
            self._digests[-1] = digest
            return None
        self._digests.append(digest)
        return replace(picture, digest=self._view)

    def _capture_time(self, headers: httpx.Headers, now: datetime) -> datetime:
        """Last-Modified, corrected for the server's clock. A changed picture is newer than the last."""
        last = self._sampling.last_snapshot
        if last and last.digest == self._view and self._captured_at is None:
            return last.captured_at  # A restart must not make a dead camera's picture new again.
        if (modified := _time(headers, "Last-Modified")) is None:
            return now
        offset = now - (_time(headers, "Date") or now)
        # Some caches pass on the origin's Date. The time since then is the picture's age, not a slow clock.
        offset -= min(_time_in_cache(headers), max(offset, timedelta(0)))
        captured_at = min(now, modified + offset if abs(offset) > _CLOCKS_AGREE else modified)
        return now if self._captured_at and captured_at <= self._captured_at else captured_at


def _time_in_cache(headers: httpx.Headers) -> timedelta:
    age = headers.get("Age", "")
    return timedelta(seconds=int(age) if re.fullmatch(r"[0-9]{1,10}", age) else 0)


def _time(headers: httpx.Headers, name: str) -> datetime | None:
    try:
        time = parsedate_to_datetime(headers.get(name, ""))
    except ValueError:
        return None
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
