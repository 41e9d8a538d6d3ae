# Written by `make monitoring`, from monitoring/.
route:
  receiver: control-room
  group_by:
  - alertname
  - route
  group_wait: 5s
  group_interval: 30s
  repeat_interval: 1h
receivers:
- name: control-room
  webhook_configs:
  - url_file: /run/secrets/alert-webhook-url
