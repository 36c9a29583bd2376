/** History's tables, and the views that are documented for `sqlite3`. Times in tables are microseconds since the epoch. */
import { DAY, HOUR } from './blocks.ts';
import { DRIFT_KINDS } from '../../contract/queries.ts';
import { JOB_TABLES } from '../jobs/schema.ts';
import { CHANGED_KEYS, PACKAGE_TABLES, PACKAGES, packagesView } from '../packages/schema.ts';
import type { Sql } from '../sql.ts';
import { PROBLEM_TABLES, problemsView } from '../problems/schema.ts';

/** A change that ran longer than this before its node returned is in an index, which bounds how long that can be. */
export const LONG_LEAD = HOUR;

/** The text of an id that `packId` has packed. */
const unpacked = (id: string): string => `iif(typeof(${id}) = 'blob', lower(hex(${id})), ${id})`;

/** What many state runs share. No state run that is later than `used_until` refers to a row. */
const CATALOG = `
-- See nodes.ts, and for "streaks" drift/saved-series.ts. "removed_at" is when its key was deleted, until it returns again.
-- Finished runs refer to these rows too.
CREATE TABLE IF NOT EXISTS history_nodes (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, master TEXT NOT NULL DEFAULT '', last_highstate INTEGER,
  used_until INTEGER NOT NULL DEFAULT 0, latest INTEGER NOT NULL DEFAULT 0, latest_stored_at INTEGER NOT NULL DEFAULT 0,
  epoch INTEGER NOT NULL DEFAULT 0, stepped_from INTEGER, stepped_to INTEGER, removed_at INTEGER, streaks TEXT);

-- See catalog.ts. "state" is empty in what stands in for a call that did not compile.
CREATE TABLE IF NOT EXISTS history_states (
  id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, identity INTEGER NOT NULL,
  sls TEXT, state TEXT NOT NULL, function TEXT NOT NULL, name TEXT NOT NULL, used_until INTEGER NOT NULL);
CREATE INDEX IF NOT EXISTS history_states_by_key ON history_states (key, name);
CREATE INDEX IF NOT EXISTS history_states_by_name ON history_states (name, function);
CREATE INDEX IF NOT EXISTS history_states_by_use ON history_states (used_until);

-- "states" is a JSON array of ids, in the order that they ran. "identities" has [position, identity] where that is not the id.
-- A list with a "base" is that list with other names: "states" then has [position, id] for each.
CREATE TABLE IF NOT EXISTS history_lists (
  id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, used_until INTEGER NOT NULL, states TEXT NOT NULL,
  identities TEXT NOT NULL, base INTEGER);
CREATE INDEX IF NOT EXISTS history_lists_by_use ON history_lists (used_until);

-- See floors.ts.
CREATE TABLE IF NOT EXISTS history_floors (
  id INTEGER PRIMARY KEY AUTOINCREMENT, list INTEGER NOT NULL UNIQUE REFERENCES history_lists ON DELETE CASCADE,
  codes BLOB NOT NULL);

-- See contexts.ts. "orchestrations", "metadata" and "run" are JSON.
CREATE TABLE IF NOT EXISTS history_contexts (
  id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, used_until INTEGER,
  user TEXT, orchestrations TEXT NOT NULL, metadata TEXT NOT NULL,
  master TEXT NOT NULL, call TEXT, saltenv TEXT, deployment INTEGER NOT NULL, run TEXT);
CREATE INDEX IF NOT EXISTS history_contexts_by_use ON history_contexts (used_until);`;

const STATE_RUNS = `
-- A jid of any function. "run" is null for a job that is a run of its own, and "context" for one with no state runs.
CREATE TABLE IF NOT EXISTS history_jobs (
  id INTEGER PRIMARY KEY, packed_jid BLOB NOT NULL UNIQUE, run TEXT, packed_trace_id BLOB, context INTEGER,
  final INTEGER NOT NULL DEFAULT 0,
  jid TEXT AS (${unpacked('packed_jid')}), trace_id TEXT AS (${unpacked('packed_trace_id')}));
CREATE INDEX IF NOT EXISTS history_jobs_by_run ON history_jobs (run) WHERE run IS NOT NULL;

-- Where a copy and its original came under two jids, "job" is the copy's, whose run is known.
CREATE TABLE IF NOT EXISTS history_state_runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, node INTEGER NOT NULL, job INTEGER NOT NULL,
  original_job INTEGER, copy INTEGER NOT NULL, partial INTEGER NOT NULL, fingerprint INTEGER,
  stored_at INTEGER NOT NULL, block INTEGER NOT NULL, start INTEGER NOT NULL, size INTEGER NOT NULL,
  epoch INTEGER NOT NULL DEFAULT 0);
CREATE INDEX IF NOT EXISTS history_state_runs_by_time ON history_state_runs (time);
-- By node alone, each state run of a job would change a page of its own.
CREATE INDEX IF NOT EXISTS history_state_runs_by_day ON history_state_runs (time / ${DAY}, node, time);
CREATE INDEX IF NOT EXISTS history_state_runs_by_job ON history_state_runs (job, node);
CREATE INDEX IF NOT EXISTS history_state_runs_by_original ON history_state_runs (original_job, node)
  WHERE original_job IS NOT NULL;
CREATE INDEX IF NOT EXISTS history_copies ON history_state_runs (node, fingerprint) WHERE copy;

-- The records of state runs that returned in one hour: see records.ts.
CREATE TABLE IF NOT EXISTS history_blocks (id INTEGER PRIMARY KEY, hour INTEGER NOT NULL, data BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS history_blocks_by_hour ON history_blocks (hour);

-- See days.ts.
CREATE TABLE IF NOT EXISTS history_days (day INTEGER PRIMARY KEY, last_state_run INTEGER NOT NULL, data BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS history_day_contexts (
  day INTEGER NOT NULL, context INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (day, context));

-- One row, once retention has removed something.
CREATE TABLE IF NOT EXISTS history_removed (id INTEGER PRIMARY KEY CHECK (id = 1), until INTEGER NOT NULL);`;

const RESULTS = `
-- The states that changed, failed, were blocked or would change. "details" is JSON, and for "changed" see changed-keys.ts.
-- "outcome" may be empty for a change.
-- "time" is when the node returned, and a state that changed something started "lead" before that.
CREATE TABLE IF NOT EXISTS history_results (
  time INTEGER NOT NULL, state_run INTEGER NOT NULL, position INTEGER NOT NULL, node INTEGER NOT NULL,
  state INTEGER NOT NULL, real_change INTEGER NOT NULL, dry INTEGER NOT NULL, outcome TEXT NOT NULL, duration INTEGER,
  changed TEXT NOT NULL, reason TEXT, details TEXT, lead INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (time, state_run, position)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS history_long_leads ON history_results (lead) WHERE lead > ${LONG_LEAD};

-- The unbroken series of results that reach to the present: see drift/saved-series.ts.
CREATE TABLE IF NOT EXISTS history_series (
  node INTEGER NOT NULL, state INTEGER NOT NULL, kind INTEGER NOT NULL,
  first INTEGER NOT NULL, second INTEGER, third INTEGER, state_run INTEGER NOT NULL, position INTEGER NOT NULL,
  list INTEGER NOT NULL, context INTEGER NOT NULL, in_highstate INTEGER,
  PRIMARY KEY (node, state, kind)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS history_series_by_state_run ON history_series (state_run);`;

/** The condition that lets `history_state_runs_by_day` find the state runs between two times. */
export const onDaysBetween = (run: string, from: string, to: string): string =>
  `${run}.time / ${DAY} IN (
    WITH RECURSIVE days (day) AS (
      SELECT (SELECT min(hour) FROM history_blocks WHERE hour >= CAST(${from} / ${DAY} AS INTEGER) * 24) / 24
      UNION ALL SELECT (SELECT min(hour) FROM history_blocks WHERE hour >= (day + 1) * 24) / 24 FROM days
      WHERE (day + 1) * ${DAY} <= ${to})
    SELECT day FROM days)`;

/** Whether the series `d` is the one that says how its state has drifted. */
export const SHOWN_SERIES = `NOT EXISTS (
  SELECT 1 FROM history_series o WHERE o.node = d.node AND o.state = d.state AND o.kind < d.kind)`;

/** The kind of the series `d`, by name. */
export const KIND_NAME = `CASE d.kind ${DRIFT_KINDS.map((kind, at) => `WHEN ${at} THEN '${kind}'`).join(' ')} END`;

/** Joins to the state run `sr` what `RUN_COLUMNS` needs. `CROSS JOIN` keeps SQLite to this order. */
export const RUN_JOINS = `CROSS JOIN history_jobs j ON j.id = sr.job CROSS JOIN history_contexts c ON c.id = j.context
  LEFT JOIN history_jobs original ON original.id = sr.original_job`;
export const RUN_COLUMNS = 'coalesce(j.run, j.jid) AS run, coalesce(original.jid, j.jid) AS jid, c.user';

/** The results `r`, with their state run, node `n` and state `s`. */
export const RESULT_TABLES = `history_results r CROSS JOIN history_state_runs sr ON sr.id = r.state_run ${RUN_JOINS}
  CROSS JOIN history_nodes n ON n.id = r.node CROSS JOIN history_states s ON s.id = r.state`;

/** Joins to the series `d` its latest state run `sr`, result `r` and state `s`. */
export const LATEST_RESULT = `CROSS JOIN history_state_runs sr ON sr.id = d.state_run
  CROSS JOIN history_results r ON (r.time, r.state_run, r.position) = (sr.time, sr.id, d.position)
  CROSS JOIN history_states s ON s.id = r.state`;

/** The series `d`, with their node `n`, state `s` and latest result `r`. */
export const SERIES_TABLES = `history_nodes n CROSS JOIN history_series d ON d.node = n.id ${LATEST_RESULT} ${RUN_JOINS}`;

/** Whether the state `s` stands in for a call that did not compile. */
export const IS_CALL = `(s.key GLOB 'call *')`;
export const STATE_OR_CALL_COLUMNS = `s.sls, iif(${IS_CALL}, NULL, s.state) AS state, s.function, iif(${IS_CALL}, NULL, s.name) AS name`;
/** Whether the state `s` stands in for a plain job that changed or listed packages. */
export const IS_JOB = `(s.key GLOB 'job *')`;
export const STATE_OR_JOB_COLUMNS = `s.sls, iif(${IS_JOB}, NULL, s.state) AS state, s.function,
  iif(${IS_JOB}, nullif(s.name, ''), s.name) AS name`;
export const RESULT_NAME = "iif(r.outcome = 'failed', 'failure', 'success')";

const utc = (micros: string): string => `strftime('%Y-%m-%d %H:%M:%f', ${micros} / 1000 / 1000.0, 'unixepoch')`;
const WHERE_AND_WHO = `n.name AS node, c.master, ${RUN_COLUMNS}, j.trace_id`;

const VIEWS = `
CREATE VIEW IF NOT EXISTS changes AS
  SELECT ${utc('(r.time - r.lead)')} AS time, ${WHERE_AND_WHO}, ${RESULT_NAME} AS result, ${STATE_OR_JOB_COLUMNS},
    ${CHANGED_KEYS} AS changed, ${PACKAGES} AS packages, r.duration / 1e6 AS seconds
  FROM ${RESULT_TABLES} WHERE r.real_change;

CREATE VIEW IF NOT EXISTS failures AS
  SELECT ${utc('r.time')} AS time, ${WHERE_AND_WHO}, r.dry, ${STATE_OR_CALL_COLUMNS},
    json_extract(r.details, '$.cause') AS cause, r.reason, r.duration / 1e6 AS seconds
  FROM ${RESULT_TABLES} WHERE r.outcome = 'failed' AND NOT ${IS_JOB};

CREATE VIEW IF NOT EXISTS drift AS
  SELECT ${utc('r.time')} AS time, ${WHERE_AND_WHO}, ${STATE_OR_CALL_COLUMNS},
    ${KIND_NAME} AS kind, ${utc('d.first')} AS since, r.reason
  FROM ${SERIES_TABLES} WHERE n.removed_at IS NULL AND ${SHOWN_SERIES};`;

/** Creates what is missing of history's tables and views. */
export function createHistorySchema(sql: Sql): void {
  sql.exec(
    [
      CATALOG,
      STATE_RUNS,
      RESULTS,
      JOB_TABLES,
      PACKAGE_TABLES,
      packagesView(utc),
      PROBLEM_TABLES,
      problemsView(utc),
      VIEWS,
    ].join('\n'),
  );
}

/** Makes the tables of format 2 those of format 3, but for those that `createHistorySchema` adds. */
export function upgradeHistorySchema(sql: Sql): void {
  sql.exec('ALTER TABLE history_nodes ADD COLUMN streaks TEXT; DROP INDEX history_state_runs_by_node;');
}
