"""The files of Prometheus and Alertmanager, and the same for the Prometheus Operator."""

from typing import Any

from monitoring.rules import EVERY, POLICY, RECEIVER, RULES, Rule

SETTINGS = {
    "global": {"scrape_interval": EVERY, "evaluation_interval": EVERY},
    "rule_files": ["rules.yml"],
    # Found by name, because it is there only with Compose's `alertmanager` profile.
    "alerting": {
        "alertmanagers": [{"dns_sd_configs": [{"names": ["alertmanager"], "type": "A", "port": 9093}]}]
    },
    "scrape_configs": [
        {
            "job_name": "fogline",
            "authorization": {"credentials_file": "/run/secrets/read-key"},
            "static_configs": [{"targets": ["api:8000"]}],
        }
    ],
}
ALERTMANAGER = {
    "route": POLICY,
    "receivers": [{"name": RECEIVER, "webhook_configs": [{"url_file": "/run/secrets/alert-webhook-url"}]}],
}


def labels(rule: Rule) -> dict[str, str]:
    return {"service": "fogline"} | ({"severity": rule.severity} if rule.severity else {})


def annotations(rule: Rule) -> dict[str, str]:
    return {"summary": rule.summary, "description": rule.description}


def rule_groups() -> dict[str, Any]:
    rules = [
        {
            "alert": rule.name,
            "expr": f"({rule.measure}) {rule.comparison} {rule.limit}",
            "for": rule.wait,
            "labels": labels(rule),
            "annotations": annotations(rule),
        }
        for rule in RULES
    ]
    return {"groups": [{"name": "fogline", "rules": rules}]}


def operator_resources() -> list[dict[str, Any]]:
    endpoint = {
        "port": "http",
        "interval": EVERY,
        "authorization": {"credentials": {"name": "fogline", "key": "read-key"}},
    }
    specs = {
        "ServiceMonitor": {"selector": {"matchLabels": {"app": "fogline-api"}}, "endpoints": [endpoint]},
        "PrometheusRule": rule_groups(),
    }
    return [
        {
            "apiVersion": "monitoring.coreos.com/v1",
            "kind": kind,
            "metadata": {"name": "fogline"},
            "spec": spec,
        }
        for kind, spec in specs.items()
    ]
