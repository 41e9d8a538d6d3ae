"""The corridor dashboard, for the control room, and the service dashboard, for whoever runs fogline."""

from collections.abc import Iterable

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models import dashboard as model

from monitoring.panels import BLIND, METRES, SOURCE, chart, colours, figure, listing, timeline, words
from monitoring.rules import EVERY

_CHOSEN = 'topk by (camera) (1, max by (along, camera, route, km) (fogline_camera_info{route=~"$route"}))'
_SEVERITY_COLOURS: dict[float, str] = {1: "yellow", 2: "orange", 3: "red"}


def _placed(metric: str) -> str:
    """For the cameras on the chosen routes, with their places as labels."""
    return f"max by (camera) ({metric}) * on (camera) group_left (along, route, km) {_CHOSEN}"


def _rate(counter: str, by: str = "") -> str:
    return f"max by ({by}) (rate({counter}[$__rate_interval]))"


def _slowest(histogram: str, join: str = "max") -> str:
    return f"histogram_quantile(0.95, {join} by (le) (rate({histogram}_bucket[$__rate_interval])))"


def corridor() -> model.Dashboard:
    up, severity = _placed("fogline_camera_up"), _placed("fogline_alert_severity")
    visibility = _placed("fogline_visibility_meters")
    alerts = "max by (camera, severity, advice) (fogline_alert_seen_timestamp_seconds > bool 0)"
    states = {-1: ("Blind", BLIND), 0: ("No alert", "green")}
    states |= {int(number): (f"Severity {number}", colour) for number, colour in _SEVERITY_COLOURS.items()}
    place = {"route": "Route", "km": "km", "camera": "Camera"}
    panels: list[Builder[model.Panel]] = [
        figure("Cameras with an alert", f"sum(({severity}) > bool 0)", colours("text", {1: "orange"})),
        figure("Worst severity", f"max({severity})", colours("text", _SEVERITY_COLOURS)),
        figure("Lowest visibility", f"min({visibility})", colours("text", {})).unit(METRES),
        figure("Blind cameras", f"sum(1 - {up})", colours("text", {1: BLIND})),
        timeline("Along the road", f"({severity}) > 0 or ({up}) - 1", "{{route}} {{km}} {{camera}}")
        .description(
            "A gap means that fogline could not be scraped. An alert holds while its camera is blind."
        )
        .mappings(words(states)),
        listing(
            "Alerts in force",
            [f"{alerts} * on (camera) group_left (along, route, km) ({_placed('fogline_alert_confirmed')})"],
            place | {"severity": "Severity", "advice": "Advice", "Value": "Camera sees it"},
        ).override_by_name(
            "Camera sees it",
            [model.DynamicConfigValue("mappings", words({0: ("No", BLIND), 1: ("Yes", "text")}))],
        ),
        listing(
            "Cameras",
            [up, visibility, _placed("fogline_sees_to_meters")],
            place | {"Value #A": "State", "Value #B": "Visibility, m", "Value #C": "Sees only to, m"},
        ).override_by_name(
            "State",
            [model.DynamicConfigValue("mappings", words({0: ("Blind", BLIND), 1: ("Online", "text")}))],
        ),
        chart("Visibility", METRES, {"{{camera}}": f"bottomk(20, {visibility})"})
        .description(
            "The 20 lowest at each moment. The highest figure that fogline gives means this or more."
        )
        .span(24),
    ]
    route = (
        dashboard.QueryVariable("route")
        .label("Route")
        .datasource(SOURCE)
        .query("label_values(fogline_camera_info, route)")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .multi(True)
        .include_all(True)
        .all_value(".*")  # This also matches cameras with no route.
        .current(model.VariableOption(True, "All", "$__all"))
    )
    return _board("corridor", panels).with_variable(route).build()


def service() -> model.Dashboard:
    one_or_more = colours("red", {1: "green"})
    losses = {
        "pictures skipped": _rate("fogline_frames_superseded_total"),
        "reports dropped": _rate("fogline_reports_dropped_total"),
        "capture processes died": _rate("fogline_capture_restarts_total"),
        "requests refused": "sum(rate(fogline_requests_refused_total[$__rate_interval]))",
    }
    times = {
        "waiting for the grader": _slowest("fogline_queue_wait_seconds"),
        "a batch": _slowest("fogline_batch_seconds"),
        "an upload": _slowest("fogline_upload_seconds", "sum"),
    }
    panels: list[Builder[model.Panel]] = [
        figure("APIs that reach Redis", "sum(fogline_store_up) or vector(0)", one_or_more),
        figure("Workers", "max(fogline_workers)", one_or_more),
        figure("Cameras online", 'max(fogline_cameras{state="online"})', one_or_more),
        figure("Dirty lenses", "sum(max by (camera) (fogline_lens_dirty))", colours("text", {1: "yellow"})),
        chart("Cameras by state", "short", {"{{state}}": "max by (state) (fogline_cameras)"}),
        chart("Readings a second", "short", {"{{status}}": _rate("fogline_readings_total", "status")}),
        chart("Time taken, 95th percentile", "s", times),
        chart("Losses a second", "short", losses),
        chart("Cameras of each worker", "short", {"{{worker}}": "max by (worker) (fogline_worker_cameras)"}),
        chart(
            "Reports not yet in Redis", "short", {"{{worker}}": "max by (worker) (fogline_worker_backlog)"}
        ),
        chart("Webhook delay", "s", {"{{webhook}}": "max by (webhook) (fogline_webhook_delay_seconds)"}),
        chart(
            "Webhook attempts a second",
            "short",
            {"{{webhook}} {{result}}": _rate("fogline_webhook_attempts_total", "webhook, result")},
        ),
    ]
    return _board("service", panels).build()


def _board(name: str, panels: Iterable[Builder[model.Panel]]) -> dashboard.Dashboard:
    others = dashboard.DashboardLink("fogline").type(model.DashboardLinkType.DASHBOARDS).tags(["fogline"])
    board = (
        dashboard.Dashboard(f"fogline: {name}")
        .uid(f"fogline-{name}")
        .tags(["fogline"])
        .time("now-3h", "now")
        .refresh(EVERY)
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(others.keep_time(True))
    )
    for number, panel in enumerate(panels, 1):
        panel.build().id_val = number
        board.with_panel(panel)
    return board
