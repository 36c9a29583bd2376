/** The tables of finished jobs, and their documented views. Times are milliseconds since the epoch. */
import { Closings } from '../tables/closings.ts';

export const JOB_CLOSINGS = new Closings('job');

/** A job that takes longer is in an index, which bounds how long before a given time a job can have started. */
export const LONG_JOB_MILLIS = 3_600_000;

const TABLES = `
-- "call", "result", "nodes" and "groups" are rows of job_texts: see stored.ts.
CREATE TABLE IF NOT EXISTS job_records (
  id INTEGER PRIMARY KEY, -- that of its row in history_jobs
  started INTEGER NOT NULL, -- by the master's clock
  lasted INTEGER NOT NULL,
  closed INTEGER NOT NULL, -- by the exporter's clock
  call INTEGER NOT NULL,
  result INTEGER NOT NULL,
  nodes INTEGER NOT NULL, -- for one node, minus its id in job_node_names
  groups INTEGER NOT NULL,
  run TEXT, -- null for a job with nothing above it
  times TEXT);
CREATE INDEX IF NOT EXISTS jobs_by_call ON job_records (call, started);
CREATE INDEX IF NOT EXISTS jobs_by_nodes ON job_records (nodes, started);
CREATE INDEX IF NOT EXISTS jobs_by_run ON job_records (run) WHERE run IS NOT NULL;
CREATE INDEX IF NOT EXISTS long_jobs ON job_records (lasted) WHERE lasted > ${LONG_JOB_MILLIS};
${JOB_CLOSINGS.schema}

-- JSON that jobs share. No job that closed after "used_until" refers to a row of this table or the next.
CREATE TABLE IF NOT EXISTS job_texts (
  id INTEGER PRIMARY KEY, kind TEXT NOT NULL, digest INTEGER NOT NULL, used_until INTEGER NOT NULL, text TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS job_texts_by_digest ON job_texts (kind, digest);
CREATE INDEX IF NOT EXISTS job_texts_by_use ON job_texts (used_until);
CREATE TABLE IF NOT EXISTS job_node_names (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, used_until INTEGER NOT NULL);

-- The jids of a batch's ping and later slices.
CREATE TABLE IF NOT EXISTS job_parts (
  jid TEXT PRIMARY KEY, job INTEGER NOT NULL REFERENCES job_records ON DELETE CASCADE) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS job_parts_by_job ON job_parts (job);

CREATE TRIGGER IF NOT EXISTS keep_finished_job BEFORE DELETE ON history_jobs
WHEN EXISTS (SELECT 1 FROM job_records WHERE id = old.id) BEGIN
  UPDATE history_jobs SET context = NULL WHERE id = old.id;
  SELECT RAISE(IGNORE);
END;`;

const JOB = `strftime('%Y-%m-%d %H:%M:%f', r.started / 1000.0, 'unixepoch') AS time, j.jid, coalesce(r.run, j.jid) AS run,
  ${['function', 'subject', 'user', 'origin', 'master', 'acts', 'dry'].map((name) => `c.text ->> '${name}' AS ${name}`).join()}`;
const JOBS = 'job_records r JOIN history_jobs j ON j.id = r.id JOIN job_texts c ON c.id = r.call';
const isIn = (range: string): string =>
  `n.id BETWEEN coalesce(${range}.value ->> 0, ${range}.value) AND coalesce(${range}.value ->> 1, ${range}.value)`;

const VIEWS = `
CREATE VIEW IF NOT EXISTS jobs AS
  SELECT ${JOB}, t.text ->> 'target' AS target, c.text ->> 'status' AS status, t.text ->> '$.verdict.reason' AS reason,
    t.text ->> 'counts' AS node_counts, r.lasted / 1000.0 AS seconds
  FROM ${JOBS} JOIN job_texts t ON t.id = r.result;

CREATE VIEW IF NOT EXISTS job_nodes AS
  SELECT ${JOB}, n.name AS node, g.value ->> 'status' AS status, g.value ->> '$.verdict.reason' AS reason
  FROM ${JOBS} JOIN job_texts gs ON gs.id = r.groups JOIN json_each(gs.text) g
    JOIN json_each(coalesce(g.value -> 'nodes', (SELECT text FROM job_texts WHERE id = r.nodes), json_array(-r.nodes))) s
    CROSS JOIN job_node_names n ON ${isIn('s')}
  WHERE g.key > 0 OR NOT EXISTS (SELECT 1 FROM json_each(gs.text) o, json_each(o.value, '$.nodes') os WHERE ${isIn('os')});`;

export const JOB_TABLES = TABLES + VIEWS;
