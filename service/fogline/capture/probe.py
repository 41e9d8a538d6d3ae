"""Watches one camera, through the same feed as a worker, and says what it found."""

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from fogline.alerts.reports import CaptureMessage, Sample, Trouble
from fogline.cameras import address
from fogline.cameras.camera import Camera
from fogline.capture.feed import Feed
from fogline.capture.sampling import Sampling
from fogline.runtime.clock import utc_now
from fogline.views import pipeline
from fogline_models.grader import Grader
from fogline_models.reading import Reading

_FIRST_PICTURE_S = 50
_grading = threading.Lock()  # Cameras are examined side by side, with one grader.
_ADVICE = {
    "unauthorized": "Check the username and password. Some cameras lock a client out after a few bad logins.",
    "offline": "Check the address, port and path, and that this machine can reach the camera.",
    "stale": "The camera answers but shows nothing new. It may need a restart.",
    "unusable": "Look at the camera's picture, and at its keyframe interval.",
}


@dataclass
class Findings:
    lines: dict[str, str] = field(default_factory=dict)
    works: bool = False


def examine(camera: Camera, interval_s: float, grader: Grader, measure: bool = True) -> Findings:
    """Unless it is to `measure` the cost, it stops at the first picture."""
    messages: queue.Queue[CaptureMessage] = queue.Queue()
    feed = Feed(Sampling(camera.paced(interval_s), grader.input_size), messages.put)
    findings = Findings({"camera": address.shown(camera.url)})
    feed.start()
    try:
        outcome = _next(messages, camera, _FIRST_PICTURE_S + interval_s)
        if isinstance(outcome, Sample):
            outcome = _study(outcome, feed.sampling, messages if measure else None, grader, findings)
    finally:
        feed.stop()
        feed.join(2)
    if isinstance(outcome, Trouble):
        findings.lines |= {
            "state": outcome.state,
            "problem": outcome.detail,
            "advice": _ADVICE[outcome.state],
        }
    else:
        findings.lines["state"], findings.works = "online", True
    return findings


def _next(messages: queue.Queue[CaptureMessage], camera: Camera, timeout_s: float) -> CaptureMessage:
    with suppress(queue.Empty):
        return messages.get(timeout=timeout_s)
    return Trouble(camera.id, utc_now(), "stale", f"no picture came in {timeout_s:.0f} s")


def _study(
    first: Sample,
    sampling: Sampling,
    messages: queue.Queue[CaptureMessage] | None,
    grader: Grader,
    findings: Findings,
) -> CaptureMessage:
    """The cost is of one whole interval: grading the first picture, and reading on until the second."""
    facts, interval_s = sampling.facts, sampling.cadence.interval_s
    started_at, cpu_before_s, bytes_before = time.monotonic(), time.process_time(), facts.received_bytes
    with _grading:
        reading = pipeline.grade(grader, [first])[0].reading
    second = _next(messages, sampling.camera, 2 * interval_s + _FIRST_PICTURE_S) if messages else first
    findings.lines |= dict(_stream_lines(sampling))
    if messages:
        elapsed_s = max(time.monotonic() - started_at, interval_s / 2)
        cpu_ms = (time.process_time() - cpu_before_s) / elapsed_s * 1000
        megabits = (facts.received_bytes - bytes_before) * 8 / 1e6 / elapsed_s
        findings.lines["cost"] = (
            f"{cpu_ms:.1f} ms of CPU a second and {megabits:.2f} Mb/s, over {elapsed_s:.0f} s"
        )
    findings.lines["reading"] = _describe(reading)
    if reading.reason and not isinstance(second, Trouble):
        return Trouble(first.camera, utc_now(), "unusable", f"the picture is unusable: {reading.reason}")
    return second


def _stream_lines(sampling: Sampling) -> Iterator[tuple[str, str]]:
    facts = sampling.facts
    yield "picture", " ".join(filter(None, [facts.codec, facts.size]))
    if facts.keyframe_gap_s is not None:
        yield "keyframes", f"every {facts.keyframe_gap_s:.1f} s"
    yield "reader", f"{facts.reader}, one picture every {sampling.cadence.interval_s:g} s"
    if facts.reader == "every frame":
        yield (
            "note",
            "Keyframes are too rare or not whole. A fixed keyframe interval on the camera costs far less.",
        )


def _describe(reading: Reading) -> str:
    if reading.visibility_m is None:
        return f"unusable: {reading.reason}"
    if reading.grade is None:
        return f"{reading.range}: the view is too short to show thinner fog"
    return f"{reading.visibility_m} m, grade {reading.grade} ({reading.range}), {reading.level}"
