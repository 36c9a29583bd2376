/**
 * How a node's series are stored. Those that are drift are rows of `history_series`. Most are not: a streak of one or two
 * changes, which the next state run ends. Those are one JSON value in the node's row, which is far cheaper to rewrite.
 */
import type { Micros } from '../salt/clock.ts';
import { keyOf, RECURRING, RECURRING_AFTER, type Series } from './series.ts';
import { Insert, type Sql, type Value } from './sql.ts';

/** A node's series as they were read. */
export interface SavedSeries {
  all: Series[];
  /** Those of them that have a row. */
  rows: Series[];
}

type Row = [state: number, kind: number, stateRun: number, position: number, list: number, gone: number, ...Time[]];
type Time = Micros | null;

/** Streaks that differ only in their state. `places` has the id and the position of each. */
type Streaks = [stateRun: number, list: number, gone: number, times: Micros[], places: number[]];

const COLUMNS = ['state', 'kind', 'state_run', 'position', 'list', 'gone', 'first', 'second', 'third'];
const REPLACE = new Insert('REPLACE INTO history_series', ['node'], COLUMNS);

/** Selects the rows of the node `n`, for `parseSeries`. */
export const SERIES_OF_NODE = `(SELECT json_group_array(json_array(${COLUMNS.join()})) FROM history_series WHERE node = n.id)`;

const isStreak = ({ kind, times }: Series): boolean => kind === RECURRING && times.length < RECURRING_AFTER;

export function parseSeries(drift: string, streaks: string | null): SavedSeries {
  const rows = (JSON.parse(drift) as Row[]).map(([state, kind, stateRun, position, list, gone, ...times]): Series => {
    return { state, kind, times: times.filter((time) => time !== null), stateRun, position, list, gone };
  });
  const all = [...rows];
  for (const [stateRun, list, gone, times, places] of JSON.parse(streaks ?? '[]') as Streaks[]) {
    for (let at = 0; at < places.length; at += 2) {
      all.push({ state: places[at]!, kind: RECURRING, times, stateRun, position: places[at + 1]!, list, gone });
    }
  }
  return { all, rows };
}

/** The column `streaks` for a node with these series. */
export function streaksOf(series: readonly Series[]): string | null {
  const groups: Streaks[] = [];
  for (const { state, times, stateRun, position, list, gone } of series.filter(isStreak)) {
    const same = groups.find(
      (group) => group[0] === stateRun && group[2] === gone && group[3][0] === times[0] && group[3][1] === times[1],
    );
    if (same) same[4].push(state, position);
    else groups.push([stateRun, list, gone, times, [state, position]]);
  }
  return groups.length > 0 ? JSON.stringify(groups) : null;
}

/** Makes a node's rows those of these series. One that nothing has touched is still the object that was read. */
export function saveDrift(sql: Sql, node: number, saved: SavedSeries, series: readonly Series[]): void {
  const drift = series.filter((each) => !isStreak(each));
  if (drift.length + saved.rows.length === 0) return;
  const [keys, untouched] = [new Set(drift.map(keyOf)), new Set(saved.rows)];
  for (const { state, kind } of saved.rows.filter((each) => !keys.has(keyOf(each)))) {
    sql.run('DELETE FROM history_series WHERE node = ? AND state = ? AND kind = ?', [node, state, kind]);
  }
  const rows: Value[] = [];
  for (const { state, kind, stateRun, position, list, gone, times } of drift.filter((each) => !untouched.has(each))) {
    rows.push(state, kind, stateRun, position, list, gone, times[0]!, times[1] ?? null, times[2] ?? null);
  }
  sql.insert(REPLACE, [node], rows);
}

/** Deletes the series whose latest result is in this state run. */
export function removeSeries(sql: Sql, { id, node }: { id: number; node: number }): void {
  sql.run('DELETE FROM history_series WHERE state_run = ?', [id]);
  sql.run(
    `UPDATE history_nodes SET streaks = (SELECT json_group_array(json(value)) FROM json_each(streaks) WHERE value ->> 0 <> ?1)
     WHERE id = ?2 AND instr(streaks, ?3)`,
    [id, node, `[${id},`],
  );
}
