# Written by `make monitoring`, from monitoring/.
apiVersion: 1
groups:
- orgId: 1
  name: fogline
  folder: fogline
  interval: 10s
  rules:
  - uid: FoglineFog
    title: FoglineFog
    condition: B
    data:
    - refId: A
      datasourceUid: fogline-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: max by (camera, route, severity, advice) (last_over_time(fogline_alert_seen_timestamp_seconds[6h]))
          == bool scalar(max(last_over_time(fogline_store_seen_timestamp_seconds[6h])))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    for: 0s
    noDataState: OK
    execErrState: KeepLast
    labels:
      service: fogline
    annotations:
      summary: 'Fog at {{ .Labels.camera }}: {{ .Labels.severity }}'
      description: '{{ with .Labels.advice }}{{ . }}. {{ end }}Resolved means that this alert changed or ended,
        not that the road was seen to be clear.'
  - uid: FoglineFogUnconfirmed
    title: FoglineFogUnconfirmed
    condition: B
    data:
    - refId: A
      datasourceUid: fogline-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: max by (camera) (fogline_alert_confirmed) * on (camera) group_left (route) topk by (camera) (1, max
          by (camera, route) (fogline_camera_info))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: lt
            params:
            - 1
    for: 1m
    noDataState: OK
    execErrState: KeepLast
    labels:
      service: fogline
      severity: critical
    annotations:
      summary: '{{ .Labels.camera }} has gone blind in fog'
      description: Its alert stays in force, and cannot follow the fog. Check the road another way.
  - uid: FoglineFogSuspected
    title: FoglineFogSuspected
    condition: B
    data:
    - refId: A
      datasourceUid: fogline-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: max by (camera) (fogline_suspected_visibility_meters > bool 0 or fogline_camera_moved * 0) * on (camera)
          group_left (route) topk by (camera) (1, max by (camera, route) (fogline_camera_info))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    for: 1m
    noDataState: OK
    execErrState: KeepLast
    labels:
      service: fogline
      severity: warning
    annotations:
      summary: '{{ .Labels.camera }} has moved, and seems to see fog'
      description: fogline cannot judge its new view. Look at the camera's page in the console.
  - uid: FoglineCameraBlind
    title: FoglineCameraBlind
    condition: B
    data:
    - refId: A
      datasourceUid: fogline-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: max by (camera) (fogline_camera_up) * on (camera) group_left (route) topk by (camera) (1, max by (camera,
          route) (fogline_camera_info))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: lt
            params:
            - 1
    for: 5m
    noDataState: OK
    execErrState: KeepLast
    labels:
      service: fogline
      severity: warning
    annotations:
      summary: '{{ .Labels.camera }} is blind'
      description: Fog there would go unreported. The camera's page in the console says why.
  - uid: FoglineLensDirty
    title: FoglineLensDirty
    condition: B
    data:
    - refId: A
      datasourceUid: fogline-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: max by (camera) (fogline_lens_dirty) * on (camera) group_left (route) topk by (camera) (1, max by
          (camera, route) (fogline_camera_info))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    for: 1h
    noDataState: OK
    execErrState: KeepLast
    labels:
      service: fogline
      severity: info
    annotations:
      summary: The lens of {{ .Labels.camera }} needs cleaning
      description: Its clear view has been losing contrast.
  - uid: FoglineDown
    title: FoglineDown
    condition: B
    data:
    - refId: A
      datasourceUid: fogline-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: count(fogline_store_up) or vector(0)
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: lt
            params:
            - 1
    for: 1m
    noDataState: Alerting
    execErrState: Alerting
    labels:
      service: fogline
      severity: critical
    annotations:
      summary: No fogline API can be scraped
      description: New fog is not being reported. Check the API, Prometheus and the read key.
  - uid: FoglineRedisDown
    title: FoglineRedisDown
    condition: B
    data:
    - refId: A
      datasourceUid: fogline-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: max(fogline_store_up)
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: lt
            params:
            - 1
    for: 1m
    noDataState: OK
    execErrState: KeepLast
    labels:
      service: fogline
      severity: critical
    annotations:
      summary: fogline cannot reach Redis
      description: New fog is not being reported. Workers keep their readings until Redis is back.
  - uid: FoglineArchiveDown
    title: FoglineArchiveDown
    condition: B
    data:
    - refId: A
      datasourceUid: fogline-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: min(fogline_archive_up)
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: lt
            params:
            - 1
    for: 5m
    noDataState: OK
    execErrState: KeepLast
    labels:
      service: fogline
      severity: warning
    annotations:
      summary: fogline cannot keep its record
      description: Alerts go on, but readings and pictures can wait only so long. /readyz says why.
  - uid: FoglineNoWorkers
    title: FoglineNoWorkers
    condition: B
    data:
    - refId: A
      datasourceUid: fogline-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: max(fogline_workers)
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: lt
            params:
            - 1
    for: 1m
    noDataState: OK
    execErrState: KeepLast
    labels:
      service: fogline
      severity: critical
    annotations:
      summary: fogline has no worker
      description: No camera is being read.
  - uid: FoglineFallingBehind
    title: FoglineFallingBehind
    condition: B
    data:
    - refId: A
      datasourceUid: fogline-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: max(sum without (status) (increase(fogline_frames_superseded_total[5m]))) / clamp_min(max(sum without
          (status) (increase(fogline_frames_superseded_total[5m]))) + max(sum without (status) (increase(fogline_readings_total[5m]))),
          1)
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0.1
    for: 5m
    noDataState: OK
    execErrState: KeepLast
    labels:
      service: fogline
      severity: warning
    annotations:
      summary: fogline is skipping pictures
      description: Alerts come late. Add workers, or lengthen interval_s.
  - uid: FoglineWebhookBehind
    title: FoglineWebhookBehind
    condition: B
    data:
    - refId: A
      datasourceUid: fogline-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: max by (webhook) (fogline_webhook_delay_seconds)
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 60
    for: 1m
    noDataState: OK
    execErrState: KeepLast
    labels:
      service: fogline
      severity: critical
    annotations:
      summary: The webhook {{ .Labels.webhook }} is not taking alerts
      description: Its events are waiting. The API's log says why.
  - uid: FoglineWebhookDropped
    title: FoglineWebhookDropped
    condition: B
    data:
    - refId: A
      datasourceUid: fogline-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: max by (webhook) (increase(fogline_webhook_attempts_total{result=~"dropped|set_aside"}[15m]))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    for: 0s
    noDataState: OK
    execErrState: KeepLast
    labels:
      service: fogline
      severity: warning
    annotations:
      summary: The webhook {{ .Labels.webhook }} has missed an alert event
      description: It was dropped or set aside. See /v1/webhooks and the API's log.
