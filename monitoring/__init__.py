"""The one source of the Prometheus, Alertmanager and Grafana files in docker/."""
