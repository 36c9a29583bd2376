apiVersion: 1
providers:
  - name: Saltscope
    type: file
    folder: Salt
    options:
      path: /etc/grafana/dashboards
