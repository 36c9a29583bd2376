/** A state run's rows and record: finding, inserting and deleting them. */
import type { Steps } from '../../lockstep.ts';
import type { Micros } from '../../salt/clock.ts';
import { isSameReturn, SAME_RETURN_WITHIN } from '../../trees/state-run.ts';
import { editRecords, type RecordLocation } from './blocks.ts';
import type { SavedList } from './catalog.ts';
import { CHANGE_COLUMNS, PACKAGE_COLUMNS, type PackedStateRun, RESULT_COLUMNS } from '../write/packed.ts';
import type { PackageRow } from '../packages/sets.ts';
import { addReport, type PackageReport } from '../packages/write.ts';
import type { StateRunRecord } from './records.ts';
import { onDaysBetween } from './schema.ts';
import { Insert, packId, type Sql, type Value } from '../sql.ts';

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

const COLUMNS = 'sr.id, sr.time, sr.node, sr.job, sr.original_job, sr.copy, sr.partial, sr.block, sr.start';

const withJidIn = (column: string): string =>
  `SELECT sr.id FROM history_jobs j CROSS JOIN history_nodes n CROSS JOIN history_state_runs sr
   WHERE j.packed_jid = :jid AND n.name = :node AND sr.node = n.id AND sr.${column} = j.id`;

/** The return of `:node` to the packed `:jid` as `sr`, whichever master it came through. */
export const STATE_RUN_OF_JOB = `history_state_runs sr
  WHERE sr.id = (${withJidIn('job')} UNION ALL ${withJidIn('original_job')})`;

const FIND = `SELECT ${COLUMNS} FROM ${STATE_RUN_OF_JOB}`;

const findWith = (index: string): string =>
  `SELECT ${COLUMNS} FROM history_nodes n CROSS JOIN history_state_runs sr INDEXED BY ${index}
   WHERE n.name = ?1 AND sr.node = n.id AND sr.fingerprint = ?2 AND sr.time BETWEEN ?3 AND ?4`;
const FIND_ANY = `${findWith('history_state_runs_by_day')} AND ${onDaysBetween('sr', '?3', '?4')}`;
const FIND_COPY = `${findWith('history_copies')} AND sr.copy`;

const STATE_RUNS = new Insert(
  'INSERT OR FAIL INTO history_state_runs',
  [],
  [
    'id',
    'time',
    'node',
    'job',
    'original_job',
    'copy',
    'partial',
    'fingerprint',
    'stored_at',
    'block',
    'start',
    'size',
    'epoch',
  ],
);
const RESULTS = new Insert(
  'INSERT OR FAIL INTO history_results',
  ['time', 'state_run', 'node', 'dry'],
  ['state', ...RESULT_COLUMNS],
);
const CHANGES = new Insert(
  'INSERT OR FAIL INTO history_results',
  ['time', 'state_run', 'node', 'dry', 'real_change', 'outcome'],
  ['state', ...CHANGE_COLUMNS],
);

/** A node's return to a job. */
export const findStateRun = (sql: Sql, jid: string, node: string): SavedStateRun | undefined =>
  sql.get<SavedStateRun>(FIND, { jid: packId(jid), node });

/** The row of the same return under another jid. The indexes only narrow the search: `isSameReturn` decides. */
export function findByFingerprint(sql: Sql, run: PackedStateRun): SavedStateRun | undefined {
  const { node, fingerprint, time, copy } = run;
  if (fingerprint === undefined) return undefined;
  const [from, to] = [time - SAME_RETURN_WITHIN, time + SAME_RETURN_WITHIN];
  const alike = sql.all<SavedStateRun>(copy ? FIND_ANY : FIND_COPY, [node, fingerprint, from, to]);
  return alike.find((saved) => isSameReturn(saved, run));
}

/** Whether any state run is a copy. */
export const hasCopies = (sql: Sql): boolean =>
  sql.get('SELECT 1 FROM history_state_runs INDEXED BY history_copies WHERE copy LIMIT 1') !== undefined;

/** Puts the id of its state before each of these rows, which begin with a position. */
function withStates(rows: readonly Value[], columns: number, list: SavedList): Value[] {
  const values: Value[] = [];
  for (let at = 0; at < rows.length; at++) {
    if (at % columns === 0) values.push(list.rowAt(rows[at] as number));
    values.push(rows[at] as Value);
  }
  return values;
}

/** The time of the oldest state run. */
export const oldestTime = (sql: Sql): Micros | undefined =>
  sql.get<{ time: Micros }>('SELECT time FROM history_state_runs ORDER BY time LIMIT 1')?.time;

/** The id of the newest state run. Ids are never reused. */
export const lastStateRunId = (sql: Sql): number =>
  sql.get<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'history_state_runs'")?.seq ?? 0;

export function* insertStateRun(
  sql: Sql,
  run: PackedStateRun,
  record: StateRunRecord,
  row: RecordLocation & { size: number; job: number; originalJob: number | null; epoch: number; storedAt: Micros },
  list: SavedList,
): Steps {
  const { id, time, node } = record;
  yield;
  sql.add(STATE_RUNS, [
    id,
    time,
    node,
    row.job,
    row.originalJob,
    Number(run.copy),
    Number(run.partial),
    run.fingerprint ?? null,
    row.storedAt,
    row.block,
    row.start,
    row.size,
    row.epoch,
  ]);
  yield;
  // A plain job's record only passes for a dry run.
  const dry = Number(record.dry && record.stateCount > 0);
  sql.insert(RESULTS, [time, id, node, dry], withStates(run.results, RESULT_COLUMNS.length, list));
  sql.insert(CHANGES, [time, id, node, 0, 1, ''], withStates(run.changes, CHANGE_COLUMNS.length, list));
  const { packages } = run;
  for (let at = 0; at < packages.length; at += PACKAGE_COLUMNS.length) {
    const position = packages[at] as number;
    const report: PackageReport = {
      key: [time, id, position],
      node,
      state: list.rowAt(position),
      at: time - (packages[at + 2] as Micros),
      kind: packages[at + 1] as number,
    };
    yield* addReport(sql, report, JSON.parse(packages[at + 3] as string) as PackageRow[]);
  }
}

export function deleteStateRuns(sql: Sql, runs: readonly SavedStateRun[]): void {
  editRecords(sql, runs, (record) => record.remove());
  for (const { id, time } of runs) {
    sql.run('DELETE FROM history_packages WHERE time = :time AND state_run = :id', { time, id });
    sql.run('DELETE FROM history_results WHERE time = :time AND state_run = :id', { time, id });
    sql.run('DELETE FROM history_state_runs WHERE id = :id', { id });
  }
}
