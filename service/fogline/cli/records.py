"""`fogline evidence`, `report`, `backup` and `restore`."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

import typer

from fogline.cli.options import Config
from fogline.runtime.clock import utc_now, zone_named
from fogline_models.errors import FoglineError, describe_invalid

if TYPE_CHECKING:
    from fogline.archive.archive import Archive
    from fogline.config.settings import Settings
    from fogline.store.store import Store

_USE_ITS_SETTINGS = "give the service's --data-dir and settings, with any database_url or redis_url"

DataDir = Annotated[Path | None, typer.Option(help="The service's data folder.")]
Since = Annotated[str, typer.Option(metavar="TIME", help="Such as 2027-01-05 or 2027-01-05T05:00.")]
Timezone = Annotated[
    str, typer.Option(help="Such as Europe/Vienna: for the output, and for times given with no offset.")
]


def evidence(
    since: Since,
    until: Annotated[str, typer.Option(metavar="TIME", help="The end, which is left out.")],
    camera: Annotated[list[str] | None, typer.Option(metavar="ID", help="Give it once for each.")] = None,
    route: Annotated[str | None, typer.Option(help="In place of cameras.")] = None,
    from_km: Annotated[float | None, typer.Option(help="Where the stretch of the route begins.")] = None,
    to_km: Annotated[float | None, typer.Option(help="Where it ends.")] = None,
    timezone: Timezone = "UTC",
    out: Annotated[Path | None, typer.Option(help="The ZIP. By default, it is named for the time.")] = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Write what cameras saw, what was advised and who acted, as a ZIP."""
    from pydantic import ValidationError

    from fogline.archive.sites import Scope
    from fogline.outputs.records.evidence import Evidence

    zone, settings = zone_named(timezone), _settings(config, data_dir)
    start, end = _parse_time(since, zone), _parse_time(until, zone)
    try:
        scope = Scope(camera=camera or [], route=route, from_km=from_km, to_km=to_km, since=start, until=end)
    except ValidationError as error:
        raise FoglineError(describe_invalid(error)) from None
    with _opened(settings) as (archive, _):
        found = Evidence(archive, scope, zone, settings.alerts, utc_now())
        with _creating(out := out or Path(found.name)), out.open("wb") as file:
            file.writelines(found.zip())
    print(f"Wrote {out}. Unpack it and open timeline.html.")


def report(
    since: Since,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="The end, which is left out. Now by default.")
    ] = None,
    timezone: Timezone = "UTC",
    out: Annotated[Path, typer.Option(help="The folder for report.html and report.csv.")] = Path(
        "fogline-report"
    ),
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Write fog hours by site and step, camera availability, and time to acknowledge."""
    from fogline.outputs.records.report import make_report

    zone, settings, now = zone_named(timezone), _settings(config, data_dir), utc_now()
    start, end = _parse_time(since, zone), _parse_time(until, zone) if until else now
    with _opened(settings) as (archive, _):
        files = make_report(archive, start, end, zone, settings.alerts, now)
    try:
        out.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (out / name).write_bytes(content)
    except OSError as error:
        raise FoglineError(f"{error.filename or out} cannot be written: {error.strerror}") from error
    print(f"Wrote {out / 'report.html'} and {out / 'report.csv'}.")


def backup(
    file: Annotated[Path, typer.Argument(help="A new file.")], config: Config = None, data_dir: DataDir = None
) -> None:
    """Copy everything that the service has stored into one file. It may go on serving."""
    from fogline.archive.backup import back_up

    _require_new(file)
    with _opened(_settings(config, data_dir)) as (archive, store):
        try:
            back_up(archive, store, file)
        except OSError as error:
            raise FoglineError(f"{file} cannot be written: {error.strerror}") from error
    print(
        f"Wrote {file}, {file.stat().st_size / 1e6:,.1f} MB. It holds camera passwords, so keep it private."
    )


def restore(
    file: Annotated[Path, typer.Argument(help="From `fogline backup`.")],
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Fill an empty data folder, or an empty database and Redis, from a backup."""
    from fogline.archive import backup

    settings = _settings(config, data_dir)
    with backup.opened(file) as source:
        names = {path.name for path in settings.data_dir.glob("*")} - {"lost+found"}
        if names and not (settings.redis_url and settings.database_url):
            raise FoglineError(f"{settings.data_dir} is not empty; restore to another --data-dir")
        with _opened(settings, is_new=True) as (archive, store):
            made_at = backup.restore(source, archive, store)
    print(f"Restored the backup of {made_at:%Y-%m-%d %H:%M:%S} UTC. Now start `fogline serve`.")


def _settings(config: Path | None, data_dir: Path | None) -> Settings:
    from fogline.config.settings import load_settings

    return load_settings(config, data_dir=data_dir)


@contextmanager
def _opened(settings: Settings, is_new: bool = False) -> Iterator[tuple[Archive, Store]]:
    from fogline.archive.archive import Archive
    from fogline.archive.database import SQLITE_FILE
    from fogline.store.embedded import FORMAT_FILE, reach_redis
    from fogline.store.store import Store

    for server, file in ((settings.redis_url, FORMAT_FILE), (settings.database_url, SQLITE_FILE)):
        if not (is_new or server or (settings.data_dir / file).exists()):
            raise FoglineError(f"{settings.data_dir} holds no fogline data in {file}; {_USE_ITS_SETTINGS}")
    with (
        reach_redis(settings) as url,
        closing(Store(url, settings.retention)) as store,
        closing(Archive(settings, store)) as archive,
    ):
        # A command takes what waits in Redis, so the wrong archive would rob the right one.
        if not (is_new or archive.follower.has_begun()):
            raise FoglineError(f"no service has used this archive; {_USE_ITS_SETTINGS}")
        yield archive, store


def _parse_time(text: str, zone: ZoneInfo) -> datetime:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise FoglineError(f"{text!r} is not a time such as 2027-01-05T05:00") from None
    if not 1970 <= time.year < 3000:
        raise FoglineError(f"{text!r} is not in a year from 1970 to 2999")
    if time.tzinfo is None and zone.utcoffset(time) != zone.utcoffset(time.replace(fold=1)):
        raise FoglineError(f"the clocks change at {text} in {zone}; add its offset, such as +01:00")
    return (time if time.tzinfo else time.replace(tzinfo=zone)).astimezone(UTC)


def _require_new(file: Path) -> None:
    if file.exists():
        raise FoglineError(f"{file} exists already")
    if not file.parent.is_dir():
        raise FoglineError(f"{file.parent} is not a folder")


@contextmanager
def _creating(file: Path) -> Iterator[None]:
    """Leaves no half-written file."""
    _require_new(file)
    try:
        try:
            yield
        except OSError as error:
            raise FoglineError(f"{file} cannot be written: {error.strerror}") from error
    except BaseException:
        file.unlink(missing_ok=True)
        raise
