# The base, with one GPU for each pod.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: ct2serve
      spec:
        template:
          spec:
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: server
                resources:
                  requests: {cpu: "2", memory: 3Gi, nvidia.com/gpu: 1}
                  limits: {memory: 6Gi, nvidia.com/gpu: 1}
                volumeMounts:  # a new pod finds the kernels that the driver compiled for the first
                  - {name: data, mountPath: /data/cuda-cache, subPath: cuda-cache}
