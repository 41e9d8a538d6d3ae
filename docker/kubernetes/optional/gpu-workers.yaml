# See docs/deploying.md. Workers take equal shares, so scale fogline-worker to 0.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fogline-gpu-worker
spec:
  replicas: 1
  strategy:  # A new pod may need the old one's GPU.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: {app: fogline-gpu-worker}
  template:
    metadata:
      labels: {app: fogline-gpu-worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # They would set FOGLINE_* variables.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: site  # The API's settings, so the same model and password files.
          secret: {secretName: fogline-site, optional: true}
      containers:
        - name: worker
          image: fogline:0.2.0-gpu
          args: [worker]
          workingDir: /site
          volumeMounts:
            - {name: site, mountPath: /site, readOnly: true}
            - {name: tmp, mountPath: /tmp}
          env:
            - {name: FOGLINE_DEVICE, value: cuda}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: "compute,utility,video"}
            - name: FOGLINE_REDIS_URL
              valueFrom:
                secretKeyRef: {name: fogline, key: redis-url}
          resources:
            requests: {cpu: "4", memory: 6Gi}
            limits: {nvidia.com/gpu: 1}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
