# promtool test rules test/alerts/*.test.yml
rule_files: [../../dashboards/alerts.yml]
evaluation_interval: 1m

tests:
  # The exporter is down in minutes 3 and 4, and not yet connected in minute 5. In minute 7 all is well.
  - name: every alert about a run or a failure keeps firing through a restart, and still resolves at once afterwards
    interval: 1m
    input_series:
      - { series: 'up{job="s",instance="i"}', values: 1 1 1 0 0 1 1 1 }
      - { series: 'saltscope_source_connected{job="s",instance="i",master="m"}', values: 1 1 1 stale _ 0 1 1 }
      - {
          series: 'salt_run_failure_age_seconds{job="s",instance="i",master="m",run="1"}',
          values: 60x2 stale _ 60x1 stale,
        }
      - {
          series: 'salt_step_failure_age_seconds{job="s",instance="i",master="m",run="1"}',
          values: 60x2 stale _ 60x1 stale,
        }
      - {
          series: 'salt_step_elapsed_seconds{job="s",instance="i",master="m",run="2",step="old"}',
          values: 5000x2 stale _ 5000x1 stale,
        }
      - {
          series: 'salt_step_usual_seconds{job="s",instance="i",master="m",run="2",step="old"}',
          values: 10x2 stale _ 10x1 stale,
        }
      - {
          series: 'salt_step_elapsed_seconds{job="s",instance="i",master="m",run="2",step="new"}',
          values: 5000x2 stale _ 5000x1 stale,
        }
      - {
          series: 'salt_run_stalled_seconds{job="s",instance="i",master="m",run="2"}',
          values: 5000x2 stale _ 5000x1 stale,
        }
      - {
          series: 'salt_run_idle_seconds{job="s",instance="i",master="m",run="2"}',
          values: 5000x2 stale _ 5000x1 stale,
        }
      - { series: 'salt_unanswered_nodes{job="s",instance="i",master="m",run="1"}', values: 1x2 stale _ 1x1 stale }
      - {
          series: 'salt_node_highstate_failures{job="s",instance="i",master="m",node="n3",run="3"}',
          values: 3x2 stale _ 3x1 stale,
        }
    promql_expr_test:
      - { eval_time: 2m, expr: &firing 'count(ALERTS{alertstate="firing"})', exp_samples: &all [{ value: 8 }] }
      - { eval_time: 3m, expr: *firing, exp_samples: *all }
      - { eval_time: 4m, expr: *firing, exp_samples: *all }
      - { eval_time: 5m, expr: *firing, exp_samples: *all }
      - { eval_time: 6m, expr: *firing, exp_samples: *all }
      - { eval_time: 7m, expr: *firing }

  - name: downtime does not bring back an alert that had resolved, or hold one for more than 15 minutes
    interval: 1m
    input_series:
      - { series: 'up{job="s",instance="i"}', values: 1 1 1 0x20 }
      - { series: 'salt_run_failure_age_seconds{job="s",instance="i",run="rerun"}', values: 0 stale }
      - { series: 'salt_run_failure_age_seconds{job="s",instance="i",run="standing"}', values: 0 60 120 stale }
    promql_expr_test:
      - { eval_time: 16m, expr: 'count by (run) (ALERTS)', exp_samples: [{ labels: '{run="standing"}', value: 1 }] }
      - { eval_time: 4m, expr: *firing, exp_samples: [{ value: 1 }] }
      - { eval_time: 18m, expr: *firing }
