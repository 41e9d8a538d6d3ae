"""Fog on an RTSP stream, through `fogline serve`, Prometheus and Alertmanager, to a webhook.

The committed files are used, with only their addresses and their pace changed.
"""

import base64
import json
import re
import subprocess
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from types import SimpleNamespace

import pytest
import standardwebhooks
import yaml

from fogline.alerts.policy import AlertPolicy
from fogline.alerts.status import fold
from fogline.config.settings import Retention
from fogline.runtime.clock import utc_now
from fogline.store.store import Store
from monitoring.files import FOLDER
from tests.support import clips
from tests.support.receiver import Receiver
from tests.support.reports import graded
from tests.support.servers import Alertmanager, Prometheus, RedisServer, program
from tests.support.service import Serve
from tests.support.waiting import eventually

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
STEPS = [{"below_m": 500, "severity": "pea soup", "advice": "Slow down"}]


def committed(name):
    return yaml.safe_load((FOLDER / name).read_text())


def start_alertmanager(folder, receiver):
    config = committed("prometheus/alertmanager.yml")
    config["route"] |= {"group_wait": "0s", "group_interval": "1s"}
    (webhook,) = config["receivers"][0]["webhook_configs"]
    del webhook["url_file"]  # Debian 12's Alertmanager, 0.25, does not have it yet.
    webhook["url"] = receiver.url
    return Alertmanager(folder, config)


def start_prometheus(folder, serve, alertmanager):
    config = committed("prometheus/prometheus.yml")
    (key_file := folder / "read-key").write_text("reader")
    (job,) = config["scrape_configs"]
    job["authorization"]["credentials_file"] = str(key_file)
    job["static_configs"] = [{"targets": [serve.url.removeprefix("http://")]}]
    config["global"] = dict.fromkeys(config["global"], "1s")
    config["rule_files"] = [str(FOLDER / "prometheus" / name) for name in config["rule_files"]]
    config["alerting"] = {
        "alertmanagers": [{"static_configs": [{"targets": [f"127.0.0.1:{alertmanager.port}"]}]}]
    }
    return Prometheus(folder, config)


@pytest.fixture(scope="module")
def site(tmp_path_factory, rtsp):
    folder = tmp_path_factory.mktemp("monitoring")
    rows = [f"{name},{rtsp.url(name)},G42,{km}\n" for name, km in [("fog", 118), ("clear", 9)]]
    (folder / "cameras.csv").write_text("id,url,route,km\n" + "".join(rows))
    with ExitStack() as stack:
        redis, signs, room = (
            stack.enter_context(each) for each in (RedisServer(folder), Receiver(), Receiver())
        )
        settings = {"api_key": "admin", "read_key": "reader", "redis_url": redis.url, "interval_s": 1}
        settings |= {"alerts__raise_after_s": 1, "alerts__steps": json.dumps(STEPS)}
        settings |= {"webhooks__signs__url": signs.url, "webhooks__signs__secret": SECRET}
        serve = stack.enter_context(Serve(folder, "--cameras", "cameras.csv", **settings))
        alertmanager = stack.enter_context(start_alertmanager(folder, room))
        prometheus = stack.enter_context(start_prometheus(folder, serve, alertmanager))
        yield SimpleNamespace(redis=redis, signs=signs, room=room, serve=serve, prometheus=prometheus)


def fog_notices(site):
    alerts = [alert for post in site.room.posts for alert in json.loads(post.body)["alerts"]]
    return [alert for alert in alerts if alert["labels"]["alertname"] == "FoglineFog"]


def grafana_queries():
    """Each query's text, and whether it is for one instant."""
    for file in (FOLDER / "grafana/dashboards").iterdir():
        for panel in json.loads(file.read_text())["panels"]:
            yield from ((target["expr"], target["instant"]) for target in panel["targets"])
    for rule in committed("grafana/provisioning/alerting/rules.yml")["groups"][0]["rules"]:
        yield rule["data"][0]["model"]["expr"], True


def has_data(prometheus, expr, is_instant, route):
    expr = expr.replace("$__rate_interval", "1m").replace("$route", route)
    now = time.time()
    if is_instant:
        return any(each["value"][1] != "NaN" for each in prometheus.ask("query", query=expr)["result"])
    found = prometheus.ask("query_range", query=expr, start=now - 10, end=now, step=1)["result"]
    return any(value != "NaN" for each in found for _, value in each["values"])


def show_a_short_view(site):
    """No rendered clip has one, so this takes a camera's lease and publishes as a worker would."""
    now = utc_now()
    report = graded(now, 2000, "short")
    report = replace(report, reading=report.reading.model_copy(update={"sees_to_m": 300}))
    with closing(Store(site.redis.url, Retention())) as store:
        store.fleet.hold("test", ["short"], 300)
        camera = {"id": "short", "url": site.signs.url, "route": "G42", "km": 20}
        site.serve.api.post("/v1/cameras", json=camera)
        store.statuses.publish("test", [report], {}, lambda *step: fold(*step, AlertPolicy(), now))


def test_fog_reaches_the_signed_webhook_and_alertmanagers_under_the_authoritys_own_name(site):
    notice = eventually(lambda: fog_notices(site))[0]
    assert notice["status"] == "firing"
    assert notice["labels"] == {
        "alertname": "FoglineFog",
        "service": "fogline",
        "camera": "fog",
        "route": "G42",
        "severity": "pea soup",
        "advice": "Slow down",
    }
    assert notice["annotations"]["summary"] == "Fog at fog: pea soup"
    message = standardwebhooks.Webhook(SECRET).verify(*eventually(lambda: site.signs.posts)[0])
    assert (message["type"], message["data"]["camera"]) == ("alert.raised", "fog")
    subprocess.run(
        [program("promtool"), "check", "metrics"], input=site.serve.api.get("/metrics").content, check=True
    )


def test_every_grafana_query_returns_data(site):
    eventually(lambda: fog_notices(site))
    (variable,) = committed("grafana/dashboards/corridor.json")["templating"]["list"]
    series, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()
    assert site.prometheus.ask(f"label/{label}/values", **{"match[]": series}) == ["G42"]
    queries = [(*query, route) for query in grafana_queries() for route in ("G42", variable["allValue"])]
    assert queries

    def all_answer():
        show_a_short_view(site)
        site.serve.api.post("/v1/grade", content=clips.road_jpeg(clips.FOG_M)).raise_for_status()
        queries[:] = [query for query in queries if not has_data(site.prometheus, *query)]
        return not queries

    with suppress(TimeoutError):
        eventually(all_answer, timeout_s=60, every_s=1)
    assert queries == []

    (strip,) = [expr.replace("$route", "G42") for expr, _ in grafana_queries() if expr.endswith("- 1")]
    now = time.time()
    rows = site.prometheus.ask("query_range", query=strip, start=now - 60, end=now, step=1)["result"]
    assert [each["metric"]["km"] for each in rows] == ["9", "20", "118"]


def test_losing_fogline_does_not_resolve_the_fog(site):
    eventually(lambda: fog_notices(site))
    site.serve.stop()

    def states():
        return {
            each["labels"]["alertname"]: each["state"] for each in site.prometheus.ask("alerts")["alerts"]
        }

    assert eventually(lambda: "FoglineDown" in (found := states()) and found)["FoglineFog"] == "firing"
    assert {notice["status"] for notice in fog_notices(site)} == {"firing"}
