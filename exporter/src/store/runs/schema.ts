/** The tables of finished runs. Their jids, nodes and contexts are rows of history's tables. Times are milliseconds. */
import { Closings } from '../../history/tables/closings.ts';

export const RUN_CLOSINGS = new Closings('run');

/** A run that takes longer is in an index, which bounds how long before a given time a run can have started. */
export const LONG_RUN_MILLIS = 3_600_000;

/** So much of a trace id is in the index. */
export const TRACE_START_BYTES = 4;
/** The trace id of the run `r` with the job `j`, as bytes. */
export const TRACE_BYTES = `iif(length(r.trace_id) = ${TRACE_START_BYTES}, j.packed_trace_id, r.trace_id)`;

export const RUN_TABLES = `
CREATE TABLE run_records (
  id INTEGER PRIMARY KEY, -- that of its row in history_jobs
  context INTEGER NOT NULL,
  trace_id BLOB NOT NULL, -- only its start, if its row in history_jobs has the same
  started INTEGER NOT NULL, -- by the master's clock
  lasted INTEGER NOT NULL,
  closed INTEGER NOT NULL, -- by the exporter's clock
  nodes INTEGER NOT NULL,
  failed_nodes INTEGER NOT NULL,
  reason BLOB, -- text, or with a template the id of a row in run_texts
  metadata TEXT, -- null if it is that of its context
  node INTEGER, -- with a template, its only node
  template INTEGER, -- see templates.ts
  summary BLOB NOT NULL, -- with a template, the values for the whole run
  tree BLOB -- with its findings, and without its nodes. Its dictionary is the summary
);
CREATE INDEX runs_by_context ON run_records (context, started);
CREATE INDEX runs_by_trace ON run_records (substr(trace_id, 1, ${TRACE_START_BYTES}));
CREATE INDEX long_runs ON run_records (lasted) WHERE lasted > ${LONG_RUN_MILLIS};
${RUN_CLOSINGS.schema}

-- Templates, and the text that fills them. No run that closed after "used_until" refers to a row.
CREATE TABLE run_texts (id INTEGER PRIMARY KEY, digest INTEGER NOT NULL, used_until INTEGER NOT NULL, text TEXT NOT NULL);
CREATE INDEX run_texts_by_digest ON run_texts (digest);
CREATE INDEX run_texts_by_use ON run_texts (used_until);

-- The jobs and orchestrations inside a run.
CREATE TABLE run_jobs (
  run INTEGER NOT NULL REFERENCES run_records ON DELETE CASCADE,
  jid TEXT NOT NULL,
  PRIMARY KEY (run, jid)
) WITHOUT ROWID;
CREATE INDEX run_jobs_by_jid ON run_jobs (jid);

-- Each node's runs. A node that only answered a probe is left out.
CREATE TABLE run_nodes (
  node INTEGER NOT NULL,
  started INTEGER NOT NULL, -- the run's
  run INTEGER NOT NULL,
  result TEXT, -- null for a success
  PRIMARY KEY (node, started, run)
) WITHOUT ROWID;

-- The nodes' records of a run with no template: see stored-run.ts. Compressing each alone would take five times as long.
CREATE TABLE run_node_groups (
  id INTEGER PRIMARY KEY,
  run INTEGER NOT NULL REFERENCES run_records ON DELETE CASCADE,
  nodes TEXT NOT NULL, -- a JSON list with the node of each record, or 0 for one that only answered a probe
  records BLOB NOT NULL
);
CREATE INDEX run_node_groups_by_run ON run_node_groups (run);

-- Each node's last run of each name, by lastRunKey.
CREATE TABLE last_runs (
  key TEXT PRIMARY KEY,
  ended INTEGER NOT NULL, -- the run's order: see RunView
  run INTEGER NOT NULL REFERENCES run_records ON DELETE CASCADE,
  node INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX last_runs_by_run ON last_runs (run);

-- When history deletes a job or a node that a run still has, only history's columns are emptied.
CREATE TRIGGER keep_job_of_run BEFORE DELETE ON history_jobs WHEN EXISTS (SELECT 1 FROM run_records WHERE id = old.id) BEGIN
  UPDATE history_jobs SET context = NULL WHERE id = old.id;
  SELECT RAISE(IGNORE);
END;
CREATE TRIGGER keep_node_of_run BEFORE DELETE ON history_nodes WHEN EXISTS (SELECT 1 FROM run_nodes WHERE node = old.id) BEGIN
  REPLACE INTO history_nodes (id, name) SELECT old.id, old.name WHERE old.used_until > 0;
  SELECT RAISE(IGNORE);
END;

-- A run keeps its trace id when its job moves to another run.
CREATE TRIGGER keep_trace_of_run AFTER UPDATE OF packed_trace_id ON history_jobs
WHEN old.packed_trace_id <> new.packed_trace_id BEGIN
  UPDATE run_records SET trace_id = old.packed_trace_id WHERE id = old.id AND length(trace_id) = ${TRACE_START_BYTES};
END;

CREATE VIEW runs AS SELECT
  j.jid AS run,
  lower(hex(${TRACE_BYTES})) AS trace_id,
  c.run ->> 'kind' AS kind, c.call AS name, c.master, c.user, c.run ->> 'status' AS status,
  iif(template IS NULL, reason, (SELECT text FROM run_texts WHERE id = reason)) AS reason,
  c.run ->> 'dry' AS dry,
  strftime('%Y-%m-%d %H:%M:%f', started / 1000.0, 'unixepoch') AS start_time,
  strftime('%Y-%m-%d %H:%M:%f', (started + lasted) / 1000.0, 'unixepoch') AS end_time,
  lasted / 1000.0 AS seconds,
  nodes, failed_nodes,
  coalesce(r.metadata, c.metadata) AS metadata
FROM run_records r JOIN history_jobs j ON j.id = r.id JOIN history_contexts c ON c.id = r.context;`;
