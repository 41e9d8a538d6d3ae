"""Which file holds what."""

import json
from pathlib import Path

import yaml
from grafana_foundation_sdk.cog.encoder import JSONEncoder

from monitoring import dashboards, grafana, prometheus

FOLDER = Path(__file__).parents[1] / "docker"


def contents() -> dict[str, str]:
    return {
        "prometheus/prometheus.yml": _yaml(prometheus.SETTINGS),
        "prometheus/rules.yml": _yaml(prometheus.rule_groups()),
        "prometheus/alertmanager.yml": _yaml(prometheus.ALERTMANAGER),
        "kubernetes/optional/prometheus-operator.yaml": _yaml(*prometheus.operator_resources()),
        "grafana/provisioning/datasources/fogline.yml": _yaml(grafana.DATA_SOURCES),
        "grafana/provisioning/dashboards/fogline.yml": _yaml(grafana.DASHBOARD_PROVIDERS),
        "grafana/provisioning/alerting/rules.yml": _yaml(grafana.rule_groups()),
        "grafana/provisioning/alerting/notifications.yml": _yaml(grafana.NOTIFICATIONS),
        "grafana/dashboards/corridor.json": _json(dashboards.corridor()),
        "grafana/dashboards/service.json": _json(dashboards.service()),
    }


def _yaml(*documents: object) -> str:
    text = yaml.safe_dump_all(documents, sort_keys=False, width=110)
    return f"# Written by `make monitoring`, from monitoring/.\n{text}"


def _json(dashboard: object) -> str:
    return json.dumps(dashboard, cls=JSONEncoder, indent=1) + "\n"
