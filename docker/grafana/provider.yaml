apiVersion: 1
providers:
  - name: ct2serve
    type: file
    options:
      path: /etc/grafana/dashboards
