# Written by `make monitoring`, from monitoring/.
apiVersion: 1
contactPoints:
- orgId: 1
  name: control-room
  receivers:
  - uid: fogline-webhook
    type: webhook
    settings:
      url: $ALERT_WEBHOOK_URL
policies:
- orgId: 1
  receiver: control-room
  group_by:
  - alertname
  - route
  group_wait: 5s
  group_interval: 30s
  repeat_interval: 1h
