"""Reports made up for tests of what comes after the grader."""

from datetime import datetime, timedelta

from fogline.alerts.reports import Graded, Trouble
from fogline.alerts.status import expiry
from fogline.runtime.clock import utc_now
from fogline_models.reading import Reading, grade_of

START = utc_now() - timedelta(days=1)


def at(seconds: float) -> datetime:
    return START + timedelta(seconds=seconds)


def graded(time: datetime, visibility_m: int | None, camera: str = "k1") -> Graded:
    """None is an unusable picture."""
    if visibility_m is None:
        reading = Reading(status="unusable", reason="covered", model="test")
    else:
        reading = Reading(status="ok", visibility_m=visibility_m, grade=grade_of(visibility_m), model="test")
    return Graded(camera, time, expiry(time, 10), reading, "keyframes")


def offline(time: datetime, camera: str = "k1") -> Trouble:
    return Trouble(camera, time, "offline", "the camera does not answer")
