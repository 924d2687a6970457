apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: ct2serve
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: ct2serve}
  minReplicas: 1
  maxReplicas: 4
  metrics:
    - type: Pods
      pods:
        metric: {name: ct2serve_queue_sentences}  # from ../prometheus-adapter.yaml
        target: {type: AverageValue, averageValue: "100"}
  behavior:
    scaleUp:  # one document fills a queue for a moment, and a new pod would come too late for it
      stabilizationWindowSeconds: 60
      policies:
        - {type: Pods, value: 1, periodSeconds: 60}
    scaleDown:  # a queue is empty as soon as the pods keep up, so let them go one by one
      stabilizationWindowSeconds: 600
      policies:
        - {type: Pods, value: 1, periodSeconds: 600}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ct2serve
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: ct2serve}
