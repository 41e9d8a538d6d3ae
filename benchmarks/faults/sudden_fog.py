"""Dense fog falls at once on 20 RTSP cameras, with every setting at its default."""

import itertools
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import av
import numpy as np

from benchmarks.faults.trial import Result, keep_output
from tests.support import clips
from tests.support.servers import MediaMtx
from tests.support.service import Serve, write_inventory
from tests.support.waiting import eventually

_CAMERAS, _CLEAR_S, _FOG_S, _TARGET_S = 20, 40, 30, 20
_KEYFRAME_GAP_S = 2


def trial(folder: Path, _: float) -> Iterator[Result]:
    # The fog starts just after a keyframe, which is the worst moment.
    clear = itertools.islice(clips.traffic(clips.CLEAR_M, _CLEAR_S + 1), _CLEAR_S * clips.FPS + 1)
    pictures = itertools.chain(clear, clips.traffic(clips.FOG_M, _FOG_S))
    clip = clips.write_clip(folder / "road.mp4", pictures, tuning=f"keyint={_KEYFRAME_GAP_S * clips.FPS}")
    with MediaMtx(folder, {"open": clip}) as server:
        urls = {f"k{number}": f"{server.url('open')}?cam={number}" for number in range(_CAMERAS)}
        with Serve(folder, "--cameras", write_inventory(folder, urls)) as serve:
            fell_at = _when_fog_falls(server.url("open"))
            early, delays_s = serve.get("/v1/alerts"), dict[str, float]()

            def all_have_alerts() -> bool:
                for alert in serve.get("/v1/alerts"):
                    delays_s.setdefault(alert["camera"], time.monotonic() - fell_at)
                return len(delays_s) == _CAMERAS

            eventually(all_have_alerts)
            keep_output(serve, folder)
    longest_s = max(delays_s.values())
    measured = f"median {median(delays_s.values()):.1f} s, longest {longest_s:.1f} s"
    yield Result(
        f"From sudden fog to an alert, {_CAMERAS} cameras", measured, not early and longest_s <= _TARGET_S
    )


def _when_fog_falls(url: str) -> float:
    fog, clear = clips.road(clips.FOG_M).astype(int), clips.road(clips.CLEAR_M).astype(int)
    with av.open(url, "r", options={"rtsp_transport": "tcp"}, timeout=10) as container:
        for frame in container.decode(video=0):
            pixels = frame.to_ndarray(format="rgb24")
            if np.abs(pixels - fog).mean() < np.abs(pixels - clear).mean():
                return time.monotonic()
    raise RuntimeError("the stream ended before the fog")
