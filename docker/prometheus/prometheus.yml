# Written by `make monitoring`, from monitoring/.
global:
  scrape_interval: 10s
  evaluation_interval: 10s
rule_files:
- rules.yml
alerting:
  alertmanagers:
  - dns_sd_configs:
    - names:
      - alertmanager
      type: A
      port: 9093
scrape_configs:
- job_name: fogline
  authorization:
    credentials_file: /run/secrets/read-key
  static_configs:
  - targets:
    - api:8000
