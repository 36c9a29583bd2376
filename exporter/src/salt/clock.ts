import { textOf } from './values.ts';

/** Microseconds: since the epoch for an instant on the master's clock, or plain for a length of time. */
export type Micros = number;

/** One second, in microseconds. */
export const SECOND: Micros = 1_000_000;
const DAY: Micros = 86_400 * SECOND;
/** Every time zone is a whole number of quarter hours from UTC. */
const ZONE_STEP: Micros = 900 * SECOND;
/** A smaller step of a clock is not told apart from a pause between states. */
const MIN_CLOCK_JUMP: Micros = 10 * SECOND;
/** Salt starts a state within this time of the end of the one before. */
const MAX_PAUSE: Micros = 5 * SECOND;

/** An instant or a length of time in seconds, to the millisecond. */
export const toSeconds = (micros: Micros): number => Math.round(micros / 1000) / 1000;

const STAMP = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-]\d\d:\d\d)?$/;
const JID = /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\d{6})(?:_\d+)?$/;
const TIME_OF_DAY = /(\d\d?):(\d\d):(\d\d)(?:\.(\d+))?$/;

const fraction = (digits = ''): Micros => Number(digits.slice(0, 6).padEnd(6, '0'));

/** The number that these characters spell, or NaN if one is not a digit. */
function digitsAt(text: string, start: number, end: number): number {
  let number = 0;
  for (let at = start; at < end; at++) {
    const digit = text.charCodeAt(at) - 48;
    number = digit >= 0 && digit <= 9 ? number * 10 + digit : NaN;
  }
  return number;
}

// Thousands of events in a row share their second.
let lastSecond = { text: '\0', at: 0 };

/** Reads a `_stamp`, which is UTC with no `Z`, and has no fraction when that is zero. */
export function parseStamp(value: unknown): Micros | undefined {
  const text = textOf(value) ?? '';
  if (text.length === 26 && text.startsWith(lastSecond.text)) {
    const micros = digitsAt(text, 20, 26);
    if (micros >= 0) return lastSecond.at + micros;
  }
  const [, date, time, digits, zone] = STAMP.exec(text) ?? [];
  const at = Date.parse(`${date}T${time}${zone ?? 'Z'}`) * 1000;
  if (!(at >= 0 && at < Number.MAX_SAFE_INTEGER)) return undefined;
  if (!zone) lastSecond = { text: `${text.slice(0, 19)}.`, at };
  return at + fraction(digits);
}

/** Writes an instant as Salt writes a `_stamp`. */
export function formatStamp(at: Micros): string {
  const seconds = new Date(Math.floor(at / 1000)).toISOString().slice(0, 19);
  return `${seconds}.${String(Math.floor(at) % SECOND).padStart(6, '0')}`;
}

/** When Salt made a jid, unless the caller chose its text. */
export function jidTime(jid: string): Micros | undefined {
  const match = JID.exec(jid);
  if (!match) return undefined;
  const [, year, month, day, hour, minute, second, micros] = match;
  return parseStamp(`${year}-${month}-${day}T${hour}:${minute}:${second}.${micros}`);
}

/** Reads a state's `start_time`: the time of day on whichever machine ran it, with no date or zone. */
export function parseTimeOfDay(value: unknown): Micros | undefined {
  const match = TIME_OF_DAY.exec(textOf(value) ?? '');
  if (!match) return undefined;
  return (Number(match[1]) * 3600 + Number(match[2]) * 60 + Number(match[3])) * SECOND + fraction(match[4]);
}

/** Reads a state's `duration`: milliseconds, as a number or as text such as `12.3 ms`. */
export function stateDuration(value: unknown): Micros | undefined {
  const millis = typeof value === 'number' ? value : parseFloat(textOf(value) ?? '');
  return millis >= 0 && millis < 1e10 ? Math.round(millis * 1000) : undefined;
}

/** A state's own account of its time. */
export interface LocalTiming {
  timeOfDay: Micros | undefined;
  duration: Micros | undefined;
}

/** A stretch of time on the master's clock. */
export interface Interval {
  start: Micros;
  end: Micros;
}

/**
 * How far a machine's clock was moved between two states, as a state that sets the time or the time zone does.
 * `window` is the length of the whole job, if it is known.
 */
function clockJump(previousStart: Micros, previousEnd: Micros, start: Micros, window: Micros | undefined): Micros {
  const gap = start - previousEnd;
  // A parallel state begins before the one above it ends.
  const distance = gap >= 0 ? gap : previousStart - start;
  if (distance < MIN_CLOCK_JUMP) return 0;
  const zones = Math.floor((gap + SECOND) / ZONE_STEP) * ZONE_STEP;
  const rest = gap - zones;
  if (window === undefined) return rest < MAX_PAUSE ? zones : 0;
  if (distance <= window) return 0;
  return rest >= 0 && rest < MAX_PAUSE ? zones : gap;
}

/**
 * Turns the times of day in `starts` into instants on the master's clock, and gives the part of the time between
 * `notBefore` and the return that the states took up. They are in the order that they ran, with NaN for what is not known.
 *
 * They keep their distances from each other, unless the clock was moved between two of them. If the machine's clock
 * differs from the master's only by a time zone, it is used as it is. If it has drifted, the last state is taken to end
 * when the return arrived.
 */
export function placeStarts(
  starts: Float64Array,
  durations: Float64Array,
  notBefore: Micros | undefined,
  end: Micros,
): Interval {
  if (starts.length === 0) return { start: notBefore ?? end, end };
  const window = notBefore === undefined ? undefined : end - notBefore;
  let expected = 0;
  for (let index = starts.length - 1; index >= 0; index--) if (starts[index]! >= 0) expected = starts[index]!;
  let moved = 0;
  let first = Infinity;
  let last = -Infinity;
  for (let index = 0; index < starts.length; index++) {
    const time = starts[index]! >= 0 ? starts[index]! - moved : expected;
    // The day that brings a state nearest to the end of the one before carries the run across midnight.
    let start = Math.abs(expected - time) < DAY / 2 ? time : time + Math.round((expected - time) / DAY) * DAY;
    const follows = index === 0 || (start >= expected && start - expected < MIN_CLOCK_JUMP);
    const jump = follows ? 0 : +clockJump(starts[index - 1]!, expected, start, window);
    moved += jump;
    starts[index] = start -= jump;
    expected = start + (durations[index]! || 0);
    if (start < first) first = start;
    if (expected > last) last = expected;
  }

  const anchored = end - last;
  const zoned = Math.floor(anchored / ZONE_STEP) * ZONE_STEP;
  const fits = notBefore === undefined ? anchored - zoned < SECOND : first + zoned >= notBefore;
  const shift = fits ? zoned : anchored;
  for (let index = 0; index < starts.length; index++) starts[index]! += shift;
  return within({ start: notBefore ?? 0, end }, first + shift, last - first);
}

/** The part of a stretch of time that lies within `bounds`. A `duration` of NaN counts as none. */
export function within(bounds: Interval, start: Micros, duration: Micros): Interval {
  return {
    start: Math.min(bounds.end, Math.max(bounds.start, start)),
    end: Math.min(bounds.end, Math.max(bounds.start, start + (duration || 0))),
  };
}

/** When each of these states ran, as `placeStarts` has it. */
export function placeOnMasterClock(timings: LocalTiming[], notBefore: Micros | undefined, end: Micros): Interval[] {
  const starts = Float64Array.from(timings, ({ timeOfDay }) => timeOfDay ?? NaN);
  const durations = Float64Array.from(timings, ({ duration }) => duration ?? NaN);
  const all = placeStarts(starts, durations, notBefore, end);
  return timings.map((_timing, index) => within(all, starts[index]!, durations[index]!));
}
