# Written by `make monitoring`, from monitoring/.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: fogline
spec:
  selector:
    matchLabels:
      app: fogline-api
  endpoints:
  - port: http
    interval: 10s
    authorization:
      credentials:
        name: fogline
        key: read-key
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: fogline
spec:
  groups:
  - name: fogline
    rules:
    - alert: FoglineFog
      expr: (max by (camera, route, severity, advice) (last_over_time(fogline_alert_seen_timestamp_seconds[6h]))
        == bool scalar(max(last_over_time(fogline_store_seen_timestamp_seconds[6h])))) > 0
      for: 0s
      labels:
        service: fogline
      annotations:
        summary: 'Fog at {{ .Labels.camera }}: {{ .Labels.severity }}'
        description: '{{ with .Labels.advice }}{{ . }}. {{ end }}Resolved means that this alert changed or ended,
          not that the road was seen to be clear.'
    - alert: FoglineFogUnconfirmed
      expr: (max by (camera) (fogline_alert_confirmed) * on (camera) group_left (route) topk by (camera) (1, max
        by (camera, route) (fogline_camera_info))) < 1
      for: 1m
      labels:
        service: fogline
        severity: critical
      annotations:
        summary: '{{ .Labels.camera }} has gone blind in fog'
        description: Its alert stays in force, and cannot follow the fog. Check the road another way.
    - alert: FoglineFogSuspected
      expr: (max by (camera) (fogline_suspected_visibility_meters > bool 0 or fogline_camera_moved * 0) * on (camera)
        group_left (route) topk by (camera) (1, max by (camera, route) (fogline_camera_info))) > 0
      for: 1m
      labels:
        service: fogline
        severity: warning
      annotations:
        summary: '{{ .Labels.camera }} has moved, and seems to see fog'
        description: fogline cannot judge its new view. Look at the camera's page in the console.
    - alert: FoglineCameraBlind
      expr: (max by (camera) (fogline_camera_up) * on (camera) group_left (route) topk by (camera) (1, max by (camera,
        route) (fogline_camera_info))) < 1
      for: 5m
      labels:
        service: fogline
        severity: warning
      annotations:
        summary: '{{ .Labels.camera }} is blind'
        description: Fog there would go unreported. The camera's page in the console says why.
    - alert: FoglineLensDirty
      expr: (max by (camera) (fogline_lens_dirty) * on (camera) group_left (route) topk by (camera) (1, max by (camera,
        route) (fogline_camera_info))) > 0
      for: 1h
      labels:
        service: fogline
        severity: info
      annotations:
        summary: The lens of {{ .Labels.camera }} needs cleaning
        description: Its clear view has been losing contrast.
    - alert: FoglineDown
      expr: (count(fogline_store_up) or vector(0)) < 1
      for: 1m
      labels:
        service: fogline
        severity: critical
      annotations:
        summary: No fogline API can be scraped
        description: New fog is not being reported. Check the API, Prometheus and the read key.
    - alert: FoglineRedisDown
      expr: (max(fogline_store_up)) < 1
      for: 1m
      labels:
        service: fogline
        severity: critical
      annotations:
        summary: fogline cannot reach Redis
        description: New fog is not being reported. Workers keep their readings until Redis is back.
    - alert: FoglineArchiveDown
      expr: (min(fogline_archive_up)) < 1
      for: 5m
      labels:
        service: fogline
        severity: warning
      annotations:
        summary: fogline cannot keep its record
        description: Alerts go on, but readings and pictures can wait only so long. /readyz says why.
    - alert: FoglineNoWorkers
      expr: (max(fogline_workers)) < 1
      for: 1m
      labels:
        service: fogline
        severity: critical
      annotations:
        summary: fogline has no worker
        description: No camera is being read.
    - alert: FoglineFallingBehind
      expr: (max(sum without (status) (increase(fogline_frames_superseded_total[5m]))) / clamp_min(max(sum without
        (status) (increase(fogline_frames_superseded_total[5m]))) + max(sum without (status) (increase(fogline_readings_total[5m]))),
        1)) > 0.1
      for: 5m
      labels:
        service: fogline
        severity: warning
      annotations:
        summary: fogline is skipping pictures
        description: Alerts come late. Add workers, or lengthen interval_s.
    - alert: FoglineWebhookBehind
      expr: (max by (webhook) (fogline_webhook_delay_seconds)) > 60
      for: 1m
      labels:
        service: fogline
        severity: critical
      annotations:
        summary: The webhook {{ .Labels.webhook }} is not taking alerts
        description: Its events are waiting. The API's log says why.
    - alert: FoglineWebhookDropped
      expr: (max by (webhook) (increase(fogline_webhook_attempts_total{result=~"dropped|set_aside"}[15m]))) > 0
      for: 0s
      labels:
        service: fogline
        severity: warning
      annotations:
        summary: The webhook {{ .Labels.webhook }} has missed an alert event
        description: It was dropped or set aside. See /v1/webhooks and the API's log.
