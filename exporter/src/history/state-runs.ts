/** A state run's rows and record: finding, inserting and deleting them. */
import { type Micros, SECOND } from '../salt/clock.ts';
import type { Fields } from '../salt/facts.ts';
import type { Verdict } from '../salt/verdict.ts';
import type { StateRun } from '../trees/state-run.ts';
import { appendRecord, editRecords, type RecordLocation } from './blocks.ts';
import { dropDays } from './days.ts';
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

const COLUMNS = 'sr.id, sr.time, sr.node, sr.job, sr.original_job, sr.copy, sr.partial, sr.block, sr.start';

const withJidIn = (column: string): string =>
  `SELECT sr.id FROM history_jobs j CROSS JOIN history_nodes n CROSS JOIN history_state_runs sr
   WHERE j.jid = :jid AND n.name = :node AND sr.node = n.id AND sr.${column} = j.id`;

/** The return of `:node` to `:jid` as `sr`, whichever master it came through. */
export const STATE_RUN_OF_JOB = `history_state_runs sr
  WHERE sr.id = (${withJidIn('job')} UNION ALL ${withJidIn('original_job')})`;

const FIND = `SELECT ${COLUMNS} FROM ${STATE_RUN_OF_JOB}`;

const findWith = (index: string): string =>
  `SELECT ${COLUMNS} FROM history_nodes n CROSS JOIN history_state_runs sr INDEXED BY ${index}
   WHERE n.name = :node AND sr.node = n.id AND sr.fingerprint = :fingerprint AND sr.time BETWEEN :from AND :to`;
const FIND_ANY = findWith('history_state_runs_by_node');
const FIND_COPY = `${findWith('history_copies')} AND sr.copy`;

/** A node's return to a job. */
export const findStateRun = (sql: Sql, jid: string, node: string): SavedStateRun | undefined =>
  sql.get<SavedStateRun>(FIND, { jid, node });

/** The same return under another jid: the copy of an original, or the original or another copy of a copy. */
export function findByFingerprint(sql: Sql, { node, fingerprint, time, copy }: StateRun): SavedStateRun | undefined {
  if (fingerprint === undefined) return undefined;
  const [from, to] = [time - SAME_RETURN_WITHIN, time + SAME_RETURN_WITHIN];
  return sql.get<SavedStateRun>(copy ? FIND_ANY : FIND_COPY, { node, fingerprint, from, to });
}

function insertResults(sql: Sql, { time, dry, results }: StateRun, ids: RecordIds, states: readonly number[]): void {
  // A tenth of a highstate can be `onchanges` states, which are skipped every time.
  const notable = results.notable.filter(({ verdict }) => verdict.outcome !== 'skipped');
  const rows = notable.map((state) => {
    const { index, verdict, changes, attempts } = state;
    const { result: _result, outcome, reason, ...rest } = verdict;
    const details = JSON.stringify({ changes, attempts, ...rest } satisfies ResultDetails);
    const millis = results.durations[index]!;
    const duration = Number.isFinite(millis) && millis >= 0 ? Math.round(millis * 1000) : null;
    const realChange = dry ? 0 : markOf(state) & CHANGED;
    const about = [time, ids.id, index, ids.node, states[index], realChange, Number(dry)];
    return [...about, outcome, duration, JSON.stringify(state.changed), reason, details === '{}' ? null : details];
  });
  sql.replaceAll('history_results', rows);
  sql.replaceAll(
    'history_packages',
    notable.flatMap(({ index, packages }) =>
      packages.map((change) => [time, ids.id, index, change.name, states[index], change.old, change.new]),
    ),
  );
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
  dropDays(sql, runs);
  for (const { id, time } of runs) {
    sql.run('DELETE FROM history_packages WHERE time = :time AND state_run = :id', { time, id });
    sql.run('DELETE FROM history_results WHERE time = :time AND state_run = :id', { time, id });
    sql.run('DELETE FROM history_state_runs WHERE id = :id', { id });
  }
}
