# Apply one of the folders beside this one. Each adds its image and its models.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs: {app.kubernetes.io/name: ct2serve}
    includeSelectors: true
resources:
  - deployment.yaml
  - service.yaml
  - volume.yaml
  - scaling.yaml
