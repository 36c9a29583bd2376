/** A state run's rows and record: finding, inserting and deleting them. */
import { type Micros, SECOND } from '../salt/clock.ts';
import type { Fields } from '../salt/facts.ts';
import type { Verdict } from '../salt/verdict.ts';
import type { StateRun } from '../trees/state-run.ts';
import { appendRecord, editRecords, type RecordLocation } from './blocks.ts';
import { CHANGED, encodeRecord, markOf, type RecordIds } from './records.ts';
import type { Sql } from './sql.ts';

/** A fingerprint is a time of day. */
const SAME_RETURN_WITHIN: Micros = 86_400 * SECOND;

/** A row of `history_state_runs`. */
export interface SavedStateRun extends RecordLocation {
  id: number;
  time: Micros;
  node: number;
  job: number;
  original_job: number | null;
  copy: number;
  partial: number;
}

/** The `details` of a row of `history_results`. */
export type ResultDetails = Omit<Verdict, 'result' | 'outcome' | 'reason'> & { changes?: Fields; attempts?: number };

const OF_NODE = 'history_nodes n CROSS JOIN history_state_runs sr ON sr.node = n.id';

/** A node's return to a job, whichever master it came through. */
export function findStateRun(sql: Sql, jid: string, node: string): SavedStateRun | undefined {
  const by = (column: string): string =>
    `SELECT sr.* FROM history_jobs j CROSS JOIN ${OF_NODE} AND sr.${column} = j.id WHERE j.jid = :jid AND n.name = :node`;
  return sql.get<SavedStateRun>(`${by('job')} UNION ALL ${by('original_job')}`, { jid, node });
}

/** The same return under another jid: the copy of an original, or the original or another copy of a copy. */
export function findByFingerprint(sql: Sql, { node, fingerprint, time, copy }: StateRun): SavedStateRun | undefined {
  if (fingerprint === undefined) return undefined;
  return sql.get<SavedStateRun>(
    `SELECT sr.* FROM ${OF_NODE} WHERE n.name = :node AND sr.fingerprint = :fingerprint
       AND sr.time BETWEEN :from AND :to ${copy ? '' : 'AND sr.copy'}`,
    { node, fingerprint, from: time - SAME_RETURN_WITHIN, to: time + SAME_RETURN_WITHIN },
  );
}

function insertResults(sql: Sql, { time, dry, results }: StateRun, ids: RecordIds, states: readonly number[]): void {
  for (const notable of results.notable) {
    const { result: _result, outcome, reason, ...rest } = notable.verdict;
    // A tenth of a highstate can be `onchanges` states, which are skipped every time.
    if (outcome === 'skipped') continue;
    const { index: position, changes, attempts } = notable;
    const details = JSON.stringify({ ...rest, changes, attempts } satisfies ResultDetails);
    const millis = results.durations[position]!;
    const key = { time, id: ids.id, position, state: states[position]! };
    sql.run(
      `INSERT INTO history_results VALUES
       (:time, :id, :position, :node, :state, :realChange, :dry, :outcome, :duration, :changed, :reason, :details)`,
      {
        ...key,
        node: ids.node,
        realChange: dry ? 0 : markOf(notable) & CHANGED,
        dry: Number(dry),
        outcome,
        duration: Number.isFinite(millis) && millis >= 0 ? Math.round(millis * 1000) : null,
        changed: JSON.stringify(notable.changed),
        reason,
        details: details === '{}' ? null : details,
      },
    );
    for (const change of notable.packages) {
      // Scrubbing can give two packages one name.
      sql.run('INSERT OR IGNORE INTO history_packages VALUES (:time, :id, :position, :name, :state, :old, :new)', {
        ...key,
        ...change,
      });
    }
  }
}

/** The id of the newest state run. Ids are never reused. */
export const lastStateRunId = (sql: Sql): number =>
  sql.get<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'history_state_runs'")?.seq ?? 0;

/** `states` has the ids of its list's states. */
export function insertStateRun(
  sql: Sql,
  run: StateRun,
  ids: RecordIds & { job: number; originalJob: number | null },
  states: readonly number[],
  storedAt: Micros,
): void {
  const record = encodeRecord(run, ids);
  sql.run(
    `INSERT INTO history_state_runs VALUES
     (:id, :time, :node, :job, :originalJob, :copy, :partial, :fingerprint, :storedAt, :block, :start, :size)`,
    {
      ...ids,
      ...appendRecord(sql, run.time, record),
      size: record.length,
      time: run.time,
      copy: Number(run.copy),
      partial: Number(run.results.partial),
      fingerprint: run.fingerprint,
      storedAt,
    },
  );
  insertResults(sql, run, ids, states);
}

export function deleteStateRuns(sql: Sql, runs: readonly SavedStateRun[]): void {
  editRecords(sql, runs, (record) => record.remove());
  for (const { id, time } of runs) {
    sql.run('DELETE FROM history_packages WHERE time = :time AND state_run = :id', { time, id });
    sql.run('DELETE FROM history_results WHERE time = :time AND state_run = :id', { time, id });
    sql.run('DELETE FROM history_state_runs WHERE id = :id', { id });
  }
}
