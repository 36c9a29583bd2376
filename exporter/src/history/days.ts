/**
 * The histograms of each past day's real runs, added up ahead, without which `states` takes over a second for a month.
 * They only save time: a day that has none, and a state run that came later, are counted from their records.
 */
import type { Micros } from '../salt/clock.ts';
import { HOUR, recordsByHour } from './blocks.ts';
import { listReader } from './catalog.ts';
import { Histograms } from './histograms.ts';
import { QueryError } from './queries.ts';
import type { Sql } from './sql.ts';

export const DAY: Micros = 24 * HOUR;

/** A day's histograms, which cover its real state runs up to an id. */
export interface DayTotals {
  lastStateRun: number;
  data: Buffer;
}

export const dayOf = (time: Micros): number => Math.floor(time / DAY);

export const readDay = (sql: Sql, day: number): DayTotals | undefined =>
  sql.get<DayTotals>('SELECT last_state_run AS lastStateRun, data FROM history_days WHERE day = :day', { day });

/** Deletes the totals of these state runs' days. */
export function dropDays(sql: Sql, runs: readonly { time: Micros }[]): void {
  for (const day of new Set(runs.map(({ time }) => dayOf(time)))) {
    sql.run('DELETE FROM history_days WHERE day = :day', { day });
  }
}

function addUp(sql: Sql, day: number): DayTotals {
  const histograms = new Histograms(listReader(sql), () => true);
  let lastStateRun = 0;
  try {
    for (const { records } of recordsByHour(sql, { from: day * DAY, to: (day + 1) * DAY - 1 })) {
      for (const record of records) {
        histograms.add(record);
        lastStateRun = Math.max(lastStateRun, record.id);
      }
    }
    return { lastStateRun, data: histograms.encode() };
  } catch (error) {
    // The day has too many different states.
    if (error instanceof QueryError) return { lastStateRun: 0, data: Buffer.alloc(0) };
    throw error;
  }
}

/** Adds up the days that have no totals, between the days of these two times. */
export function addUpDays(sql: Sql, after: Micros, before: Micros): void {
  const days = sql.collect<number>(
    'DISTINCT hour / 24',
    'history_blocks WHERE hour >= :first AND hour < :end AND hour / 24 NOT IN (SELECT day FROM history_days)',
    { first: 24 * (dayOf(after) + 1), end: 24 * dayOf(before) },
  );
  for (const day of days) {
    sql.run('INSERT INTO history_days VALUES (:day, :lastStateRun, :data)', { day, ...addUp(sql, day) });
  }
}
