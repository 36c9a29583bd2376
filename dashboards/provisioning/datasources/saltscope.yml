apiVersion: 1
datasources:
  - name: Prometheus
    uid: prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
    jsonData:
      timeInterval: 5s
      exemplarTraceIdDestinations:
        - { name: trace_id, datasourceUid: jaeger, urlDisplayLabel: Open in Jaeger }
        - { name: trace_id, datasourceUid: tempo, urlDisplayLabel: Open in Tempo }

  - name: Saltscope
    uid: saltscope
    type: saltscope-live-datasource
    access: proxy
    url: http://saltscope:9736

  - name: Jaeger
    uid: jaeger
    type: jaeger
    access: proxy
    url: http://jaeger:16686

  # It answers only with `docker compose --profile tempo`.
  - name: Tempo
    uid: tempo
    type: tempo
    access: proxy
    url: http://tempo:3200
