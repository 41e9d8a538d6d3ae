"""A clock that a test moves, and cameras whose made-up readings go through the real store at its time."""

import csv
import io
import zipfile
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

import pytest
from typer.testing import CliRunner

from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import Attachments, Graded, Report, StoredPicture
from fogline.alerts.status import fold
from fogline.cameras.camera import Camera
from fogline.cli import app
from fogline.runtime import clock
from fogline.store.store import Store
from tests.support.reports import graded

# Before the real time, by which Redis numbers its entries.
MIDNIGHT = (datetime.now(UTC) - timedelta(days=40)).replace(hour=0, minute=0, second=0, microsecond=0)


def at(hour: float, minute: float = 0, second: float = 0) -> datetime:
    return MIDNIGHT + timedelta(hours=hour, minutes=minute, seconds=second)


class Clock:
    def __init__(self, monkeypatch: pytest.MonkeyPatch) -> None:
        self.now = MIDNIGHT
        monkeypatch.setattr(clock, "datetime", type("Moved", (datetime,), {"now": lambda _: self.now}))


def camera(name: str, **fields: Any) -> Camera:
    return Camera(id=name, url="rtsp://127.0.0.1:9/road", origin="api", **fields)


def jpeg_of(name: str, time: datetime) -> bytes:
    return f"{name} at {time:%H:%M:%S}".encode()


def publish(store: Store, time: datetime, seen: Mapping[str, int | Report | None]) -> None:
    """Metres, None for an unusable picture, or any report. Each picture says whose it is, and its time."""
    reports = [
        graded(time, each, name) if isinstance(each, int | None) else each for name, each in seen.items()
    ]
    pictures = {
        each.camera: Attachments(StoredPicture(jpeg_of(each.camera, time), time, each.reading))
        for each in reports
        if isinstance(each, Graded)
    }
    store.fleet.hold("test", list(seen), 600)
    store.statuses.publish("test", reports, pictures, lambda old, new: fold(old, new, AlertPolicy(), time))


def rows_of(content: bytes) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def unzip(content: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(content)) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def fogline(*words: object, **settings: str | None) -> None:
    """Runs a command in this process, and so by the test's clock."""
    variables = {f"FOGLINE_{name.upper()}": value for name, value in settings.items()}
    if error := CliRunner().invoke(app, list(map(str, words)), env=variables).exception:
        raise error
