"""The archive's load and speed, on made-up readings: python -m benchmarks.archive

Following: ten minutes pass, a second at a time, in the middle of an hour. Each camera gives a reading every
10 s, and one in twenty raises an alert. The archive's own CPU time is counted, and Redis's meanwhile.

The year: one camera's year goes through the archive's own code, with fog on one morning in nine and a
blind spell every week. SQL then copies its rows to every camera, hour by hour as they would have come.
Only the ten cameras and the hour that are asked about have pictures. The files are in the page cache.
"""

import random
import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Annotated

import redis
import sqlalchemy as sa
import typer
from pydantic import SecretStr, TypeAdapter

from fogline.alerts.place import Place, PlacedEvent
from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import Attachments, Graded, StoredPicture
from fogline.alerts.status import Status, expiry, fold
from fogline.api.history import PastReading
from fogline.archive import events, sites, spans, timelines
from fogline.archive import expiry as expiring
from fogline.archive.archive import Archive
from fogline.archive.pictures import NewPicture, Worth
from fogline.archive.spans import HOUR_MS, Span
from fogline.archive.tables import events as events_table
from fogline.archive.tables import full_hours, hours, tracks
from fogline.cameras.camera import Camera
from fogline.config.settings import Settings
from fogline.outputs.records.evidence import Evidence
from fogline.outputs.records.report import make_report
from fogline.runtime.clock import from_ms, to_ms, utc_now
from fogline.store.embedded import embedded_redis
from fogline.store.handover import EventContext, Site, SiteChange
from fogline.store.store import Rules, Store
from fogline.store.tracks import Mark, add_mark
from fogline_models.reading import Reading

POLICY, MODEL, RANDOM = AlertPolicy(), "made-up-2027-01", random.Random(0)
PICTURE_BYTES = 35_000
FOG_HOURS = range(4, 8)


@contextmanager
def opened(count: int, database_url: str | None = None) -> Iterator[tuple[Archive, Store, redis.Redis]]:
    with tempfile.TemporaryDirectory() as folder, embedded_redis(Path(folder)) as url:
        settings = Settings(
            data_dir=Path(folder), database_url=SecretStr(database_url) if database_url else None
        )
        with closing(Store(url, settings.retention)) as store, closing(Archive(settings, store)) as archive:
            store.set_rules(Rules.of(settings))
            listed = (Camera(id=f"k{n}", url="rtsp://127.0.0.1:9/", route="A7", km=n) for n in range(count))
            store.registry.load({camera.id: camera for camera in listed}, set())
            archive.catch_up(utc_now())
            yield archive, store, redis.Redis.from_url(url)


def made_up(start_ms: int, end_ms: int, is_foggy: bool = False) -> list[Span]:
    found, time_ms = [], start_ms
    while time_ms < end_ms:
        metres = RANDOM.randint(60, 190) if is_foggy else RANDOM.randint(1500, 2000)
        next_ms = min(end_ms, time_ms + RANDOM.randint(9950, 10_050))
        kind: spans.Kind = "fog" if is_foggy else "clear"
        found.append(Span(time_ms, next_ms, kind, "online", None, None, MODEL, metres, metres, 1, time_ms))
        time_ms = next_ms
    return found


def graded(camera: str, at: datetime, metres: int) -> Graded:
    return Graded(
        camera, at, expiry(at, 10), Reading(status="ok", visibility_m=metres, model=MODEL), "snapshot"
    )


def measure_following(count: int) -> None:
    with opened(count) as (archive, store, client):
        cameras = list(store.registry.all())
        start_ms = (to_ms(utc_now()) // HOUR_MS - 2) * HOUR_MS + HOUR_MS // 2
        begun, foggy = made_up(start_ms - HOUR_MS // 2, start_ms), cameras[: count // 20]
        store.fleet.hold("bench", cameras, 3600)
        with archive.database.writing() as connection:
            timelines.append(connection, dict.fromkeys(cameras, begun))
            for number, camera in enumerate(cameras):
                due_at = from_ms(start_ms + 590_000 * number // count)  # All before the last step.
                connection.execute(tracks.update().filter_by(camera=camera).values(due_at=due_at))
        for batch in batched(cameras, 200, strict=False):
            with client.pipeline(transaction=False) as pipe:
                for camera in batch:  # The ten minutes that each has waiting when its turn comes.
                    for span in made_up(start_ms, start_ms + 600_000) if camera not in foggy else ():
                        mark = Mark(span.start_ms, "online", None, 35_000, span.least_m, None, MODEL, True)
                        add_mark(pipe, camera, mark, 5000)
                    at = from_ms(start_ms)
                    picture = Attachments(StoredPicture(RANDOM.randbytes(PICTURE_BYTES), at))
                    store.history.add_attachments(pipe, camera, picture)
                pipe.execute()
        own_s = redis_s = 0.0
        for second in range(600):
            now = from_ms(start_ms + 1000 * second)
            if second % 10 == 0 and foggy:
                pictures = {
                    each: Attachments(StoredPicture(RANDOM.randbytes(PICTURE_BYTES), now)) for each in foggy
                }
                reports = [graded(each, now, 150) for each in foggy]
                store.statuses.publish("bench", reports, pictures, partial(fold, policy=POLICY, now=now))
            redis_s, own_s = redis_s - redis_cpu_s(client), own_s - time.process_time()
            while archive.step(now):
                pass
            own_s, redis_s = own_s + time.process_time(), redis_s + redis_cpu_s(client)
        with archive.database.reading() as connection:
            visited = connection.scalar(
                sa.select(sa.func.count()).where(tracks.c.checked_ms < start_ms + 600_000)
            )
            assert (visited, len(events.in_force(connection)), archive.warnings()) == (count, len(foggy), [])
        print(
            f"| Following {count:,} cameras | {own_s / 6:.1f}% of a core, and {redis_s / 6:.1f}% in Redis |"
        )


def redis_cpu_s(client: redis.Redis) -> float:
    used: dict[str, float] = client.info("cpu")
    return used["used_cpu_sys"] + used["used_cpu_user"]


def one_alert(start: datetime) -> Iterator[tuple[PlacedEvent, EventContext]]:
    """Six events: raised, worse, worse, better, better and cleared."""
    status = Status()
    for number, metres in enumerate([400, 150, 80, 150, 400, 2000]):
        for second in range(0, 100, 10):
            at = start + timedelta(minutes=45 * number, seconds=second)
            status, event, _ = fold(status, graded("k0", at, metres), POLICY, at)
            if event:
                yield (
                    PlacedEvent.of(event, Place(route="A7", km=0), False),
                    EventContext(model=MODEL, limits=POLICY),
                )


def build_year(archive: Archive, cameras: list[str], first: int, last: int) -> None:
    with archive.database.writing() as connection:
        for hour in range(first, last):
            start_ms, is_foggy_day = hour * HOUR_MS, (hour // 24 - first // 24) % 9 == 1
            seen = made_up(start_ms, start_ms + HOUR_MS, is_foggy_day and hour % 24 in FOG_HOURS)
            blind = [Span(start_ms, start_ms + HOUR_MS, "blind", "offline", "the camera does not answer")]
            timelines.append(connection, {"k0": blind if hour % 168 == 12 else seen})
            if is_foggy_day and hour % 24 == FOG_HOURS[0]:
                events.add(connection, list(one_alert(from_ms(start_ms))))
    expiring.expire_readings(archive.database, Settings().retention, from_ms(last * HOUR_MS))
    with archive.database.writing() as connection:
        if archive.database.file:
            connection.exec_driver_sql("PRAGMA cache_size = -200000")
        for table, order in [(hours, "hour"), (full_hours, "hour"), (events_table, "number")]:
            names = [column.name for column in table.c if column.name != "number"]
            renamed = {
                "camera": "tracks.camera",
                "alert": "one.alert || tracks.camera",
                "data": "replace(one.data, '\"k0\"', '\"' || tracks.camera || '\"')",
            }
            values = ", ".join(renamed.get(name, f"one.{name}") for name in names)
            connection.exec_driver_sql(
                f"CREATE TEMPORARY TABLE one AS SELECT * FROM {table.name} ORDER BY {order}"
            )
            connection.exec_driver_sql(
                f"INSERT INTO {table.name} ({', '.join(names)}) "
                f"SELECT {values} FROM one CROSS JOIN tracks WHERE tracks.camera <> 'k0'"
            )
            connection.exec_driver_sql("DROP TABLE one")
        since = from_ms(first * HOUR_MS)
        sites.add(
            connection,
            [SiteChange(camera=c, time=since, site=Site(route="A7", km=int(c[1:]))) for c in cameras],
        )
        connection.exec_driver_sql("PRAGMA cache_size = -2000" if archive.database.file else "ANALYZE")


def timed(work: Callable[[], object], times: int) -> float:
    """The median, in seconds."""
    lengths = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        lengths.append(time.perf_counter() - start)
    return statistics.median(lengths)


def measure_year(count: int, days: int, database_url: str | None) -> None:
    with opened(count, database_url) as (archive, store, _):
        cameras, now = list(store.registry.all()), utc_now()
        last = to_ms(now) // HOUR_MS
        build_year(archive, cameras, first := last - 24 * days, last)
        with archive.database.reading() as connection:
            size = (
                archive.database.file.stat().st_size
                if archive.database.file
                else connection.scalar(sa.text("SELECT pg_database_size(current_database())"))
            )
        print(f"| Disk for {days} days of {count:,} cameras, without pictures | {size / 1e9:.2f} GB |")
        morning = from_ms(((first // 24 + 1) * 24 + 5) * HOUR_MS)
        for minute in range(60):
            picture = StoredPicture(RANDOM.randbytes(PICTURE_BYTES), morning + timedelta(minutes=minute))
            archive.pictures.add([NewPicture(f"k{n}", picture, Worth.DURING_ALERT) for n in range(10)])
        readings = TypeAdapter(list[PastReading])

        def ask_for_a_day() -> None:
            camera = RANDOM.choice(cameras)
            found = archive.history.readings(camera, now - timedelta(days=1), 10_000, now)
            assert len(readings.dump_json([PastReading.of(camera, span) for span in found])) > 50_000

        def ask_for_evidence() -> None:
            scope = sites.Scope(route="A7", to_km=9, since=morning, until=morning + timedelta(hours=1))
            assert sum(map(len, Evidence(archive, scope, UTC, POLICY, now).zip())) > 600 * PICTURE_BYTES

        def ask_for_a_report(length_days: int) -> None:
            files = make_report(archive, now - timedelta(days=length_days), now, UTC, POLICY, now)
            assert files["report.csv"].count(b"\n") == count + 1

        print(f"| A camera's last day | {1000 * timed(ask_for_a_day, 21):.0f} ms |")
        print(
            f"| An hour's evidence from 10 cameras, with 600 pictures | {timed(ask_for_evidence, 3):.2f} s |"
        )
        print(f"| The report on {days // 2} days | {timed(partial(ask_for_a_report, days // 2), 1):.1f} s |")
        for length_days in (days // 12, days):
            tracemalloc.start()
            ask_for_a_report(length_days)
            peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
            print(f"| Python's peak memory for a report on {length_days} days | {peak_mb:.0f} MB |")
            tracemalloc.stop()


def main(
    following: int = 5000,
    cameras: Annotated[int, typer.Option(min=10)] = 1000,
    days: Annotated[int, typer.Option(min=12, max=365)] = 365,
    database_url: Annotated[str | None, typer.Option(help="An empty PostgreSQL, for the year.")] = None,
) -> None:
    measure_following(following)
    measure_year(cameras, days, database_url)


if __name__ == "__main__":
    typer.run(main)
