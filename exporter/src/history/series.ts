/**
 * Drift. For each node and state, history has the unbroken series of failures, of changes and of "would change"
 * that reach to the present. A series outlives the retention of its first results, and goes with its latest.
 */
import type { Micros } from '../salt/clock.ts';
import type { StatesOf } from './catalog.ts';
import { NOT_RUN, WOULD_CHANGE } from './durations.ts';
import { DRIFT_KINDS } from './queries.ts';
import { CHANGED, FAILED, type StateRunRecord } from './records.ts';

const FAILING = DRIFT_KINDS.indexOf('failing');
export const RECURRING = DRIFT_KINDS.indexOf('recurring');
const PENDING = DRIFT_KINDS.indexOf('pending');
/** This many changes in a row are drift. */
export const RECURRING_AFTER = 3;

export interface Series {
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

export const keyOf = ({ state, kind }: Pick<Series, 'state' | 'kind'>): number => state * DRIFT_KINDS.length + kind;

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
  // on its latest list, and `seriesAfter` needs every end to depend on one state run alone.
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
    const earlier = before.get(key)?.times;
    const times = earlier ? [...earlier, record.time].slice(0, RECURRING_AFTER) : [record.time];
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

/**
 * A node's series after its state runs have changed, the earliest of them at `from`. `records` are all from there on.
 *
 * It cuts the saved series back to that time, and applies the records. A series that had ended is not missed, since the
 * state run that ended it would end it again. So the order of arrival makes no difference.
 */
export function seriesAfter(
  saved: readonly Series[],
  from: Micros,
  records: readonly StateRunRecord[],
  statesOf: StatesOf,
): Series[] {
  let current = new Map<number, Series>();
  for (const series of saved) {
    if (series.times[0]! >= from) continue;
    const isCut = series.times.at(-1)! >= from;
    current.set(keyOf(series), isCut ? { ...series, times: series.times.filter((time) => time < from) } : series);
  }
  for (const record of records) current = advance(current, record, statesOf);
  return [...current.values()];
}
