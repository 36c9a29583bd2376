route:
  receiver: default
  # One notification per alert name and run, however many steps or nodes are affected.
  group_by: [alertname, master, run]
  group_wait: 5s
  group_interval: 10s

receivers:
  # Until you configure a receiver, alerts appear only in Alertmanager's UI.
  - name: default
    # webhook_configs:
    #   - url: http://example.com/alerts
