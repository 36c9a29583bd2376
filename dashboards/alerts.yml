# Prometheus alert rules for Saltscope. docs/alerts.md says when each fires and clears.
# Trace links point at a Jaeger on this machine: replace http://localhost:16686/trace/ with your own.
groups:
  - name: salt
    rules:
      - alert: SaltRunFailed
        expr: salt_run_failure_age_seconds < 3600
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.orchestration }} {{ if eq $labels.result "incomplete" }}never ended{{ else }}failed{{ end }}
            {{- with $labels.step }} at "{{ . }}"{{ end }}
          description: Run {{ $labels.run }} on {{ $labels.master }} ended as {{ $labels.result }} ({{ $labels.cause }}).
          trace_url: &trace '{{ with $labels.trace_id }}http://localhost:16686/trace/{{ . }}{{ end }}'
          runbook: >-
            "saltscope explain {{ $labels.run }}" gives the first failure, its nodes, and whether a rollback ran.
            Mend that and run the orchestration again.

      - alert: SaltStepFailed
        expr: salt_step_failure_age_seconds < 3600
        labels:
          severity: warning
        annotations:
          summary: Step "{{ $labels.step }}" of {{ $labels.orchestration }} failed
          description: >-
            It failed ({{ $labels.cause }}) in run {{ $labels.run }} on {{ $labels.master }}
            {{- if eq $value 0.0 }}, which is still going{{ end }}.
          trace_url: *trace
          runbook: >-
            "saltscope explain {{ $labels.run }}" names the nodes and states that failed. If the run is still going,
            decide whether its remaining steps should.

      # While the exporter is cut off, it cannot see a step end. SaltscopeCutOff speaks for that time.
      - alert: SaltStepSlow
        expr: |
          salt_step_elapsed_seconds > 2 * salt_step_usual_seconds + 30
          unless on (instance, master) max by (instance, master) (saltscope_source_connected) == 0
        labels:
          severity: warning
        annotations:
          summary: Step "{{ $labels.step }}" of {{ $labels.orchestration }} is slow
          description: >-
            It has run for {{ $value | humanizeDuration }} in run {{ $labels.run }} on {{ $labels.master }}
            {{- with printf "salt_step_usual_seconds{run=%q,orchestration=%q,step=%q}" $labels.run $labels.orchestration $labels.step | query -}}
            , and usually takes {{ . | first | value | humanizeDuration }}{{ end }}.
          trace_url: *trace
          runbook: &slow >-
            "saltscope watch" shows which nodes still run, and their last state. "salt NODE saltutil.running" shows the
            job there, and "salt NODE saltutil.term_job JID" ends it.

      - alert: SaltNewStepSlow
        expr: |
          salt_step_elapsed_seconds > 900 unless salt_step_usual_seconds
          unless on (instance, master) max by (instance, master) (saltscope_source_connected) == 0
        # Between two of its nested steps, a step stands in for them for a moment.
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: Step "{{ $labels.step }}" of {{ $labels.orchestration }} is slow
          description: >-
            It has run for {{ $value | humanizeDuration }} in run {{ $labels.run }} on {{ $labels.master }}, and has
            never succeeded before.
          trace_url: *trace
          runbook: *slow

      - alert: SaltRunStuck
        expr: |
          salt_run_idle_seconds > 1800
          unless ignoring (step) salt_run_elapsed_seconds < 2 * salt_run_usual_seconds
          unless on (instance, master) max by (instance, master) (saltscope_source_connected) == 0
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.orchestration }} is stuck{{ with $labels.step }} at "{{ . }}"{{ end }}'
          description: >-
            No step, node or state of run {{ $labels.run }} on {{ $labels.master }} has moved for
            {{ $value | humanizeDuration }}.
          trace_url: *trace
          runbook: >-
            Look for its salt-run or salt-api process on the master. If that is gone, the run was killed and its later
            steps never ran. If not, "saltscope watch" shows what it waits for.

      - alert: SaltNodesDidNotAnswer
        expr: salt_unanswered_nodes > 0
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $value }} node{{ if ne $value 1.0 }}s{{ end }} did not answer
            {{ with $labels.step }}step "{{ . }}" of {{ $labels.orchestration }}{{ else }}{{ $labels.function }}{{ end }}
          description: >-
            Salt gave up waiting in run {{ $labels.run }} on {{ $labels.master }}
            {{- range $index, $node := printf "topk(10, salt_node_unanswered{run=%q,step=%q})" $labels.run $labels.step | query | sortByLabel "node" -}}
            {{ if $index }},{{ else }} for{{ end }} {{ $node.Labels.node }}{{ end }}.
          trace_url: *trace
          runbook: >-
            Try "salt NODE test.ping", then look at salt-minion on the node. It may or may not have run the job.
            Delete the key of a node that is gone for good.

      # The run is left out of the labels, or each further failure would be a new alert.
      - alert: SaltHighstateFailing
        expr: max without (run, trace_id, state) (salt_node_highstate_failures) >= 3
        labels:
          severity: warning
        annotations:
          summary: The highstate of {{ $labels.node }} keeps failing
          description: >-
            It has failed {{ $value }} times in a row
            {{- with printf "salt_node_highstate_failures{master=%q,node=%q}" $labels.master $labels.node | query -}}
            , last in run {{ . | first | label "run" }}{{ with . | first | label "state" }} at "{{ . }}"{{ end }}{{ end }}.
          trace_url: >-
            {{ with printf "salt_node_highstate_failures{master=%q,node=%q,trace_id!=''}" $labels.master $labels.node | query -}}
            http://localhost:16686/trace/{{ . | first | label "trace_id" }}{{ end }}
          runbook: >-
            The trace has each failed state with its reason. Mend the first, and run "salt NODE state.apply".

  - name: saltscope
    rules:
      - alert: SaltscopeCutOff
        expr: saltscope_source_connected == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: Saltscope is cut off from {{ $labels.master }}
          description: '{{ $labels.instance }} cannot read {{ $labels.source }}, so runs there raise no alerts.'
          runbook: Check that salt-master runs. The exporter's log and "saltscope doctor" give the cause and its fix.

      # Any target that has been a Saltscope within a day, whatever its job is called.
      - alert: SaltscopeDown
        expr: up == 0 and on (job, instance) last_over_time(saltscope_build_info[1d])
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: Saltscope on {{ $labels.instance }} is down
          description: Prometheus cannot scrape it, so its masters' runs raise no alerts.
          runbook: Prometheus's Targets page has the error. If the exporter has stopped, the end of its log says why.

      # While the source is disconnected, SaltscopeCutOff covers it.
      - alert: SaltscopeBackfillFailing
        expr: saltscope_backfill_pending == 1 and saltscope_source_connected == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Saltscope cannot backfill {{ $labels.master }}
          description: Jobs that ran while {{ $labels.instance }} was not reading {{ $labels.source }} are missing.
          runbook: Search the exporter's log for "backfill failed". Fix the cause before Salt's job cache expires.

      - alert: SaltscopeTracesNotDelivered
        expr: saltscope_spans_waiting_seconds > 300
        labels:
          severity: warning
        annotations:
          summary: Saltscope on {{ $labels.instance }} cannot deliver traces
          description: The oldest span has waited for {{ $value | humanizeDuration }}. Spans are kept until the disk limit.
          runbook: Check the collector and OTEL_EXPORTER_OTLP_ENDPOINT. "saltscope doctor" tests the endpoint.

      - alert: SaltscopeSpansDropped
        expr: increase(saltscope_spans_dropped_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: Saltscope on {{ $labels.instance }} has dropped spans
          description: About {{ $value | printf "%.0f" }} were lost in 15 minutes ({{ $labels.reason }}).
          runbook: >-
            For "disk", fix the collector or raise --max-disk. Otherwise the exporter's log has the cause;
            if that is about size, lower --trace-budget.

      - alert: SaltscopeInternalErrors
        expr: increase(saltscope_internal_errors_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: Saltscope on {{ $labels.instance }} failed to process a job
          description: A trace, a run's history or a metric is incomplete (stage {{ $labels.stage }}).
          runbook: This is a bug. Search the exporter's log for "internal error", and report the stack trace.

      - alert: SaltscopeStoreFailing
        expr: saltscope_store_writable == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: Saltscope on {{ $labels.instance }} cannot write its data folder
          description: A restart now would lose open runs and unsent spans.
          runbook: Check the free space and the permissions of --data-dir. The exporter's log has the error.
