"""The console with many cameras: `python -m benchmarks.console_wall [CAMERAS]`. The readings are made up."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx
from playwright.sync_api import Browser, sync_playwright

from fogline.alerts.policy import AlertPolicy
from fogline.cameras.camera import Camera
from fogline.config.settings import Settings
from fogline.server import running
from tests.support.clips import CLEAR_M, FOG_M, road_jpeg
from tests.support.servers import program
from tests.support.staging import stage

_POLICY = AlertPolicy(raise_after_s=0)
_TO_A_ROUTE, _FOGGY_TO_A_ROUTE = 100, 10
_RUNS = 5
_REDRAW = "() => dispatchEvent(new Event('redraw')) && document.body.offsetHeight"
_PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def main(count: int) -> None:
    cameras = tuple(
        Camera(id=f"k{n}", url="rtsp://camera.example/", route=f"A{n // _TO_A_ROUTE}", km=n % _TO_A_ROUTE)
        for n in range(count)
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        running(
            Settings(cameras=cameras, alerts=_POLICY, port=0, workers=0, data_dir=Path(folder))
        ) as server,
        sync_playwright() as playwright,
        httpx.Client(trust_env=False) as api,
    ):
        jpegs = {metres: road_jpeg(metres) for metres in (FOG_M, CLEAR_M)}
        for number, camera in enumerate(cameras):
            metres = FOG_M if number % _TO_A_ROUTE < _FOGGY_TO_A_ROUTE else CLEAR_M
            stage(server.service.store, _POLICY, camera.id, min(metres, 2000), jpegs[metres])
        url = f"{server.url}/console/overview"

        def update() -> None:
            time.sleep(1)  # Until the last answer is too old to be shared.
            api.get(url)

        update_ms = _median_ms(update, time.process_time)
        print(f"{count} cameras; CPU time, as medians of {_RUNS}")
        print(f"the service, for one update: {update_ms:.0f} ms, {len(api.get(url).content) // 1000} kB")
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        opening_ms, redraw_ms = zip(*(_visit_ms(browser, server.url) for _ in range(_RUNS)), strict=True)
        print(f"the page, to open: {statistics.median(opening_ms):.0f} ms")
        print(f"the page, to redraw: {statistics.median(redraw_ms):.0f} ms")


def _visit_ms(browser: Browser, url: str) -> tuple[float, float]:
    """Counts the page's main thread, which is what makes a page feel slow."""
    with browser.new_context(viewport={"width": 1920, "height": 1080}) as context:
        page = context.new_page()
        devtools = context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy_s() -> float:
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            return float(next(each["value"] for each in metrics if each["name"] == "ThreadTime"))

        page.goto(url)
        page.wait_for_function("() => document.querySelector('.tile')")
        page.evaluate(_PAINTED)
        opening_ms = 1000 * busy_s()
        page.evaluate("() => scrollTo(0, document.body.scrollHeight)")
        page.wait_for_timeout(1000)
        return opening_ms, _median_ms(lambda: page.evaluate(_REDRAW), busy_s)


def _median_ms(work: Callable[[], object], clock_s: Callable[[], float]) -> float:
    times_ms = []
    for _ in range(_RUNS):
        before_s = clock_s()
        work()
        times_ms.append(1000 * (clock_s() - before_s))
    return statistics.median(times_ms)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
