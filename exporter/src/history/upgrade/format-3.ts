/** Upgrades history's tables from format 3, and works drift out again. */
import { SECOND } from '../../salt/clock.ts';
import { withKeys } from '../../salt/known-states.ts';
import { allWork, type Trace } from '../../trees/tree.ts';
import { editRecords, type RecordLocation, recordsByHour } from '../tables/blocks.ts';
import { insertState, listColumns, listReader, readStates, type SavedState } from '../tables/catalog.ts';
import { Lookups } from '../drift/lookups.ts';
import { replay } from '../drift/replay.ts';
import { parseRows, saveDrift, SERIES_OF_NODE, streaksOf } from '../drift/saved-series.ts';
import { upgradePackages } from '../packages/upgrade.ts';
import { callOfTree, keptStateRuns } from './format-1.ts';
import { removeJobIfEmpty } from '../tables/jobs.ts';
import { createHistorySchema } from '../tables/schema.ts';
import type { Sql } from '../sql.ts';
import { deleteStateRuns, type SavedStateRun } from '../tables/state-runs.ts';
import { HistoryWriter } from '../write/writer.ts';
import { StateFailures } from '../problems/state-failures.ts';

/** The finished runs, which say what history did not keep. */
export interface StoredRuns {
  trace(jid: string): Trace | undefined;
  /** The jids of those in which a node failed. */
  failed: readonly string[];
}

const REBUILT = ['nodes', 'states', 'lists', 'contexts', 'jobs', 'series'];
const END = Number.MAX_SAFE_INTEGER;
/** Two masters get a minion's scheduled return within this time. */
const SAME_RETURN_WITHIN = 60 * SECOND;

/** `packId`, in SQL. */
const packed = (id: string): string => `iif(${id} <> '' AND lower(hex(unhex(${id}))) = ${id}, unhex(${id}), ${id})`;

/** Makes the new tables, with those that are rebuilt beside them as `old_nodes` and so on. */
function changeTables(sql: Sql): void {
  sql.exec(`
    DROP VIEW changes; DROP VIEW failures; DROP VIEW drift;
    ALTER TABLE history_packages RENAME TO old_packages;
    ALTER TABLE history_state_runs ADD COLUMN epoch INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE history_results ADD COLUMN lead INTEGER NOT NULL DEFAULT 0;`);
  for (const table of REBUILT) {
    sql.exec(`CREATE TABLE old_${table} AS SELECT * FROM history_${table}; DROP TABLE history_${table};`);
  }
  createHistorySchema(sql);
  sql.exec(`
    CREATE UNIQUE INDEX old_nodes_by_id ON old_nodes (id);
    CREATE INDEX old_nodes_by_name ON old_nodes (name);
    CREATE UNIQUE INDEX old_lists_by_id ON old_lists (id);
    INSERT INTO history_jobs SELECT id, ${packed('jid')}, run, ${packed('trace_id')}, context, final FROM old_jobs;
    DELETE FROM history_days; DELETE FROM history_day_contexts;`);
}

/** The old keys and digests were made of text that had not been scrubbed. Rows keep their ids, which results refer to. */
function rekeyStates(sql: Sql): void {
  sql.run("INSERT INTO history_states SELECT id, '', id, sls, state, function, name, used_until FROM old_states");
  const saved = new Map<string, SavedState>();
  for (const list of sql.collect<number>('id', 'old_lists')) {
    const old = sql.get<{ states: string; until: number }>(
      'SELECT states, used_until AS until FROM old_lists WHERE id = ?',
      [list],
    )!;
    const ids = JSON.parse(old.states) as number[];
    const texts = readStates(sql, ids);
    const states = withKeys(ids.map((id) => texts.get(id)!)).map((state, position) => {
      const [id, slot] = [ids[position]!, `${ids[position]} ${state.key}`];
      if (saved.has(slot)) return saved.get(slot)!;
      // One of `names:` has another key in a list where it is alone.
      const hasKey = sql.get("SELECT 1 FROM history_states WHERE id = ? AND key <> ''", [id]) !== undefined;
      if (hasKey) return saved.set(slot, insertState(sql, state, END)).get(slot)!;
      const identity =
        sql.get<SavedState>('SELECT identity FROM history_states WHERE key = ?', [state.key])?.identity ?? id;
      sql.run('UPDATE history_states SET key = ?, identity = ? WHERE id = ?', [state.key, identity, id]);
      return saved.set(slot, { id, identity, usedUntil: old.until }).get(slot)!;
    });
    sql.run('INSERT INTO history_lists VALUES (?, ?, ?, ?, ?, NULL)', [
      list,
      `format-3 ${list}`,
      old.until,
      ...listColumns(states),
    ]);
  }
  sql.run("DELETE FROM history_states WHERE key = ''");
  sql.run('UPDATE history_states SET used_until = (SELECT max(used_until) FROM history_lists) WHERE used_until = ?', [
    END,
  ]);
}

/** The master moves from the node to the context. The most common of a context's variants keeps its id. */
function splitContexts(sql: Sql): void {
  const variants = sql.all<{ context: number; master: string; call: string | null; deployment: number; jobs: string }>(`
    SELECT j.context, iif(j.run IS NULL, c.orchestrations ->> 0, NULL) AS call, json_group_array(j.id) AS jobs,
      j.run IS NOT NULL AND c.orchestrations <> '["highstate"]' AS deployment,
      coalesce((SELECT n.master FROM history_state_runs sr JOIN old_nodes n ON n.id = sr.node WHERE sr.job = j.id), '') AS master
    FROM history_jobs j JOIN old_contexts c ON c.id = j.context GROUP BY 1, 2, 4, 5 ORDER BY count(*) DESC`);
  const taken = new Set<number>();
  let lastId = sql.get<{ id: number }>('SELECT coalesce(max(id), 0) AS id FROM old_contexts')!.id;
  for (const { context, jobs, ...variant } of variants) {
    const id = taken.has(context) ? ++lastId : context;
    taken.add(context);
    sql.run(
      `INSERT INTO history_contexts SELECT :id, 'format-3 ' || :id, used_until, user, orchestrations, metadata,
         :master, :call, NULL, :deployment, NULL FROM old_contexts WHERE id = :context`,
      { ...variant, id, context },
    );
    if (id === context) continue;
    const inJobs = 'IN (SELECT value FROM json_each(:jobs))';
    sql.run(`UPDATE history_jobs SET context = :id WHERE id ${inJobs}`, { id, jobs });
    const moved = sql.all<RecordLocation>(`SELECT block, start FROM history_state_runs WHERE job ${inJobs}`, { jobs });
    editRecords(sql, moved, (record) => record.writeContext(id));
  }
}

/** A minion had a row for each master. Of a return that came through several, one stays. */
function mergeNodes(sql: Sql): void {
  // With `max`, SQLite takes the master from the row that was used last.
  sql.run(`
    INSERT INTO history_nodes (id, name, master, last_highstate, used_until, latest)
    SELECT (SELECT min(id) FROM old_nodes WHERE name = n.name), name, master,
      (SELECT max(last_highstate) FROM old_nodes WHERE name = n.name), max(used_until), used_until
    FROM old_nodes n GROUP BY name`);
  const merged = new Map(
    sql.collect<[number, number]>(
      'json_array(o.id, n.id)',
      'old_nodes o JOIN history_nodes n ON n.name = o.name AND n.id <> o.id',
    ),
  );
  if (merged.size === 0) return;
  const repeats = sql.all<SavedStateRun>(`
    SELECT * FROM (
      SELECT sr.*, lag(sr.time) OVER same AS before, lag(sr.node) OVER same AS other
      FROM history_state_runs sr JOIN old_nodes n ON n.id = sr.node WHERE fingerprint IS NOT NULL
      WINDOW same AS (PARTITION BY n.name, fingerprint ORDER BY sr.time))
    WHERE time - before < ${SAME_RETURN_WITHIN} AND other <> node`);
  deleteStateRuns(sql, repeats);
  for (const { job } of repeats) removeJobIfEmpty(sql, job);
  const isMerged = 'node NOT IN (SELECT id FROM history_nodes)';
  const moved = sql.collect<RecordLocation>(
    "json_object('block', block, 'start', start)",
    `history_state_runs WHERE ${isMerged}`,
  );
  editRecords(sql, moved, (record) => record.writeNode(merged.get(record.node)!));
  for (const table of ['history_state_runs', 'history_results', 'old_series']) {
    sql.run(`UPDATE ${table} SET node = (SELECT n.id FROM old_nodes o JOIN history_nodes n ON n.name = o.name WHERE o.id = node)
      WHERE ${isMerged}`);
  }
}

/** A run that changed nothing counted as dry if a state had `test: True`, and nothing marked a scheduled run. */
function correctFlags(sql: Sql, runs: StoredRuns): void {
  let trace: Trace | undefined;
  for (const { records } of recordsByHour(sql, { from: 0, to: END }, (record) => !record.wholeHighstate)) {
    for (const { id, time, dry } of records) {
      const row = sql.get<RecordLocation & { jid: string; run: string }>(
        `SELECT block, start, jid, coalesce(run, jid) AS run FROM history_state_runs sr JOIN history_jobs j ON j.id = sr.job
         WHERE sr.id = ?`,
        [id],
      )!;
      if (trace?.root.jid !== row.run) trace = runs.trace(row.run);
      const job = trace && allWork(trace.tree).find(({ jid }) => jid === row.jid);
      if (job?.kind !== 'job') continue;
      const call = callOfTree(job);
      call.dry &&= dry;
      if (call.dry === dry && !call.highstate && !call.scheduled) continue;
      // Whether the call left states out was not kept.
      editRecords(sql, [row], (record) => record.writeFlags(call, true));
      if (call.dry === dry) continue;
      sql.run(
        `UPDATE history_results SET dry = 0, real_change = outcome = 'changed' OR (outcome = 'failed' AND changed <> '[]')
         WHERE time = ? AND state_run = ?`,
        [time, id],
      );
    }
  }
}

/** Of the old series it keeps only when they began, for those that are older than any record. */
function redoDrift(sql: Sql): void {
  sql.run(`
    INSERT OR IGNORE INTO history_series
    SELECT d.node, s.identity, kind, first, second, third, state_run, position, list, j.context, NULL
    FROM old_series d JOIN history_states s ON s.id = d.state JOIN history_state_runs sr ON sr.id = d.state_run
      JOIN history_jobs j ON j.id = sr.job WHERE NOT gone ORDER BY first`);
  const nodes = sql.all<{ id: number; drift: string }>(`SELECT id, ${SERIES_OF_NODE} AS drift FROM history_nodes n`);
  sql.run('DELETE FROM history_series');
  const begun = nodes.map(({ id, drift }) => ({
    id,
    series: parseRows(drift),
    steppedFrom: null,
    steppedTo: null,
  }));
  for (const [id, series] of replay(sql, new Lookups(sql, listReader(sql)), begun, END)) {
    saveDrift(sql, id, [], series);
    sql.run('UPDATE history_nodes SET streaks = ? WHERE id = ?', [streaksOf(series), id]);
  }
}

/** It runs inside the store's transaction. The store then rewrites the file, so nothing that is deleted here stays in it. */
export function upgradeHistoryFromFormat3(sql: Sql, runs: StoredRuns): void {
  changeTables(sql);
  rekeyStates(sql);
  splitContexts(sql);
  mergeNodes(sql);
  correctFlags(sql, runs);
  redoDrift(sql);
  upgradePackages(sql);
  StateFailures.findAll(sql);
  for (const table of REBUILT) sql.exec(`DROP TABLE old_${table}`);
  const notCompiled = runs.failed.flatMap((jid) => {
    const trace = runs.trace(jid);
    return trace ? keptStateRuns(trace).filter((run) => run.didNotCompile) : [];
  });
  // They did not arrive now, so their own times decide how long they are kept.
  new HistoryWriter(sql).add(notCompiled, 0);
}
