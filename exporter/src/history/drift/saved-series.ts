/**
 * How a node's series are stored. Those that are drift are rows of `history_series`. Most are not: a streak of one or two
 * changes, which the next state run ends. Those are one JSON value in the node's row, which is far cheaper to rewrite.
 */
import type { Micros } from '../../salt/clock.ts';
import { seriesKey, RECURRING, RECURRING_AFTER, type DriftSeries } from './series.ts';
import { Insert, type Sql } from '../sql.ts';

type Time = Micros | null;
type Row = [state: number, kind: number, stateRun: number, position: number, list: number, context: number, ...Time[]];

/** Streaks that differ only in their state. `places` has the identity and the position of each. */
type Streaks = [stateRun: number, list: number, context: number, inHighstate: Time, times: Micros[], places: number[]];

export const COLUMNS = [
  'state',
  'kind',
  'state_run',
  'position',
  'list',
  'context',
  'in_highstate',
  'first',
  'second',
  'third',
];
const REPLACE = new Insert('REPLACE INTO history_series', ['node'], COLUMNS);

/** Selects the rows of the node `n`, for `parseRows`. */
export const SERIES_OF_NODE = `(SELECT json_group_array(json_array(${COLUMNS.join()})) FROM history_series WHERE node = n.id)`;

export const isStreak = ({ kind, times }: DriftSeries): boolean => kind === RECURRING && times.length < RECURRING_AFTER;

/** The values of `COLUMNS`. */
export function seriesRow({ state, kind, stateRun, position, list, context, inHighstate, times }: DriftSeries): Row {
  return [state, kind, stateRun, position, list, context, inHighstate, times[0]!, times[1] ?? null, times[2] ?? null];
}

/** The series that have a row. */
export const parseRows = (drift: string): DriftSeries[] =>
  (JSON.parse(drift) as Row[]).map((row): DriftSeries => {
    const [state, kind, stateRun, position, list, context, inHighstate = null, ...given] = row;
    const times = given.filter((time) => time !== null);
    return { state, kind, times, inHighstate, stateRun, position, list, context };
  });

/** All of a node's series. */
export function withStreaks(rows: readonly DriftSeries[], streaks: string | null): DriftSeries[] {
  const all = rows.slice();
  const groups = JSON.parse(streaks ?? '[]') as Streaks[];
  for (let group = 0; group < groups.length; group++) {
    const { 0: stateRun, 1: list, 2: context, 3: inHighstate, 4: times, 5: places } = groups[group]!;
    for (let at = 0; at < places.length; at += 2) {
      const position = places[at + 1]!;
      all.push({ state: places[at]!, kind: RECURRING, times, inHighstate, stateRun, position, list, context });
    }
  }
  return all;
}

/** The column `streaks` for a node with these series. */
export function streaksOf(series: readonly DriftSeries[]): string | null {
  const groups: Streaks[] = [];
  for (let at = 0; at < series.length; at++) {
    if (!isStreak(series[at]!)) continue;
    const { state, times, stateRun, position, list, context, inHighstate } = series[at]!;
    const same = groups.find(
      (group) =>
        group[0] === stateRun && group[3] === inHighstate && group[4][0] === times[0] && group[4].at(1) === times.at(1),
    );
    if (same) same[5].push(state, position);
    else groups.push([stateRun, list, context, inHighstate, times, [state, position]]);
  }
  return groups.length > 0 ? JSON.stringify(groups) : null;
}

/** Makes a node's rows those of these series. One that nothing has touched is still the object that was read. */
export function saveDrift(sql: Sql, node: number, rows: readonly DriftSeries[], series: readonly DriftSeries[]): void {
  const drift = series.filter((each) => !isStreak(each));
  if (drift.length + rows.length === 0) return;
  const [keys, untouched] = [new Set(drift.map(seriesKey)), new Set(rows)];
  for (const { state, kind } of rows.filter((each) => !keys.has(seriesKey(each)))) {
    sql.run('DELETE FROM history_series WHERE node = ? AND state = ? AND kind = ?', [node, state, kind]);
  }
  sql.insert(REPLACE, [node], drift.filter((each) => !untouched.has(each)).flatMap(seriesRow));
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
