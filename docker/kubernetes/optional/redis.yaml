# See docs/deploying.md. For a cluster that has no Redis of its own.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: fogline-redis
spec:
  serviceName: fogline-redis
  selector:
    matchLabels: {app: fogline-redis}
  template:
    metadata:
      labels: {app: fogline-redis}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: valkey/valkey:9
          # The password goes in on standard input, to stay out of the process list.
          command:
            - sh
            - -c
            - |
              exec valkey-server - <<END
              requirepass $REDIS_PASSWORD
              dir /data
              appendonly yes
              appendfsync always
              maxmemory-policy noeviction
              save ""
              END
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: fogline, key: redis-password}
          volumeMounts:
            - {name: data, mountPath: /data}
          readinessProbe:
            tcpSocket: {port: 6379}
          resources:
            requests: {cpu: 250m, memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: fogline-redis
spec:
  clusterIP: None
  selector: {app: fogline-redis}
  ports:
    - {name: redis, port: 6379}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fogline-redis
spec:
  podSelector:
    matchLabels: {app: fogline-redis}
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - {key: app, operator: In, values: [fogline-api, fogline-worker, fogline-gpu-worker]}
      ports:
        - {port: 6379}
