# Short intervals, so that the sample deployment appears quickly. The rules work with intervals of up to a minute.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ['alertmanager:9093']

scrape_configs:
  - job_name: saltscope
    # Service discovery often adds a `node` label, which would rename the exporter's to `exported_node`.
    honor_labels: true
    static_configs:
      - targets: ['saltscope:9736']
