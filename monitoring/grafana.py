"""Grafana's provisioning: the data source, where the dashboards are, and alerting."""

from typing import Any

from monitoring.prometheus import annotations, labels
from monitoring.rules import EVERY, POLICY, RECEIVER, RULES, Rule

DATA_SOURCE_UID = "fogline-prometheus"
_FOLDER = "fogline"

DATA_SOURCES = {
    "apiVersion": 1,
    "datasources": [
        {
            "name": "fogline",
            "uid": DATA_SOURCE_UID,
            "type": "prometheus",
            "access": "proxy",
            "url": "http://prometheus:9090",
            "jsonData": {"timeInterval": EVERY, "manageAlerts": False},
        }
    ],
}
DASHBOARD_PROVIDERS = {
    "apiVersion": 1,
    "providers": [
        {"name": "fogline", "folder": _FOLDER, "type": "file", "options": {"path": "/etc/grafana/dashboards"}}
    ],
}
NOTIFICATIONS = {
    "apiVersion": 1,
    "contactPoints": [
        {
            "orgId": 1,
            "name": RECEIVER,
            "receivers": [
                {"uid": "fogline-webhook", "type": "webhook", "settings": {"url": "$ALERT_WEBHOOK_URL"}}
            ],
        }
    ],
    "policies": [{"orgId": 1, **POLICY}],
}


def rule_groups() -> dict[str, Any]:
    group = {"orgId": 1, "name": "fogline", "folder": _FOLDER, "interval": EVERY}
    return {"apiVersion": 1, "groups": [group | {"rules": [_rule(rule) for rule in RULES]}]}


def _rule(rule: Rule) -> dict[str, Any]:
    evaluator = {"type": {"<": "lt", ">": "gt"}[rule.comparison], "params": [rule.limit]}
    return {
        "uid": rule.name,
        "title": rule.name,
        "condition": "B",
        "data": [
            _step("A", DATA_SOURCE_UID, expr=rule.measure, instant=True, range=False),
            _step("B", "__expr__", type="threshold", expression="A", conditions=[{"evaluator": evaluator}]),
        ],
        "for": rule.wait,
        # As in Prometheus, no series means nothing to report. An error must not resolve fog.
        "noDataState": "Alerting" if rule.is_watchdog else "OK",
        "execErrState": "Alerting" if rule.is_watchdog else "KeepLast",
        "labels": labels(rule),
        "annotations": annotations(rule),
    }


def _step(name: str, source: str, **model: object) -> dict[str, Any]:
    return {
        "refId": name,
        "datasourceUid": source,
        "relativeTimeRange": {"from": 600, "to": 0},
        "model": {"refId": name, **model},
    }
