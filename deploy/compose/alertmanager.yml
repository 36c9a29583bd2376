route:
  receiver: default
  # One message for each kind of trouble in a run, however many steps or nodes it has.
  group_by: [alertname, master, run]
  group_wait: 5s
  group_interval: 10s

receivers:
  # As it stands, alerts show only on Alertmanager's own page.
  - name: default
    # webhook_configs:
    #   - url: http://example.com/alerts
