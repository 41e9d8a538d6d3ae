"""Prometheus metrics, read from the store at scrape time so that no dead camera's last value lingers."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from itertools import accumulate, chain, product
from typing import get_args

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.utils import floatToGoString

from fogline.alerts.condition import Condition, condition
from fogline.alerts.events import Kind
from fogline.alerts.policy import AlertPolicy
from fogline.alerts.status import State
from fogline.api.context import TheService
from fogline.cameras.camera import MAX_CAMERAS, MAX_KM
from fogline.runtime.clock import utc_now
from fogline.runtime.counters import BUCKETS_S
from fogline.runtime.errors import StoreError
from fogline.store.deliveries import Result, count_name
from fogline.store.fleet import Member
from fogline.store.store import Store

router = APIRouter(tags=["health"])

_WORKER_COUNTERS = {
    "frames_superseded": "Pictures replaced by a newer one before they were graded. Rises under overload.",
    "reports_dropped": "Reports dropped because the buffer was full or the camera's lease was gone.",
    "capture_restarts": "Capture processes that died.",
}
_WORKER_HISTOGRAMS = {
    "queue_wait": "How long a camera waited for the grader.",
    "batch": "How long a batch of camera pictures took to grade.",
}


_CAMERA_GAUGES: dict[str, tuple[str, Callable[[Condition], int | None]]] = {
    "visibility_meters": ("Current visibility.", lambda c: c.visibility_m),
    "visibility_grade": ("From 1, the densest fog, to 6.", lambda c: c.reading.grade if c.reading else None),
    "sees_to_meters": ("The limit of a short view.", lambda c: c.sees_to_m),
    "camera_up": ("1 with a current, usable reading.", lambda c: c.state == "online"),
    "camera_moved": ("1 while its view cannot be judged.", lambda c: c.view == "moved"),
    "suspected_visibility_meters": ("Fog that a moved camera seems to see.", lambda c: c.suspected_m),
    "lens_dirty": ("1 when the clear view has been losing contrast.", lambda c: c.lens_dirty),
    "alert_severity": (
        "0 for no alert, 1 upward as fog thickens.",
        lambda c: c.alert.severity_number if c.alert else 0,
    ),
    "alert_confirmed": (
        "0 while the camera does not show an alert's fog.",
        lambda c: c.alert.confirmed if c.alert else None,
    ),
}

_CAMERA_INFO, _ALERT_SEEN = "camera_info", "alert_seen_timestamp_seconds"
_CAMERA_MEANINGS = {name: meaning for name, (meaning, _) in _CAMERA_GAUGES.items()} | {
    _CAMERA_INFO: "Always 1. Its labels say where the camera is.",
    _ALERT_SEEN: "The time of this scrape, for each alert in force.",
}
_LABEL_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})


class _Families(list[Metric]):
    def collect(self) -> Iterable[Metric]:
        return self


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(service: TheService) -> Response:
    store, own, now = service.store, service.counters.peek(), utc_now()
    try:
        text, states = _camera_gauges(store, now, service.settings.alerts)
        counts = Counter(store.fleet.counts())
        stored = [
            _gauge(
                "cameras", "Cameras in each state.", "state", {each: states[each] for each in get_args(State)}
            ),
            *_worker_gauges(store.fleet.members()[0]),
            *_totals(counts),
            *_webhook_metrics(store, service.settings.webhooks, counts),
            # An alert is in force if it was seen at this time, which lets a rule hold it through an outage.
            GaugeMetricFamily(
                "fogline_store_seen_timestamp_seconds", "When Redis was read.", now.timestamp()
            ),
        ]
    except StoreError:
        text, stored = "", []
    families = [
        *stored,
        GaugeMetricFamily("fogline_store_up", "1 if Redis answers.", bool(stored)),
        GaugeMetricFamily(
            "fogline_archive_up", "1 if the archive keeps all that it should.", not service.archive.warnings()
        ),
        _histogram("upload", "How long an uploaded picture waited and took to grade.", own),
        CounterMetricFamily(
            "fogline_requests_refused", "Requests turned away as too many.", own["requests_refused"]
        ),
    ]
    return Response(text.encode() + generate_latest(_Families(families)), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _camera_gauges(store: Store, now: datetime, policy: AlertPolicy) -> tuple[str, Counter[str]]:
    """Written as text, because the client library's objects double the time with thousands of cameras."""
    lines = {
        name: [f"# HELP fogline_{name} {meaning}\n# TYPE fogline_{name} gauge\n"]
        for name, meaning in _CAMERA_MEANINGS.items()
    }
    states = Counter[str]()
    for camera, status in store.cameras():
        if camera.active:
            current = condition(camera, status, now, policy)
            states[current.state] += 1
            label, info = _camera_labels(camera.id, camera.name, camera.route, camera.km)
            for name, (_, read) in _CAMERA_GAUGES.items():
                if (value := read(current)) is not None:
                    lines[name].append(f"fogline_{name}{{{label}}} {value:d}\n")
            lines[_CAMERA_INFO].append(f"fogline_{_CAMERA_INFO}{{{label},{info}}} 1\n")
            if alert := current.alert:
                about = _labels(route=camera.route, severity=alert.severity, advice=alert.advice)
                lines[_ALERT_SEEN].append(f"fogline_{_ALERT_SEEN}{{{label},{about}}} {now.timestamp()}\n")
    return "".join(chain.from_iterable(lines.values())), states


@lru_cache(MAX_CAMERAS)
def _camera_labels(camera: str, name: str | None, route: str | None, km: float | None) -> tuple[str, str]:
    """Prometheus orders series by their labels as text, names first. `along` makes that the road's order."""
    along = f"{route or ''} {MAX_KM + (km or 0):09.3f}"
    place = _labels(name=name, route=route, km=None if km is None else f"{km:.8g}", along=along)
    return _labels(camera=camera), place


def _labels(**labels: str | None) -> str:
    return ",".join(f'{name}="{text.translate(_LABEL_ESCAPES)}"' for name, text in labels.items() if text)


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    gauge = GaugeMetricFamily(f"fogline_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


def _worker_gauges(workers: list[Member]) -> Iterator[Metric]:
    yield GaugeMetricFamily("fogline_workers", "Workers that are alive.", len(workers))
    yield _gauge("worker_cameras", "Cameras leased.", "worker", {each.id: each.cameras for each in workers})
    yield _gauge(
        "worker_backlog", "Reports not yet in Redis.", "worker", {each.id: each.buffered for each in workers}
    )


def _totals(counts: Counter[str]) -> Iterator[Metric]:
    for name, meaning, label, values in [
        ("readings", "Readings published.", "status", ("ok", "unusable")),
        ("alert_events", "Alert events published.", "kind", get_args(Kind)),
    ]:
        counter = CounterMetricFamily(f"fogline_{name}", meaning, labels=[label])
        for value in values:
            counter.add_metric([value], counts[f"{name}:{value}"])
        yield counter
    for name, meaning in _WORKER_COUNTERS.items():
        yield CounterMetricFamily(f"fogline_{name}", meaning, counts[name])
    for name, meaning in _WORKER_HISTOGRAMS.items():
        yield _histogram(name, meaning, counts)


def _webhook_metrics(store: Store, webhooks: Collection[str], counts: Counter[str]) -> Iterator[Metric]:
    delays_s = {name: store.deliveries.delay_s(name) for name in webhooks}
    yield _gauge(
        "webhook_delay_seconds", "How long the first undelivered event has waited.", "webhook", delays_s
    )
    attempts = CounterMetricFamily(
        "fogline_webhook_attempts", "Attempts to deliver an event.", labels=["webhook", "result"]
    )
    for name, result in product(webhooks, get_args(Result)):
        attempts.add_metric([name, result], counts[count_name(name, result)])
    yield attempts


def _histogram(name: str, meaning: str, counts: Counter[str]) -> Metric:
    totals = accumulate(counts[f"{name}:{bound}"] for bound in BUCKETS_S)
    buckets = list(zip(map(floatToGoString, BUCKETS_S), totals, strict=True))
    return HistogramMetricFamily(f"fogline_{name}_seconds", meaning, buckets, counts[f"{name}:sum_us"] / 1e6)
