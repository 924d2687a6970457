apiVersion: v1
kind: Service
metadata:
  name: ct2serve
spec:
  ports:
    - {name: http, port: 8000, targetPort: http}
