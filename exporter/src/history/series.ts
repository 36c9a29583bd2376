/**
 * Drift. For each node and state, `history_series` has the unbroken series of failures, of changes and of "would change"
 * that reach to the present. A series outlives the retention of its first results, and goes with its latest.
 */
import type { Micros } from '../salt/clock.ts';
import { RECORD } from './blocks.ts';
import { NOT_RUN, WOULD_CHANGE } from './durations.ts';
import { DRIFT_KINDS } from './queries.ts';
import { CHANGED, FAILED, StateRunRecord } from './records.ts';
import type { Sql } from './sql.ts';

const FAILING = DRIFT_KINDS.indexOf('failing');
const RECURRING = DRIFT_KINDS.indexOf('recurring');
const PENDING = DRIFT_KINDS.indexOf('pending');
/** This many changes in a row are drift. */
const RECURRING_AFTER = 3;

interface Series {
  state: number;
  kind: number;
  /** The times of its first three results. */
  times: Micros[];
  /** Its latest result. */
  stateRun: number;
  position: number;
  list: number;
  /** 1 if a highstate that may have stopped early has since got past the state's place without it. */
  gone: number;
}

const keyOf = ({ state, kind }: Pick<Series, 'state' | 'kind'>): number => state * DRIFT_KINDS.length + kind;

type StatesOf = (list: number) => number[];

/** What is left of a series after a state run that does not extend it. */
function remainder(series: Series, record: StateRunRecord, statesOf: StatesOf): Series | undefined {
  const states = statesOf(record.list);
  const position = states.indexOf(series.state);
  if (position >= 0) {
    const code = record.code(position);
    const isResult = code !== NOT_RUN && (series.kind === PENDING || (!record.dry && code !== WOULD_CHANGE));
    return isResult ? undefined : series;
  }
  if (!record.wholeHighstate) return series;
  // With `failhard`, a return ends at the state that failed. The series is then hidden and not ended, since that depends
  // on its latest list, and `updateSeries` needs every end to depend on one state run alone.
  let lastFailed = false;
  record.forEachMark((at, mark) => (lastFailed = at === states.length - 1 && (mark & FAILED) !== 0));
  if (!lastFailed) return undefined;
  const later = new Set(statesOf(series.list).slice(series.position + 1));
  return states.some((state) => later.has(state)) ? { ...series, gone: 1 } : series;
}

/** The series after one more state run. */
function advance(before: Map<number, Series>, record: StateRunRecord, statesOf: StatesOf): Map<number, Series> {
  const states = statesOf(record.list);
  const after = new Map<number, Series>();
  const extend = (kind: number, position: number): void => {
    const state = states[position]!;
    const key = keyOf({ state, kind });
    const times = [...(before.get(key)?.times ?? []), record.time].slice(0, RECURRING_AFTER);
    after.set(key, { state, kind, times, stateRun: record.id, position, list: record.list, gone: 0 });
  };
  for (let position = 0; position < states.length; position++) {
    if (record.code(position) === WOULD_CHANGE) extend(PENDING, position);
  }
  if (!record.dry) {
    record.forEachMark((position, mark) => {
      if (mark & FAILED) extend(FAILING, position);
      if (mark & CHANGED) extend(RECURRING, position);
    });
  }
  for (const [key, series] of before) {
    const left = after.get(key) ?? remainder(series, record, statesOf);
    if (left) after.set(key, left);
  }
  return after;
}

function load(sql: Sql, node: number): Series[] {
  return sql
    .collect<[number, number, number, number, number, number, ...(Micros | null)[]]>(
      'json_array(state, kind, state_run, position, list, gone, first, second, third)',
      'history_series WHERE node = :node',
      { node },
    )
    .map(([state, kind, stateRun, position, list, gone, ...times]) => ({
      state,
      kind,
      times: times.filter((time) => time !== null),
      stateRun,
      position,
      list,
      gone,
    }));
}

/**
 * Brings a node's series up to date after state runs were added, the earliest of them at `from`.
 *
 * It cuts the saved series back to that time, and applies the node's state runs from there on. A series that had ended
 * is not missed, since the state run that ended it would end it again. So the order of arrival makes no difference.
 */
export function updateSeries(sql: Sql, node: number, from: Micros, statesOf: StatesOf): void {
  const saved = load(sql, node);
  let current = new Map<number, Series>();
  for (const series of saved) {
    const times = series.times.filter((time) => time < from);
    if (times.length > 0)
      current.set(keyOf(series), times.length < series.times.length ? { ...series, times } : series);
  }
  const rows = sql.all<{ record: ArrayBuffer }>(
    `SELECT ${RECORD} AS record FROM history_state_runs sr WHERE node = :node AND time >= :from ORDER BY time, id`,
    { node, from },
  );
  for (const row of rows) {
    const record = new StateRunRecord(new DataView(row.record));
    current = advance(current, record, statesOf);
  }

  const ended = saved.filter((series) => !current.has(keyOf(series))).map(keyOf);
  if (ended.length > 0) {
    sql.run(
      `DELETE FROM history_series WHERE node = :node
         AND state * ${DRIFT_KINDS.length} + kind IN (SELECT value FROM json_each(:ended))`,
      { node, ended: JSON.stringify(ended) },
    );
  }
  // A series that nothing has touched is still the object that was loaded.
  const untouched = new Set(saved);
  sql.replaceAll(
    'history_series',
    [...current.values()]
      .filter((series) => !untouched.has(series))
      .map(({ state, kind, times, stateRun, position, list, gone }) => [
        node,
        state,
        kind,
        times[0],
        times[1],
        times[2],
        stateRun,
        position,
        list,
        gone,
      ]),
  );
}
