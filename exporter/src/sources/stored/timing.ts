import {
  formatStamp,
  type Interval,
  jidTime,
  type LocalTiming,
  type Micros,
  stateDuration,
  parseTimeOfDay,
  placeOnMasterClock,
  SECOND,
} from '../../salt/clock.ts';
import { type StateRow, stateRows } from '../../salt/state-rows.ts';
import { inRunOrder } from '../../salt/states.ts';
import { mapOf, nameOf } from '../../salt/values.ts';

/** The day given to a run whose saved form holds no date at all. */
export const UNDATED: Micros = Date.UTC(2000, 0, 1) * 1000;

/** Whether a time was counted from `UNDATED`. Salt did not exist in the ten years after it. */
export const isUndated = (at: Micros): boolean => Math.abs(at - UNDATED) < 3650 * 86_400 * SECOND;

/** The master's own states differ from its stamps only by its time zone, a whole number of quarter hours. */
export const MASTER_PATIENCE: Micros = 899 * SECOND;
/** A minion whose first state seems to begin later than this after its job more likely has a wrong clock. */
export const MINION_PATIENCE: Micros = 60 * SECOND;

/** Keeps a return after the last thing that it reports. */
const MOMENT: Micros = 1000;

/** The states of a minion's return, in the order that they ran. */
export const orderedRows = (value: unknown): StateRow[] => inRunOrder(stateRows(value) ?? []);

/** The steps of an orchestration's return, in the order that they ran. */
export function stepsOf(value: unknown): StateRow[] {
  return Object.values(mapOf(mapOf(value)?.data) ?? {}).flatMap(orderedRows);
}

const timingsOf = (rows: StateRow[]): LocalTiming[] =>
  rows.map((row) => ({ timeOfDay: parseTimeOfDay(row.fields().start_time), duration: stateDuration(row.duration) }));

const lastEnd = (intervals: Interval[]): Micros => intervals.reduce((most, { end }) => Math.max(most, end), 0);

/** Where states lie between the start of their job and its return. */
export const place = (rows: StateRow[], start: Micros | undefined, end: Micros): Interval[] =>
  placeOnMasterClock(timingsOf(rows), start, end);

/** The time from the start of the first state to the end of the last. */
export function lengthOf(rows: StateRow[]): Micros {
  const placed = place(rows, undefined, UNDATED);
  return lastEnd(placed) - (placed[0]?.start ?? 0);
}

/** When a job that began at `start` returned these states: by their own clock if it agrees, else by their length. */
export function estimateEnd(rows: StateRow[], start: Micros, patience: Micros): Micros {
  const earliest = start + lengthOf(rows);
  const byClock = lastEnd(place(rows, start, earliest + patience));
  return (byClock > earliest && byClock < earliest + patience ? byClock : earliest) + MOMENT;
}

/** When states began that were saved with no jid of their own. A step's jid gives the date and the time zone. */
export function estimateStart(rows: StateRow[]): Micros {
  const placed = place(rows, undefined, UNDATED);
  for (const [index, row] of rows.entries()) {
    const dispatched = jidTime(nameOf(row.fields().__jid__) ?? '');
    const [timing] = timingsOf([row]);
    if (dispatched === undefined || timing?.timeOfDay === undefined) continue;
    const instant = { timeOfDay: timing.timeOfDay, duration: 0 };
    const [step] = placeOnMasterClock([instant], dispatched - MASTER_PATIENCE, dispatched);
    return step!.start - (placed[index]!.start - placed[0]!.start);
  }
  return UNDATED + (timingsOf(rows).find(({ timeOfDay }) => timeOfDay !== undefined)?.timeOfDay ?? 0);
}

/** The jid that Salt would have made at this instant. */
export const jidAt = (at: Micros): string => formatStamp(at).replace(/\D/g, '');
