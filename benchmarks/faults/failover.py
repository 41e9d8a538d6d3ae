"""Rounds of `kill -9` on a worker during an alert, and then on Redis as the fog lifts."""

import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.faults.trial import Result, keep_output, road_clip
from fogline.runtime.clock import utc_now
from tests.support import clips
from tests.support.servers import MediaMtx, RedisServer
from tests.support.service import Fogline, Serve, metric
from tests.support.waiting import eventually
from tests.support.web import Reply, WebServer

_LIMIT_S = 20
_STEADY = [f"steady-{number}" for number in range(4)]  # RTSP cameras in lasting fog.
_CHANGING = [f"changing-{number}" for number in range(2)]  # Snapshots whose fog comes and goes each round.


class _Fleet:
    def __init__(self, stack: ExitStack, folder: Path) -> None:
        self._visibility_m = clips.CLEAR_M
        web = stack.enter_context(WebServer())
        web.routes["/road"] = lambda _: Reply(clips.road_jpeg(self._visibility_m, seed=None))
        rtsp = stack.enter_context(MediaMtx(folder, {"road": road_clip(folder, clips.FOG_M)}))
        self.redis = stack.enter_context(RedisServer(folder))
        rows = [f"{each},{rtsp.url('road')}," for each in _STEADY] + [
            f"{each},{web.url('/road')},1" for each in _CHANGING
        ]
        (folder / "cameras.csv").write_text("\n".join(["id,url,interval_s", *rows]))
        settings = {"redis_url": self.redis.url, "alerts__raise_after_s": 1, "alerts__clear_after_s": 2}
        self.serve = stack.enter_context(
            Serve(folder, "--cameras", "cameras.csv", "--workers", 0, **settings)
        )
        self._stack, self._new_worker = stack, partial(Fogline, folder, "worker", **settings)
        self._workers = [stack.enter_context(self._new_worker()) for _ in range(2)]

    def round(self, rng: random.Random) -> float:
        """How long the killed worker's cameras went ungraded."""
        self._visibility_m = clips.FOG_M
        eventually(lambda: self._alerting() == {*_STEADY, *_CHANGING})
        eventually(lambda: list(metric(self.serve.api, "fogline_worker_cameras").values()) == [3, 3])
        ungraded_s = self._kill_a_worker(rng)
        self._visibility_m = clips.CLEAR_M
        time.sleep(rng.uniform(0, 3.5))  # The alerts clear in this span, so some kills land right on them.
        self.redis.kill()
        time.sleep(rng.uniform(0, 2))
        self.redis.start()
        eventually(lambda: self._alerting() == set(_STEADY))
        return ungraded_s

    def _alerting(self) -> set[str] | None:
        response = self.serve.api.get("/v1/alerts")
        return {alert["camera"] for alert in response.json()} if response.is_success else None

    def _kill_a_worker(self, rng: random.Random) -> float:
        victim = self._workers.pop(rng.randrange(2))
        holders = {each: self.redis.client.get(f"fogline:lease:{each}") for each in _STEADY + _CHANGING}
        orphans = [camera for camera, holder in holders.items() if holder and holder in victim.output()]
        assert orphans
        victim.process.kill()
        killed_at = utc_now()
        self._workers.append(self._stack.enter_context(self._new_worker()))
        for camera in orphans:
            eventually(partial(self.serve.readings_since, camera, killed_at))
        return (utc_now() - killed_at).total_seconds()


def trial(folder: Path, size: float) -> Iterator[Result]:
    rounds, rng = max(1, round(20 * size)), random.Random(0)
    with ExitStack() as stack:
        fleet = _Fleet(stack, folder)
        ungraded_s = [fleet.round(rng) for _ in range(rounds)]
        events, readings = fleet.redis.entries("alerts"), fleet.redis.entries("readings")
        keep_output(fleet.serve, folder)
    (folder / "fogline-streams.log").write_text(str(events + readings))
    measured = f"median {median(ungraded_s):.1f} s, longest {max(ungraded_s):.1f} s"
    yield Result(
        f"A killed worker's cameras are graded again after ({rounds} kills)",
        measured,
        max(ungraded_s) <= _LIMIT_S,
    )
    yield _accounted(events, rounds)
    repeats = len(readings) - len({(each["camera"], each["time"]) for each in readings})
    yield Result("Readings repeated", f"{repeats} of {len(readings)}", repeats == 0)


def _accounted(events: list[dict[str, Any]], rounds: int) -> Result:
    expected = Counter({(camera, kind): rounds for camera in _CHANGING for kind in ("raised", "cleared")})
    expected.update((camera, "raised") for camera in _STEADY)
    found = Counter((event["camera"], event["kind"]) for event in events if event["kind"] != "changed")
    sequences = defaultdict(list)
    for event in events:
        sequences[event["id"]].append(event["sequence"])
    broken = sum(numbers != list(range(1, len(numbers) + 1)) for numbers in sequences.values())
    lost, repeated = (expected - found).total(), (found - expected).total()
    measured = f"{lost} lost and {repeated} repeated of {expected.total()}; {broken} broken sequences"
    return Result(
        f"Raisings and clearings, over {rounds} kills of a worker and of Redis",
        measured,
        not lost + repeated + broken,
    )
