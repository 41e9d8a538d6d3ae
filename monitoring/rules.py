"""The alert rules, and how their notifications are grouped.

No rule knows a distance or the name of a severity: fogline decides, and the rules pass it on.
Every API reports the whole fleet, so replicas are joined with `max`, never added.
"""

from dataclasses import dataclass
from typing import Literal

EVERY = "10s"
RECEIVER = "control-room"
# By route, so that a fog bank is one message, and a change of severity comes with the end of the old one.
POLICY = {
    "receiver": RECEIVER,
    "group_by": ["alertname", "route"],
    "group_wait": "5s",
    "group_interval": "30s",
    "repeat_interval": "1h",
}
_HOLD = "6h"


@dataclass(frozen=True)
class Rule:
    """It fires for each series of `measure` that stays on the wrong side of `limit` for `wait`."""

    name: str
    measure: str
    comparison: Literal["<", ">"]
    limit: float
    wait: str
    severity: Literal["critical", "warning", "info"] | None  # With None, the measure brings its own.
    # `.Labels`, not `$labels`: some versions of Grafana take a `$` for an environment variable.
    summary: str
    description: str
    is_watchdog: bool = False  # It also fires when Grafana cannot ask Prometheus.


def _by_camera(metric: str) -> str:
    """A camera that has just changed routes may have two in different replicas; `topk` keeps one."""
    routes = "topk by (camera) (1, max by (camera, route) (fogline_camera_info))"
    return f"max by (camera) ({metric}) * on (camera) group_left (route) {routes}"


def _growth(counter: str) -> str:
    return f"max(sum without (status) (increase({counter}[5m])))"


# 1 for each alert that was there when Redis was last read. A plain `fogline_alert_severity > 0` would
# resolve as soon as a scrape failed, and so tell the control room that the fog had gone.
_IN_FORCE = (
    "max by (camera, route, severity, advice)"
    f" (last_over_time(fogline_alert_seen_timestamp_seconds[{_HOLD}]))"
    f" == bool scalar(max(last_over_time(fogline_store_seen_timestamp_seconds[{_HOLD}])))"
)
_SKIPPED = _growth("fogline_frames_superseded_total")

RULES = (
    Rule(
        "FoglineFog",
        _IN_FORCE,
        ">",
        0,
        wait="0s",  # fogline has already waited.
        severity=None,
        summary="Fog at {{ .Labels.camera }}: {{ .Labels.severity }}",
        description="{{ with .Labels.advice }}{{ . }}. {{ end }}"
        "Resolved means that this alert changed or ended, not that the road was seen to be clear.",
    ),
    Rule(
        "FoglineFogUnconfirmed",
        _by_camera("fogline_alert_confirmed"),
        "<",
        1,
        wait="1m",
        severity="critical",
        summary="{{ .Labels.camera }} has gone blind in fog",
        description="Its alert stays in force, and cannot follow the fog. Check the road another way.",
    ),
    Rule(
        "FoglineFogSuspected",
        _by_camera("fogline_suspected_visibility_meters > bool 0 or fogline_camera_moved * 0"),
        ">",
        0,
        wait="1m",
        severity="warning",
        summary="{{ .Labels.camera }} has moved, and seems to see fog",
        description="fogline cannot judge its new view. Look at the camera's page in the console.",
    ),
    Rule(
        "FoglineCameraBlind",
        _by_camera("fogline_camera_up"),
        "<",
        1,
        wait="5m",
        severity="warning",
        summary="{{ .Labels.camera }} is blind",
        description="Fog there would go unreported. The camera's page in the console says why.",
    ),
    Rule(
        "FoglineLensDirty",
        _by_camera("fogline_lens_dirty"),
        ">",
        0,
        wait="1h",
        severity="info",
        summary="The lens of {{ .Labels.camera }} needs cleaning",
        description="Its clear view has been losing contrast.",
    ),
    Rule(
        "FoglineDown",
        "count(fogline_store_up) or vector(0)",
        "<",
        1,
        wait="1m",
        severity="critical",
        summary="No fogline API can be scraped",
        description="New fog is not being reported. Check the API, Prometheus and the read key.",
        is_watchdog=True,
    ),
    Rule(
        "FoglineRedisDown",
        "max(fogline_store_up)",
        "<",
        1,
        wait="1m",
        severity="critical",
        summary="fogline cannot reach Redis",
        description="New fog is not being reported. Workers keep their readings until Redis is back.",
    ),
    Rule(
        "FoglineArchiveDown",
        "min(fogline_archive_up)",
        "<",
        1,
        wait="5m",
        severity="warning",
        summary="fogline cannot keep its record",
        description="Alerts go on, but readings and pictures can wait only so long. /readyz says why.",
    ),
    Rule(
        "FoglineNoWorkers",
        "max(fogline_workers)",
        "<",
        1,
        wait="1m",
        severity="critical",
        summary="fogline has no worker",
        description="No camera is being read.",
    ),
    Rule(
        "FoglineFallingBehind",
        f"{_SKIPPED} / clamp_min({_SKIPPED} + {_growth('fogline_readings_total')}, 1)",
        ">",
        0.1,
        wait="5m",
        severity="warning",
        summary="fogline is skipping pictures",
        description="Alerts come late. Add workers, or lengthen interval_s.",
    ),
    Rule(
        "FoglineWebhookBehind",
        "max by (webhook) (fogline_webhook_delay_seconds)",
        ">",
        60,
        wait="1m",
        severity="critical",
        summary="The webhook {{ .Labels.webhook }} is not taking alerts",
        description="Its events are waiting. The API's log says why.",
    ),
    Rule(
        "FoglineWebhookDropped",
        'max by (webhook) (increase(fogline_webhook_attempts_total{result=~"dropped|set_aside"}[15m]))',
        ">",
        0,
        wait="0s",
        severity="warning",
        summary="The webhook {{ .Labels.webhook }} has missed an alert event",
        description="It was dropped or set aside. See /v1/webhooks and the API's log.",
    ),
)
