# The intervals are short so that the sample deployment shows at once. The rules work with any up to a minute.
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
    # Service discovery often gives a target a `node` label, which would push the exporter's own aside.
    honor_labels: true
    static_configs:
      - targets: ['saltscope:9736']
