apiVersion: apps/v1
kind: Deployment
metadata:
  name: ct2serve
spec:
  # No `replicas`: the autoscaler sets it.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8000"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # they would fill the environment with CT2SERVE_ variables
      terminationGracePeriodSeconds: 45  # above shutdown_delay plus shutdown_grace
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # The first pod converts. The others wait for the lock, and then find nothing to do.
        - name: convert
          image: ct2serve-convert
          command: [tini, -s, --, flock, --no-fork, models/.lock, ct2serve]
          args: [convert, --config, models.yaml]
          env:
            - {name: HF_HOME, value: /tmp/huggingface}
          resources:
            requests: {cpu: 500m, memory: 2Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /data/models.yaml, subPath: models.yaml}
            - {name: data, mountPath: /data/models, subPath: models}
            - {name: data, mountPath: /data/checkpoints, subPath: checkpoints, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: server
          image: ct2serve-server
          ports:
            - {name: http, containerPort: 8000}
          resources:  # docs/how-to/deploy.md says how these follow from the measurements
            requests: {cpu: 500m, memory: 2Gi}
            limits: {cpu: "4", memory: 4Gi}  # `cpu_threads: auto` follows the CPU limit
          startupProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /data/models.yaml, subPath: models.yaml}
            - {name: data, mountPath: /data/models, subPath: models, readOnly: true}
            - {name: data, mountPath: /data/memories, subPath: memories, readOnly: true}
            - {name: data, mountPath: /data/state, subPath: state}
            - {name: tmp, mountPath: /tmp}  # for language detection and large memories
      volumes:
        - name: config
          configMap: {name: ct2serve}
        - name: data
          persistentVolumeClaim: {claimName: ct2serve}
        - name: tmp
          emptyDir: {}
