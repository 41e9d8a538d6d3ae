# See docs/deploying.md. More workers: kubectl scale deployment fogline-worker --replicas 4
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fogline-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: fogline-worker}
  template:
    metadata:
      labels: {app: fogline-worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # They would set FOGLINE_* variables.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: site  # The API's settings, so the same model and password files.
          secret: {secretName: fogline-site, optional: true}
      containers:
        - name: worker
          image: fogline:0.2.0
          args: [worker]
          workingDir: /site
          volumeMounts:
            - {name: site, mountPath: /site, readOnly: true}
            - {name: tmp, mountPath: /tmp}
          env:
            - name: FOGLINE_REDIS_URL
              valueFrom:
                secretKeyRef: {name: fogline, key: redis-url}
          resources:
            requests: {cpu: "1", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fogline-worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: fogline-worker}
