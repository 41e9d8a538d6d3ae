"""What `fogline replay` prints. With --json, the score goes to standard error."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from fogline.cli.grade_report import figure, print_faults, printable
from fogline.views.replay import Replayed
from fogline_training.data.timeline import Moment
from fogline_training.evaluation.alert_scores import AlertScores, Watched, alert_scores


class ReplayPrinter:
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._watched: dict[str | None, list[Watched]] = defaultdict(list)
        self._in_force: dict[str | None, str] = {}
        self.failures = 0

    def add(self, moment: Moment, result: Replayed) -> None:
        reading, fault, alert = result
        self._watched[moment.camera].append(
            Watched(moment.time.timestamp(), moment.span_m, alert.id if alert else None)
        )
        if reading is None:
            self.failures += 1
            print_faults([fault or ""])
        elif self._as_json:
            print(json.dumps(reading.model_dump(mode="json") | {"alert": alert and alert.severity}))
        elif reading.visibility_m:
            state = ": ".join(filter(None, [alert.severity, alert.advice])) if alert else "cleared"
            if state != self._in_force.get(moment.camera, "cleared"):
                self._in_force[moment.camera] = state
                cells = [moment.time.isoformat(), moment.camera, f"{figure(reading):>7}", state]
                print(printable("  ".join(filter(None, cells))))

    def conclude(self, fog_under_m: int) -> None:
        scores = alert_scores(self._watched.values(), fog_under_m)
        frames = [frame for each in self._watched.values() for frame in each]
        lines = [
            ("Pictures", f"{len(frames)}, over {scores.camera_days:.2f} camera-days"),
            ("Alerts", f"{scores.alerts}"),
        ]
        if any(frame.span_m for frame in frames):
            lines += _scored(scores, fog_under_m)
        text = "\n".join(f"{name:<36}{figure}" for name, figure in lines)
        print(f"\n{text}", file=sys.stderr if self._as_json else sys.stdout)


def _scored(scores: AlertScores, fog_under_m: int) -> Iterator[tuple[str, str]]:
    yield f"Fog events (under {fog_under_m} m) caught", _share(len(scores.delays_s), scores.events)
    if delays_s := scores.delays_s:
        yield "Delay", f"median {median(delays_s):.0f} s, longest {max(delays_s):.0f} s"
    yield "Their frames with an alert", _share(scores.event_frames_alerted, scores.event_frames)
    yield "Clear frames with an alert", _share(scores.clear_frames_alerted, scores.clear_frames)
    rate = f", {scores.false_alerts / scores.camera_days:.2f} per camera-day" if scores.camera_days else ""
    yield "False alerts", f"{scores.false_alerts}{rate}"


def _share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})" if total else "none to score"
