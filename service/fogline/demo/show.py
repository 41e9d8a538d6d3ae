"""Runs the service on the simulated corridor, opens the console, and follows it in the terminal."""

import os
import sys
import tempfile
import threading
import webbrowser
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.table import Table

from fogline.alerts.condition import condition
from fogline.alerts.events import AlertEvent
from fogline.alerts.policy import AlertPolicy
from fogline.config.settings import Settings
from fogline.demo.corridor import Corridor
from fogline.runtime.clock import utc_now
from fogline.runtime.logs import configure_logging
from fogline.server import Running, running
from fogline.store.store import Store
from fogline_models.errors import FoglineError
from fogline_models.reading import CEILING_M

_COLOURS = {"yellow": "yellow", "orange": "dark_orange", "red": "red"}
_BRISK = AlertPolicy(raise_after_s=1, clear_after_s=2)  # The weather here is much faster than real weather.
_TABLE_EVERY_S = 15  # Where the output is not a terminal.


def run_demo(stop: threading.Event, seconds: float, port: int, model: Path | None, browser: bool) -> None:
    console, corridor = Console(highlight=False, soft_wrap=True), Corridor()
    configure_logging("warning")
    with tempfile.TemporaryDirectory(prefix="fogline-demo-") as folder, corridor.cameras() as cameras:
        settings = Settings(
            cameras=cameras,
            interval_s=2,
            alerts=_BRISK,
            port=port,
            data_dir=Path(folder),
            model=model,
            log_level="warning",
        )
        with running(settings) as server:
            console.print("[bold]fogline demo[/]: simulated cameras and fog, read by the real service.")
            console.print(f"The console is at {server.url}/ and the API at {server.url}/v1/cameras")
            console.print("Ctrl-C stops it.\n")
            if browser and _has_desktop():  # In a thread, since some browsers are waited for.
                threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
            _follow(console, corridor, server, stop, seconds)
    console.print("To watch your own cameras: fogline serve --cameras cameras.csv")


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser on top of the table."""
    return sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


def _follow(
    console: Console, corridor: Corridor, server: Running, stop: threading.Event, seconds: float
) -> None:
    store = server.service.store
    last_event = "0-0"
    next_table_s, started_at = _TABLE_EVERY_S, utc_now()
    with Live(console=console, auto_refresh=False) as live:
        while not server.wait(stop, 0.5) and corridor.time_s < seconds:
            if not corridor.time_s and (utc_now() - started_at).total_seconds() > 120:
                raise FoglineError("the demo's worker did not start")
            for _, position, data in store.history.after({"alert": last_event}):
                last_event = position
                console.print(_line(AlertEvent.model_validate_json(data), corridor.time_s))
            live.update(_table(store, corridor), refresh=True)
            if not console.is_terminal and corridor.time_s > next_table_s:
                next_table_s += _TABLE_EVERY_S
                console.print(live.renderable)
    console.line(0 if console.is_terminal else 1)


def _line(event: AlertEvent, time_s: float) -> str:
    advice = "" if event.kind == "cleared" else f": {event.advice}"
    what = f"[{_COLOURS[event.severity]}]{event.severity} alert {event.kind}[/]"
    return f"{time_s:3.0f} s  {event.camera}  {what} at {_metres(event.visibility_m)}{advice}"


def _table(store: Store, corridor: Corridor) -> Table:
    table = Table(
        "camera",
        "state",
        "simulated",
        "read",
        "grade",
        "alert",
        title=f"Simulated road, {corridor.time_s:.0f} s",
    )
    for camera, status in store.cameras():
        seen = condition(camera, status, utc_now(), _BRISK)
        reading, alert = seen.reading, seen.alert
        table.add_row(
            camera.id,
            seen.state,
            _metres(corridor.shown_m.get(camera.km)),
            _metres(seen.visibility_m) or (f"at least {seen.sees_to_m} m" if seen.sight == "short" else ""),
            str((reading and reading.grade) or ""),
            f"[{_COLOURS[alert.severity]}]{alert.severity}[/]" if alert else "",
        )
    return table


def _metres(visibility_m: float | None) -> str:
    if visibility_m is None:
        return ""
    return f"{CEILING_M}+ m" if visibility_m >= CEILING_M else f"{visibility_m:.0f} m"
