# Replicas share models/, checkpoints/, memories/ and state/.
# On a single node, ReadWriteOnce does as well.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ct2serve
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 20Gi}
