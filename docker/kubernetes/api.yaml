# See docs/deploying.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fogline-api
spec:
  replicas: 1
  selector:
    matchLabels: {app: fogline-api}
  template:
    metadata:
      labels: {app: fogline-api}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # They would set FOGLINE_* variables.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: site
          secret: {secretName: fogline-site, optional: true}
      containers:
        - name: api
          image: fogline:0.1.0
          args: [serve, --host, 0.0.0.0, --workers, "0"]
          workingDir: /site
          volumeMounts:
            - {name: site, mountPath: /site, readOnly: true}
          env:
            - name: FOGLINE_API_KEY
              valueFrom:
                secretKeyRef: {name: fogline, key: api-key}
            - name: FOGLINE_READ_KEY
              valueFrom:
                secretKeyRef: {name: fogline, key: read-key, optional: true}
            - name: FOGLINE_REDIS_URL
              valueFrom:
                secretKeyRef: {name: fogline, key: redis-url}
          # Not /readyz: without Redis, the API still grades pictures and reports that Redis is down.
          readinessProbe:
            httpGet: {path: /healthz, port: 8000}
          livenessProbe:
            httpGet: {path: /healthz, port: 8000}
            initialDelaySeconds: 60
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: fogline-api
spec:
  selector: {app: fogline-api}
  ports:
    - {name: http, port: 8000}
