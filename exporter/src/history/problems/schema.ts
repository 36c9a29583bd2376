/** The tables of problems, and their view. Times are microseconds since the epoch. */

/** When an episode that is still open ends. */
export const OPEN = Number.MAX_SAFE_INTEGER;

/** Where an episode, or a problem, began. `run` is a guess while the job's run is open. */
export type Beginning = [jid: string, run: string, user: string | null, master: string, imported: boolean];

export const PROBLEM_TABLES = `
-- "key" says what fails: see trees/problem-ids.ts. status.ts keeps "since" to "open_nodes", and evidence.ts the rest.
CREATE TABLE IF NOT EXISTS history_problems (
  id INTEGER PRIMARY KEY AUTOINCREMENT, public_id TEXT NOT NULL, key TEXT NOT NULL, kind TEXT NOT NULL, sls TEXT, state TEXT,
  function TEXT NOT NULL, subject TEXT, cause TEXT NOT NULL, reason TEXT NOT NULL,
  failures INTEGER NOT NULL DEFAULT 0, first_seen INTEGER NOT NULL, last_seen INTEGER NOT NULL,
  since INTEGER, origin TEXT, resolved_at INTEGER, open_nodes INTEGER NOT NULL DEFAULT 0,
  evidence TEXT, settled_until INTEGER);
CREATE INDEX IF NOT EXISTS history_problems_by_key ON history_problems (key);
CREATE INDEX IF NOT EXISTS history_problems_by_public_id ON history_problems (public_id);
CREATE INDEX IF NOT EXISTS history_open_problems ON history_problems (id) WHERE resolved_at IS NULL;
CREATE INDEX IF NOT EXISTS history_problems_by_settling ON history_problems (settled_until);

-- The problems that share an episode, as a JSON list.
CREATE TABLE IF NOT EXISTS history_problem_sets (id INTEGER PRIMARY KEY AUTOINCREMENT, members TEXT NOT NULL UNIQUE);
CREATE TABLE IF NOT EXISTS history_problem_members (
  problem INTEGER NOT NULL, problems INTEGER NOT NULL REFERENCES history_problem_sets ON DELETE CASCADE,
  PRIMARY KEY (problem, problems)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS history_problem_members_by_set ON history_problem_members (problems);

-- What the runs in which a problem failed are filtered by.
CREATE TABLE IF NOT EXISTS history_problem_contexts (
  context INTEGER NOT NULL, problem INTEGER NOT NULL, PRIMARY KEY (context, problem)) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS drop_problem_contexts AFTER DELETE ON history_contexts BEGIN
  DELETE FROM history_problem_contexts WHERE context = old.id;
END;

-- See episodes.ts. "node" is empty for the master, and "scope" for states.
CREATE TABLE IF NOT EXISTS history_episodes (
  id INTEGER PRIMARY KEY, node TEXT NOT NULL, scope TEXT NOT NULL, problems INTEGER NOT NULL,
  since INTEGER NOT NULL, last INTEGER NOT NULL, ended INTEGER NOT NULL, origin TEXT NOT NULL, stored_at INTEGER NOT NULL);
CREATE INDEX IF NOT EXISTS history_episodes_by_node ON history_episodes (node, scope, ended);
CREATE INDEX IF NOT EXISTS history_episodes_by_set ON history_episodes (problems, ended, since);
CREATE INDEX IF NOT EXISTS history_open_job_episodes ON history_episodes (last) WHERE ended = ${OPEN} AND scope GLOB 'job *';

-- See attempts.ts. "failed", "passed" and "origin" are JSON.
CREATE TABLE IF NOT EXISTS history_attempts (
  scope TEXT NOT NULL, node TEXT NOT NULL, time INTEGER NOT NULL, failed TEXT NOT NULL, passed TEXT, origin TEXT,
  stored_at INTEGER NOT NULL, PRIMARY KEY (scope, node, time)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS history_attempts_by_age ON history_attempts (stored_at);

-- The latest times that a problem opened, came back or was resolved.
CREATE TABLE IF NOT EXISTS history_problem_events (
  id INTEGER PRIMARY KEY AUTOINCREMENT, problem INTEGER NOT NULL, kind TEXT NOT NULL, imported INTEGER NOT NULL);`;

/** The episodes `e` of a problem. */
export const episodesOf = (problem: string): string =>
  `history_problem_members m CROSS JOIN history_episodes e ON e.problems = m.problems WHERE m.problem = ${problem}`;

const nodes = (condition: string): string =>
  `(SELECT json_group_array(DISTINCT e.node) FROM ${episodesOf('p.id')} AND e.node <> '' AND ${condition})`;

export const problemsView = (utc: (micros: string) => string): string => `
CREATE VIEW IF NOT EXISTS problems AS
  SELECT public_id AS id, iif(resolved_at IS NULL, 'open', 'resolved') AS status, first_seen < since AS back, kind, cause,
    sls, state, function, subject, reason, ${utc('since')} AS since, ${utc('last_seen')} AS last_seen,
    ${utc('resolved_at')} AS resolved_at, ${nodes('true')} AS nodes, ${nodes(`e.ended = ${OPEN}`)} AS open_nodes, failures,
    origin ->> 1 AS first_run, origin ->> 2 AS user, origin ->> 3 AS master,
    evidence -> 'suspects' AS suspects, evidence -> 'fixedBy' AS fixed_by
  FROM history_problems p;`;
