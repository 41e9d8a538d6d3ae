"""What the trials have in common."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.support import clips
from tests.support.service import Serve

WRONG_PASSWORD, TOKEN, API_KEY = "wr0ng-pw", "t0ken-in-url", "adm1n-key"


@dataclass(frozen=True)
class Result:
    what: str
    measured: str
    passed: bool


# A trial is given an empty folder, and the share of its full size to run at.
Trial = Callable[[Path, float], Iterator[Result]]


def road_clip(folder: Path, visibility_m: float) -> Path:
    """Small, so that the RTSP server and 100 readers fit beside each other. A keyframe every 2 s."""
    return clips.write_clip(
        folder / f"{visibility_m}.mp4", clips.traffic(visibility_m, 6), tuning="keyint=20"
    )


def keep_output(serve: Serve, folder: Path) -> None:
    """Saves what the service shows, for the search for passwords. Its logs are in the folder already."""
    paths = ("/v1/cameras", "/v1/alerts?active=false", "/metrics", "/readyz")
    shown = [serve.api.get(path).text for path in paths] + [
        " ".join(each.cmdline()) for each in serve.family()
    ]
    (folder / "fogline-shown.log").write_text("\n".join(shown))
