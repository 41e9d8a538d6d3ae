"""A camera's past up to this moment: the archive's spans, and then those still waiting in Redis."""

from collections.abc import Generator
from contextlib import closing
from datetime import datetime
from itertools import chain

from fogline.alerts.policy import AlertPolicy
from fogline.archive import sites, spans, timelines
from fogline.archive.database import Database
from fogline.archive.spans import HOUR_MS, SUMMARY_MS, Span
from fogline.runtime.clock import to_ms
from fogline.store.store import Store

_END_OF_TIME_MS = 2**47


class History:
    """Of the camera that has an id now. A removed one's past is found only as evidence."""

    def __init__(self, database: Database, store: Store, policy: AlertPolicy) -> None:
        self._database, self._store, self._policy = database, store, policy

    def spans(
        self, camera: str, since: datetime, until: datetime, in_full: bool, now: datetime
    ) -> list[Span]:
        found = self._newest_first(camera, to_ms(since), to_ms(until), 0 if in_full else _END_OF_TIME_MS, now)
        return list(spans.clip(reversed(list(found)), to_ms(since), to_ms(until)))

    def readings(self, camera: str, since: datetime | None, limit: int | None, now: datetime) -> list[Span]:
        """The newest, oldest first: each of the last hour, and before that the summaries."""
        since_ms = max(to_ms(since), 0) if since else 0
        full_from_ms = (to_ms(now) - HOUR_MS) // SUMMARY_MS * SUMMARY_MS
        found: list[Span] = []
        later: Span | None = None  # Time for which an earlier picture still stood.
        with closing(self._newest_first(camera, since_ms, _END_OF_TIME_MS, full_from_ms, now)) as past:
            for span in past:
                if later and (later.start_ms, later.state) == (span.end_ms, span.state):
                    span = span._replace(end_ms=later.end_ms)
                later = None if span.readings else span
                if span.readings and (span.captured_ms or 0) >= since_ms:
                    found.append(span)
                    if len(found) == limit:
                        break
        return found[::-1]

    def _newest_first(
        self, camera: str, since_ms: int, until_ms: int, full_from_ms: int, now: datetime
    ) -> Generator[Span]:
        """Redis is read first, so that a mark that moves to the archive meanwhile is found there."""
        track = self._store.tracks.read([camera])[camera]
        with self._database.reading() as connection:
            removed_at = sites.removed_at(connection, camera)
            removals = [mark.time_ms for _, mark in track.entries if mark.state == "removed"]
            born_ms = max([to_ms(removed_at) if removed_at else 0, *removals])
            tail = timelines.load_tails(connection, [camera])[camera]
            recent = tail.advance(track, to_ms(now), self._policy)
            spans.extend(recent, tail.open_spans(to_ms(now), self._policy))
            # The hour that the archive has reached is read in full, so that no summary is cut there.
            joint_ms = min(full_from_ms, recent[0].start_ms if recent else until_ms) // HOUR_MS * HOUR_MS
            since_ms = max(since_ms, born_ms)
            stored = timelines.read(connection, camera, max(since_ms, joint_ms), until_ms, in_full=True)
            recent = [span for hour in [*stored, recent] for span in hour]
            older = spans.summarise(span for span in recent if span.start_ms < full_from_ms)
            newer = [span for span in recent if span.start_ms >= full_from_ms]
            summaries = timelines.read(
                connection, camera, since_ms, min(joint_ms, until_ms), in_full=False, newest_first=True
            )
            for hour in chain([newer, older], summaries):
                yield from (span for span in reversed(hour) if span.start_ms >= born_ms)
