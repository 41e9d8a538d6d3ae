"""Prometheus metrics, read from the store at scrape time so that no dead camera's last value lingers."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import get_args

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.utils import floatToGoString

from fogline.api.context import Service, TheService
from fogline.api.views import Condition, condition
from fogline.clock import utc_now
from fogline.errors import StoreError
from fogline.store.fleet import Member
from fogline.tally import BUCKETS_S
from fogline.watch.alerts import Kind
from fogline.watch.status import State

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


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(service: TheService) -> Response:
    return Response(generate_latest(_Collector(service)), media_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Collector:
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        try:
            stored = list(self._stored())
        except StoreError:
            stored = []
        yield GaugeMetricFamily("fogline_store_up", "1 if Redis answers.", bool(stored))
        yield from stored
        own = self._service.tally.peek()
        yield _histogram("upload", "How long an uploaded picture waited and took to grade.", own)
        yield CounterMetricFamily(
            "fogline_requests_refused", "Requests answered with 429.", own["requests_refused"]
        )

    def _stored(self) -> Iterator[Metric]:
        store = self._service.store
        cameras = store.registry.all()
        statuses, now = store.ledger.statuses(cameras), utc_now()
        conditions = {
            key: condition(each, statuses[key], now) for key, each in cameras.items() if each.active
        }
        yield from _camera_gauges(conditions)
        yield from _worker_gauges(store.fleet.members()[0])
        yield from _totals(Counter(store.fleet.counts()))


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float | None]) -> Metric:
    gauge = GaugeMetricFamily(f"fogline_{name}", meaning, labels=[label])
    for key, value in values.items():
        if value is not None:
            gauge.add_metric([key], value)
    return gauge


def _camera_gauges(cameras: Mapping[str, Condition]) -> Iterator[Metric]:
    readings = {key: each.reading for key, each in cameras.items() if each.reading}
    alerts = {key: each.alert for key, each in cameras.items() if each.alert}
    gauges: dict[str, tuple[str, Mapping[str, float | None]]] = {
        "visibility_meters": ("Current visibility.", {k: r.visibility_m for k, r in readings.items()}),
        "visibility_grade": ("From 1, the densest fog, to 6.", {k: r.grade for k, r in readings.items()}),
        "sees_to_meters": ("The limit of a short view.", {k: r.sees_to_m for k, r in readings.items()}),
        "camera_up": (
            "1 with a current, usable reading.",
            {k: c.state == "online" for k, c in cameras.items()},
        ),
        "alert_severity": (
            "0 for no alert, then 1 upward as fog thickens.",
            {k: alerts[k].severity_number if k in alerts else 0 for k in cameras},
        ),
        "alert_confirmed": (
            "0 while an alert's camera is blind.",
            {k: a.confirmed for k, a in alerts.items()},
        ),
    }
    for name, (meaning, values) in gauges.items():
        yield _gauge(name, meaning, "camera", values)
    states = Counter(each.state for each in cameras.values())
    yield _gauge(
        "cameras", "Cameras in each state.", "state", {state: states[state] for state in get_args(State)}
    )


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


def _histogram(name: str, meaning: str, counts: Counter[str]) -> Metric:
    totals = accumulate(counts[f"{name}:{bound}"] for bound in BUCKETS_S)
    buckets = list(zip(map(floatToGoString, BUCKETS_S), totals, strict=True))
    return HistogramMetricFamily(f"fogline_{name}_seconds", meaning, buckets, counts[f"{name}:sum_us"] / 1e6)
