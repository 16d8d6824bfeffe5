apiVersion: 1
providers:
  - name: drover
    options: {path: /etc/grafana/dashboards}
