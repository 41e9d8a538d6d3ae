"""Whether a fetched snapshot is new, and when it was taken. It does no I/O, and is handed the time."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from fogline.cameras.camera import CameraOptions
from fogline.capture.sampling import Sampling
from fogline.capture.scene import Scene, look_closely, make_thumbnail
from fogline.capture.source import CaptureError, Picture, SamePicture
from fogline_models.errors import PictureError
from fogline_models.frame import Frame

_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_REFRESHES_TO_STALE = 2.5
_OLDER_ANSWERS_TO_STALE = 3
_CLOCKS_AGREE = timedelta(seconds=10)
_UNEDITED = Scene(CameraOptions())


class Snapshots:
    def __init__(self, sampling: Sampling) -> None:
        self._sampling, self._freshness = sampling, sampling.freshness
        self._body_digest: bytes | None = None
        self._has_seen_latest = False  # This reader, rather than an earlier one, and so has had it graded.
        self._older_answers = 0  # In a row.
        self._looked_at = self._freshness.changed_at
        self._fault: str | None = None
        self.conditions: dict[str, str] = {}  # The next request's headers.

    def judge(
        self, body: bytes | None, headers: Mapping[str, str], now: datetime
    ) -> Picture | SamePicture | CaptureError:
        """`body` is None for Not Modified. The headers' names are in lower case."""
        freshness, picture = self._freshness, None
        if body is not None and (digest := hashlib.sha256(body).digest()) != self._body_digest:
            self._body_digest, self._fault = digest, None
            try:
                picture = self._see(Frame.from_bytes(body), headers, now)
            except PictureError as error:
                self._fault = str(error)
        elif self._older_answers:
            self._older_answers += 1
        if body is not None:
            given = {} if self._fault else headers
            self.conditions = {ask: given[name] for name, ask in _VALIDATORS.items() if name in given}
        if self._fault or freshness.changed_at is None:
            return CaptureError("unusable", self._fault or "the server sends no picture")
        self._looked_at = now
        # Without sign, since a clock that is put back must not make an old picture recent.
        if abs(now - freshness.changed_at).total_seconds() > self._stale_after_s():
            freshness.is_stale = True
        if freshness.is_stale:
            since = f"{freshness.changed_at:%Y-%m-%d %H:%M} UTC"
            return CaptureError("stale", f"the picture has not changed since {since}, as far as is known")
        if self._older_answers >= _OLDER_ANSWERS_TO_STALE:  # Such as a "camera unavailable" card seen before.
            return CaptureError("stale", "the server has gone back to an earlier picture")
        if picture is None:
            return SamePicture(freshness.changed_at)
        refresh_s = self._sampling.camera.refresh_s or freshness.usual_gap_s
        return replace(picture, captured_at=freshness.changed_at, refresh_s=refresh_s)

    def _stale_after_s(self) -> float:
        return _REFRESHES_TO_STALE * (self._sampling.camera.refresh_s or self._freshness.slowest_refresh_s)

    def _see(self, frame: Frame, headers: Mapping[str, str], now: datetime) -> Picture | None:
        """The picture, if it needs grading. Other bytes may differ only in their metadata or their clock."""
        freshness, scene, close_look = self._freshness, self._sampling.scene, look_closely(frame)
        thumbnail = make_thumbnail(close_look)
        digests = _UNEDITED.digest(close_look), scene.digest(close_look)  # The first outlives an edit.
        is_latest = not set(digests).isdisjoint(freshness.digests[-2:])
        if not is_latest and not set(digests).isdisjoint(freshness.digests):
            self._older_answers += 1
            return None
        self._older_answers = 0
        is_first, self._has_seen_latest = not self._has_seen_latest, True
        if freshness.thumbnail is None:
            pixels = self._sampling.make_picture(frame, now).pixels
            is_new = hashlib.sha256(pixels.tobytes()).hexdigest()[:16] != freshness.input_digest
        else:
            # An earlier reader's digests may be of other masks, so only movement proves a first picture new.
            is_new = scene.has_moved(freshness.thumbnail, thumbnail) or not (is_latest or is_first)
        if not (is_new or is_first):
            return None
        if not is_latest:
            freshness.add_digests(*digests)
        freshness.thumbnail, freshness.input_digest = thumbnail, None
        if is_new:
            self._note_change(_stated_time(headers, now), now)
        return self._sampling.make_picture(frame, now)

    def _note_change(self, stated_at: datetime | None, now: datetime) -> None:
        freshness, before = self._freshness, self._freshness.changed_at
        if stated_at and before and stated_at <= before:  # A changed picture is newer than the last.
            stated_at = None
        if stated_at is None and self._may_have_frozen_unseen(now):
            return
        freshness.changed_at, freshness.is_stale = stated_at or now, False
        if before and freshness.changed_at > before:
            freshness.add_gap((freshness.changed_at - before).total_seconds())

    def _may_have_frozen_unseen(self, now: datetime) -> bool:
        """After a long absence, a camera whose pace is known has to be seen changing."""
        sampling = self._sampling
        if self._looked_at is None or not (sampling.camera.refresh_s or self._freshness.has_learnt_refresh):
            return False
        absent_s = (now - self._looked_at).total_seconds() - 2 * sampling.cadence.interval_s
        return absent_s > self._stale_after_s()


def _stated_time(headers: Mapping[str, str], now: datetime) -> datetime | None:
    """Last-Modified, corrected for the server's clock."""
    if (modified := _parse_time(headers.get("last-modified", ""))) is None:
        return None
    offset = now - (_parse_time(headers.get("date", "")) or now)
    # Some caches pass on the origin's Date. The time since then is the picture's age, not a slow clock.
    age = headers.get("age", "")
    in_cache = timedelta(seconds=int(age) if re.fullmatch(r"[0-9]{1,10}", age) else 0)
    offset -= min(in_cache, max(offset, timedelta(0)))
    return min(now, modified + offset if abs(offset) > _CLOCKS_AGREE else modified)


def _parse_time(text: str) -> datetime | None:
    try:
        time = parsedate_to_datetime(text)
    except ValueError:
        return None
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
