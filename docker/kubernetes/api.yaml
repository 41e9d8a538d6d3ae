# See docs/deploying.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fogline-api
spec:
  replicas: 2  # Each webhook is sent by one of them at a time.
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
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: fogline-api}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: site
          secret: {secretName: fogline-site, optional: true}
      containers:
        - name: api
          image: fogline:0.2.0
          args: [serve, --host, 0.0.0.0, --workers, "0"]
          workingDir: /site
          volumeMounts:
            - {name: site, mountPath: /site, readOnly: true}
            - {name: tmp, mountPath: /tmp}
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
            - name: FOGLINE_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: fogline, key: database-url}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          # Not /readyz: without Redis, the API still grades pictures and reports that Redis is down.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: fogline-api
  labels: {app: fogline-api}
spec:
  selector: {app: fogline-api}
  ports:
    - {name: http, port: 8000}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fogline-api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: fogline-api}
