/** Every metric's name, type and help, in the order of the page. */

const counter = (help: string) => ({ type: 'counter', help }) as const;
const gauge = (help: string) => ({ type: 'gauge', help }) as const;
const histogram = (help: string) => ({ type: 'histogram', help }) as const;

/** The metrics by name. */
export const CATALOG = {
  salt_runs_total: counter('Orchestrations that ended, by result.'),
  salt_dry_runs_total: counter('Orchestrations that ended and were dry runs.'),
  salt_run_duration_seconds: histogram('How long orchestrations took.'),
  salt_steps_total: counter('Steps of orchestrations that ended, by result.'),
  salt_step_duration_seconds: histogram('How long the steps that ran took.'),
  salt_step_last_duration_seconds: gauge('How long a step took the last time that it ran.'),
  salt_run_last_info: gauge('The last run of an orchestration, with its result.'),
  salt_run_last_timestamp_seconds: gauge('When the last run of an orchestration ended.'),
  salt_run_last_duration_seconds: gauge('How long the last run of an orchestration took.'),
  salt_run_last_success_timestamp_seconds: gauge('When an orchestration last succeeded.'),

  salt_runs_running: gauge('Top-level orchestrations that run now.'),
  salt_run_elapsed_seconds: gauge('How long a running orchestration has run.'),
  salt_run_usual_seconds: gauge('How long a running orchestration usually takes.'),
  salt_run_idle_seconds: gauge('How long a running orchestration has gone without any step, node or state moving.'),
  salt_step_elapsed_seconds: gauge('How long a running step has run.'),
  salt_step_usual_seconds: gauge('How long a running step usually takes.'),

  salt_run_failure_age_seconds: gauge('Time since a run failed that no later run has made good.'),
  salt_step_failure_age_seconds: gauge('Time since the end of the run in which a step failed; 0 while it goes on.'),
  salt_unanswered_nodes: gauge('Nodes that did not answer a job in the last hour, and have not been back since.'),
  salt_highstate_failing_nodes: gauge('Nodes whose last highstate failed.'),

  salt_job_starts_total: counter('Jobs that were published, or began on the master.'),
  salt_job_results_total: counter('Jobs that ended, by result.'),
  salt_expected_returns_total: counter('Nodes that jobs were published to.'),
  salt_node_results_total: counter("Nodes' returns by result, and those that never came."),
  salt_scheduled_returns_total: counter("Returns of the jobs in minions' schedules."),
  salt_state_results_total: counter('States that nodes ran, by outcome.'),
  salt_nodes_accepted: gauge('Minions whose keys are accepted.'),

  salt_node_accepted: gauge("1 if a node's key is accepted."),
  salt_node_last_seen_timestamp_seconds: gauge('When a node last gave any sign of life.'),
  salt_node_heartbeat_timestamp_seconds: gauge('When a beacon of a node last fired.'),
  salt_node_returns_total: counter("A node's returns, by result."),
  salt_node_unanswered: gauge('1 for each of the nodes that salt_unanswered_nodes counts.'),
  salt_node_highstate_failures: gauge("How many of a node's highstates have failed in a row."),
  salt_node_state_run_success: gauge("1 if a node's last state run succeeded, else 0."),
  salt_node_state_run_timestamp_seconds: gauge("When a node's last state run ended."),
  salt_node_state_run_duration_seconds: gauge("How long a node's last state run took."),
  salt_node_state_run_states: gauge("States in a node's last state run."),
  salt_node_state_run_states_changed: gauge("States that made changes in a node's last state run."),
  salt_node_state_run_states_failed: gauge("States that failed in a node's last state run."),

  salt_node_info: gauge("A node's current or last run, with its step and status."),
  salt_node_states_done: gauge('States that a node has finished in its step.'),
  salt_node_states_planned: gauge('States that a node has in its step.'),
  salt_node_steps_done: gauge('Steps that a node has finished in its run.'),
  salt_node_steps_planned: gauge('Steps that are known to reach a node in its run.'),
  salt_node_start_timestamp_seconds: gauge("When a node's part in its run began."),
  salt_node_end_timestamp_seconds: gauge("When a node's part in its run ended."),

  saltscope_build_info: gauge("The exporter's version."),
  saltscope_source_connected: gauge('1 while a source is being read, else 0.'),
  saltscope_source_disconnects_total: counter('Times that the connection to a source was lost.'),
  saltscope_events_total: counter('Events read.'),
  saltscope_events_skipped_total: counter('Events that could not be used, by reason.'),
  saltscope_events_missed_total: counter('Events that a source knows it did not get.'),
  saltscope_backfill_pending: gauge('1 while a source has a gap that no backfill has filled yet, else 0.'),
  saltscope_backfill_failures_total: counter('Backfill attempts that failed.'),
  saltscope_internal_errors_total: counter('Exceptions while a job was processed, by stage. Each is a bug.'),
  saltscope_links_total: counter('Jobs and nested orchestrations that were given a parent, by how sure that is.'),
  saltscope_open_jobs: gauge('Jobs that are held until their runs end.'),
  saltscope_refused_total: counter('Jobs, nodes and custom events that were refused at a limit.'),
  saltscope_labels_folded_total: counter('Times that a label value was replaced, or a series left out, at a cap.'),
  saltscope_spans_waiting: gauge('Spans that have yet to be delivered.'),
  saltscope_spans_waiting_seconds: gauge('How long the oldest undelivered span has waited.'),
  saltscope_spans_sent_total: counter('Spans that the collector accepted.'),
  saltscope_spans_dropped_total: counter('Spans that were dropped, by reason.'),
  saltscope_export_failures_total: counter('Requests to the collector that failed.'),
  saltscope_store_bytes: gauge('The size of the data folder.'),
  saltscope_store_writable: gauge('1 while the data folder can be written, else 0.'),
  saltscope_store_failures_total: counter('Operations on the data folder that failed.'),
  saltscope_history_dropped_total: counter('Finished runs that were dropped from history to make room.'),
  saltscope_pki_readable: gauge('1 while the accepted keys in the PKI folder can be listed, else 0.'),

  process_cpu_seconds_total: counter('CPU time that the exporter has used.'),
  process_resident_memory_bytes: gauge("The exporter's resident memory."),
  process_start_time_seconds: gauge('When the exporter started.'),
};

/** The name of a metric. */
export type MetricName = keyof typeof CATALOG;

/** A series' labels. */
export type Labels = Readonly<Record<string, string>>;
