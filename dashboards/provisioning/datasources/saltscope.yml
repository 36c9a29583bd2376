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
    jsonData: &to-logs
      tracesToLogsV2:
        datasourceUid: victorialogs
        customQuery: true
        query: 'trace_id:="$${__trace.traceId}"'
        # A record has the time at which its span starts or ends, which is the very edge of the range that Grafana asks for.
        spanStartTimeShift: -1s
        spanEndTimeShift: 1s

  # It answers only with `docker compose --profile tempo`.
  - name: Tempo
    uid: tempo
    type: tempo
    access: proxy
    url: http://tempo:3200
    jsonData: *to-logs

  - name: VictoriaLogs
    uid: victorialogs
    type: victoriametrics-logs-datasource
    access: proxy
    url: http://victorialogs:9428
    jsonData:
      derivedFields:
        - name: Trace
          matcherType: label
          matcherRegex: trace_id
          datasourceUid: jaeger
          url: '$${__value.raw}'
          urlDisplayLabel: Open in Jaeger
      logLevelRules:
        - { field: severity_text, operator: equals, value: ERROR, level: error, enabled: true }
        - { field: severity_text, operator: equals, value: WARN, level: warning, enabled: true }
        - { field: severity_text, operator: equals, value: INFO, level: info, enabled: true }
