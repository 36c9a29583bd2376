/**
 * Most states return the same bytes every time, but for their start, duration and order. A template has those bytes, so
 * such a state is read by comparing, eight bytes at a time.
 */
import { stateDuration } from '../clock.ts';
import { LAST_POSITION, NO_TEMPLATE, type StateTemplate } from '../state-rows.ts';
import type { KnownState } from '../known-states.ts';
import { after } from './decode.ts';
import { offsetInView, dataViewOf } from './words.ts';

/** The values that a template leaves out. `END` follows its last bytes. */
export const [START_TIME, DURATION, ORDER, END] = [0, 1, 2, 3];
/** The most that is read of such a value. */
const GAP_BYTES = 16;

const MAX_TEMPLATE_BYTES = 4096;

/**
 * All templates, one after another. A return's states are thus read from memory in a row, which the processor fetches
 * ahead. For each stretch, a template has the length, the bytes as floats of which the last overlaps those before, and
 * what follows. That is room for about 25,000, and when it is full it starts again.
 */
const templates = new Float64Array(2 ** 20);
let used = 0;
/** A `StateTemplate` is this much more than its position, so one from before the last start is less than this. */
let first = 0;

/** Whether a template has been overwritten. */
export const isLost = (template: StateTemplate): boolean => template !== NO_TEMPLATE && template < first;

/** Keeps the bytes from `start` to `end`. `gaps` has the position of each value that is left out, by its kind. */
export function saveTemplate(bytes: Buffer, start: number, end: number, gaps: readonly number[]): StateTemplate {
  if (end - start > MAX_TEMPLATE_BYTES) return NO_TEMPLATE;
  if (used + MAX_TEMPLATE_BYTES > templates.length) [first, used] = [first + used, 0];
  const view = dataViewOf(bytes);
  const offset = offsetInView();
  let next = used;
  let from = start;
  for (const to of [...gaps.filter((at) => at > start).sort((a, b) => a - b), end]) {
    templates[next++] = to - from;
    for (let at = from; at < to; at += 8) {
      const float = to < 8 ? NaN : view.getFloat64(offset + Math.min(at, to - 8), true);
      // As floats, two zeros are equal and NaN is not.
      if (!float) return NO_TEMPLATE;
      templates[next++] = float;
    }
    templates[next++] = to === end ? END : gaps.indexOf(to);
    if (to < end) from = after(bytes, to);
  }
  const template = first + used;
  used = next;
  return template;
}

/** A `start_time` as msgpack writes it, in words of four bytes. */
const [HOURS, MINUTES, SECONDS, MICROS] = ['\xaf00:', '00:0', '0.00', '0000'].map((form) =>
  Buffer.from(form, 'latin1').readInt32LE(),
) as [number, number, number, number];

/** Puts the time of day at `at` into a column, unless it is not written in the usual form. V8 would allocate a result. */
export function putTimeOfDay(view: DataView, at: number, column: Float64Array, index: number): boolean {
  // In the usual form, this leaves 0 for each mark and 0 to 9 for each digit.
  const a = view.getInt32(at, true) ^ HOURS;
  const b = view.getInt32(at + 4, true) ^ MINUTES;
  const c = view.getInt32(at + 8, true) ^ SECONDS;
  const d = view.getInt32(at + 12, true) ^ MICROS;
  const marks = (a & 0xff0000ff) | (b & 0xff0000) | (c & 0xff00);
  const overNine = (a | b | c | d | (a + 0x6060606) | (b + 0x6060606) | (c + 0x6060606) | (d + 0x6060606)) & 0xf0f0f0f0;
  if (marks !== 0 || overNine !== 0) return false;
  const minutes = (((a >> 8) & 15) * 10 + (a >> 16)) * 60 + (b & 15) * 10 + ((b >> 8) & 15);
  const millis = (minutes * 60 + (b >> 24) * 10 + (c & 15)) * 1000 + ((c >> 16) & 15) * 100 + (c >> 24) * 10 + (d & 15);
  column[index] = millis * 1000 + ((d >> 8) & 15) * 100 + ((d >> 16) & 15) * 10 + (d >> 24);
  return true;
}

/** What `readUnchanged` fills of a `StateTable`. */
interface Columns {
  readonly known: KnownState[];
  readonly starts: Float64Array;
  readonly durations: Float64Array;
  readonly positions: Float64Array;
  readonly counts: { total: number };
  readonly expected: KnownState | undefined;
}

/**
 * Adds states to a table for as long as each has the template of the one that is expected, and gives the position after
 * them. Nearly all of a busy bus goes through this loop, so it calls next to nothing.
 */
export function readUnchanged(bytes: Buffer, start: number, table: Columns): number {
  const view = dataViewOf(bytes);
  const offset = offsetInView();
  const limit = offset + bytes.length - GAP_BYTES;
  const { known, starts, durations, positions } = table;
  let done = offset + start;
  let index = table.counts.total;
  states: for (
    let state = table.expected;
    state && state.template >= first && index < known.length;
    state = state.next
  ) {
    let at = done;
    starts[index] = durations[index] = NaN;
    positions[index] = LAST_POSITION;
    for (let next = (state.template - first) | 0; ;) {
      const end = at + (templates[next++]! | 0);
      if (end > limit || end < offset + 8) break states;
      for (; at < end - 8; at += 8) if (templates[next++] !== view.getFloat64(at, true)) break states;
      if (at < end && templates[next++] !== view.getFloat64(end - 8, true)) break states;
      const gap = templates[next++]! | 0;
      at = end;
      if (gap === END) break;
      const head = view.getUint8(at);
      if (gap === START_TIME) {
        if (!putTimeOfDay(view, at, starts, index)) break states;
        at += 16;
        continue;
      }
      const size = head < 0x80 ? 1 : head === 0xcc ? 2 : head === 0xcd ? 3 : head === 0xcb ? 9 : 0;
      if (size === 0) break states;
      const value =
        size === 9 ? view.getFloat64(at + 1) : size === 3 ? view.getUint16(at + 1) : view.getUint8(at + size - 1);
      if (gap === DURATION) durations[index] = stateDuration(value) ?? NaN;
      else positions[index] = value;
      at += size;
    }
    known[index++] = state;
    done = at;
  }
  table.counts.total = index;
  return done - offset;
}
