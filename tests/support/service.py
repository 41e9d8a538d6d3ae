"""The `fogline` command as a process, as a user starts it."""

import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from tests.support.servers import free_port
from tests.support.waiting import eventually

COMMAND = [sys.executable, "-m", "fogline"]


def environment(**settings: object) -> dict[str, str]:
    """With none of the caller's own fogline settings."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("FOGLINE_")}
    return inherited | {f"FOGLINE_{name.upper()}": str(value) for name, value in settings.items()}


def write_inventory(folder: Path, urls: Mapping[str, str]) -> Path:
    path = folder / "cameras.csv"
    path.write_text("id,url\n" + "".join(f"{camera},{url}\n" for camera, url in urls.items()))
    return path


def is_running(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Fogline:
    def __init__(self, folder: Path, *arguments: object, **settings: object) -> None:
        self._log = folder / f"fogline-{len(list(folder.glob('fogline-*.log')))}.log"
        with self._log.open("w") as log:
            self.process = psutil.Popen(
                [*COMMAND, *map(str, arguments)],
                cwd=folder,
                env=environment(**settings),
                stdout=log,
                stderr=log,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.stop()
        if failure:
            print(self.output())

    def output(self) -> str:
        return self._log.read_text()

    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def stop(self) -> int:
        with suppress(psutil.NoSuchProcess):
            self.process.terminate()
        try:
            return int(self.process.wait(60) or 0)
        except psutil.TimeoutExpired, subprocess.TimeoutExpired:
            self.process.kill()
            raise


class Serve(Fogline):
    def __init__(self, folder: Path, *arguments: object, **settings: object) -> None:
        port, self.data_dir = free_port(), folder / "data"
        super().__init__(folder, "serve", "--port", port, "--data-dir", self.data_dir, *arguments, **settings)
        self.url = f"http://127.0.0.1:{port}"
        headers = {"Authorization": f"Bearer {settings['api_key']}"} if "api_key" in settings else {}
        self.api = httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)
        eventually(self._is_up)

    def get(self, path: str) -> Any:
        return self.api.get(path).raise_for_status().json()

    def states(self) -> dict[str, str]:
        return {camera["id"]: camera["state"] for camera in self.get("/v1/cameras")}

    def readings_since(self, camera: str, time: datetime) -> Any:
        return self.get(f"/v1/cameras/{camera}/readings?{urlencode({'since': time.isoformat()})}")

    def _is_up(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"fogline did not start: {self.output()}")
        with suppress(httpx.TransportError):
            return self.api.get("/healthz").is_success
        return False


def metric(api: httpx.Client, name: str) -> dict[str, float]:
    """By the value of the metric's one label, or under "" if it has none."""
    families = text_string_to_metric_families(api.get("/metrics").raise_for_status().text)
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return {"".join(sample.labels.values()): sample.value for sample in samples}
