# See docs/deploying.md. For a cluster that has no PostgreSQL of its own.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: fogline-postgres
spec:
  serviceName: fogline-postgres
  selector:
    matchLabels: {app: fogline-postgres}
  template:
    metadata:
      labels: {app: fogline-postgres}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: shm, emptyDir: {medium: Memory}}
      containers:
        - name: postgres
          image: postgres:18
          env:
            - {name: POSTGRES_USER, value: fogline}
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: fogline, key: postgres-password}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql}
            - {name: shm, mountPath: /dev/shm}
          readinessProbe:
            exec: {command: [pg_isready, --host, 127.0.0.1, --username, fogline]}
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
          requests: {storage: 50Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: fogline-postgres
spec:
  clusterIP: None
  selector: {app: fogline-postgres}
  ports:
    - {name: postgres, port: 5432}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fogline-postgres
spec:
  podSelector:
    matchLabels: {app: fogline-postgres}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: fogline-api}
      ports:
        - {port: 5432}
