apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../gpu]
images:  # put your registry in front of each newName
  - {name: ct2serve-server, newName: ct2serve, newTag: cuda11}
  - {name: ct2serve-convert, newName: ct2serve, newTag: convert}
configMapGenerator:
  - {name: ct2serve, files: [models.yaml]}
