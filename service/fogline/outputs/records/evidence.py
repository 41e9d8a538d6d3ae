"""Evidence of a place and time, as a ZIP that is written as it is sent."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from importlib.metadata import version
from zipfile import ZIP_DEFLATED, ZIP_STORED

from zipstream import ZipStream

from fogline.alerts.policy import AlertPolicy
from fogline.archive import audit, events, sites, spans, timelines
from fogline.archive.archive import Archive
from fogline.archive.audit import AuditFilter
from fogline.archive.database import Connection
from fogline.archive.sites import Scope
from fogline.archive.spans import Kind, Span
from fogline.outputs.formats.spreadsheet import table
from fogline.outputs.records import timeline
from fogline.outputs.records.pages import render
from fogline.outputs.records.timeline import Row
from fogline.runtime.clock import to_ms
from fogline.store.audit import AuditEntry
from fogline.store.handover import Site, SiteChange
from fogline_models.errors import FoglineError

MOST_CAMERA_HOURS = 500


@dataclass
class Witness:
    """One camera's part."""

    camera: str
    sites: list[SiteChange]
    spans: list[Span]
    summaries: list[Row]
    pictures: list[Row]

    @property
    def minutes(self) -> dict[Kind, float]:
        return {kind: time_ms / 60_000 for kind, time_ms in spans.add_up(self.spans).items()}


class Evidence:
    """Making one reads everything but the pictures, so a refusal comes before the first byte."""

    def __init__(
        self, archive: Archive, scope: Scope, zone: tzinfo, policy: AlertPolicy, now: datetime
    ) -> None:
        if scope.since >= now:
            raise FoglineError("since is in the future")
        self._scope = scope = scope.model_copy(update={"until": min(scope.until, now)})
        self._archive, self._zone, self._now = archive, zone, now
        archive.catch_up_if_possible(now, scope)
        with archive.database.reading() as connection:
            found = sites.find(connection, scope)
            if (size := len(found) * (scope.until - scope.since) / timedelta(hours=1)) > MOST_CAMERA_HOURS:
                raise FoglineError(
                    f"cameras times hours comes to {size:,.1f}, and the limit is {MOST_CAMERA_HOURS}: "
                    "ask for it in parts"
                )
            self._witnesses = [self._hear(connection, *each, policy) for each in found.items()]
            self._events = list(events.during(connection, found, scope.since, scope.until))
            self._gaps = list(map(timeline.gap_row, events.gaps_during(connection, scope.since, scope.until)))
            self._acts = list(timeline.event_rows(self._events))
            self._acts += map(timeline.action_row, self._actions(connection))
        self._acts.sort(key=lambda row: row.time)
        self.name = f"fogline-evidence-{scope.since.astimezone(zone):%Y%m%dT%H%M}.zip"

    def zip(self) -> Iterator[bytes]:
        stream, sums = ZipStream(), []
        for name, content in self._files():
            stream.add(content, name, compress_type=ZIP_STORED if name.endswith(".jpg") else ZIP_DEFLATED)
            sums.append(f"{hashlib.sha256(content).hexdigest()}  {name}\n")
            yield b"".join(stream.all_files())
        stream.add("".join(sums).encode(), "SHA256SUMS")
        yield b"".join(stream.finalize())

    def _hear(
        self, connection: Connection, camera: str, stood: list[SiteChange], policy: AlertPolicy
    ) -> Witness:
        seen = timelines.read_whole(
            connection, camera, to_ms(self._scope.since), to_ms(self._scope.until), policy
        )
        rows = [timeline.span_row(camera, span) for span in spans.summarise(seen)]
        return Witness(camera, stood, seen, list(timeline.join_alike(rows)), [])

    def _actions(self, connection: Connection) -> Iterator[AuditEntry]:
        since, until, cameras = (
            self._scope.since,
            self._scope.until,
            [each.camera for each in self._witnesses],
        )
        for each in self._witnesses:
            if each.spans[0].kind == "paused":  # Whoever did that acted on this time too.
                earlier = AuditFilter(camera=[each.camera], action="camera.pause", until=since)
                yield from audit.search(connection, earlier, limit=1)
            snoozes = AuditFilter(camera=[each.camera], action="alert.snooze", until=since)
            for snooze in audit.search(connection, snoozes, limit=1):
                if datetime.fromisoformat(snooze.details["until"]) > since:  # It may hold alerts back.
                    yield snooze
        yield from reversed(
            list(audit.search(connection, AuditFilter(camera=cameras, since=since, until=until)))
        )
        yield from audit.search(connection, AuditFilter(action="settings", since=since, until=until))

    def _files(self) -> Iterator[tuple[str, bytes]]:
        scope, witnesses = self._scope, self._witnesses
        for number, witness in enumerate(witnesses, 1):
            for time, picture in self._archive.pictures.during(witness.camera, scope.since, scope.until):
                stamp = f"{time:%Y%m%dT%H%M%S}.{time.microsecond // 1000:03}Z"
                name = f"pictures/{number:03}/{stamp}.jpg"  # No user's text.
                witness.pictures.append(timeline.picture_row(witness.camera, time, picture, name))
                if picture:
                    yield name, picture.jpeg
        seen = [row for each in witnesses for row in (*each.summaries, *each.pictures)]
        yield "timeline.csv", self._table(sorted([*self._gaps, *self._acts, *seen], key=lambda row: row.time))
        in_full = (timeline.span_row(each.camera, span) for each in witnesses for span in each.spans)
        yield "readings.csv", self._table(in_full)
        places = [
            (each.camera, self._local(change.time), *change.site.model_dump().values())
            for each in witnesses
            for change in each.sites
            if change.site
        ]
        yield "cameras.csv", table([("camera", "listed_at", *Site.model_fields), *places])
        yield "events.jsonl", "".join(f"{event.model_dump_json()}\n" for event, _ in self._events).encode()
        rules: dict[tuple[str | None, AlertPolicy | None], list[datetime]] = {}
        for event, _ in self._events:
            rules.setdefault((event.model, event.limits), []).append(event.time)
        values = {"scope": scope, "zone": self._zone, "now": self._now, "version": version("fogline")}
        rows = {"witnesses": witnesses, "acts": self._acts, "gaps": self._gaps, "rules": rules}
        yield "timeline.html", render("evidence.html", **values, **rows)

    def _table(self, rows: Iterable[Row]) -> bytes:
        return table(
            [Row._fields, *((self._local(row.time), self._local(row.until), *row[2:]) for row in rows)]
        )

    def _local(self, time: datetime | None) -> str | None:
        return time.astimezone(self._zone).isoformat(timespec="milliseconds") if time else None
