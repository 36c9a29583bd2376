/**
 * A state run in binary: all that `states` and drift need, so that they read no row for it. Numbers are little-endian.
 *
 * | Bytes        | Field                                                                                    |
 * | ------------ | ---------------------------------------------------------------------------------------- |
 * | 8            | The time, as a double                                                                    |
 * | 4 each       | The ids of the state run, node, context and list; the numbers of states and of marks     |
 * | 1            | Flags                                                                                    |
 * | 1 each state | Its code from `durations.ts`                                                             |
 * | 4 each mark  | For a state that changed or failed: 4 times its position, plus `CHANGED` and/or `FAILED` |
 *
 * The record of a call that did not compile has one failed state, which stands in for the call.
 */
import type { Micros } from '../../salt/clock.ts';
import type { StateColumns, StateDetail } from '../../salt/facts.ts';
import type { StateRun } from '../../trees/state-run.ts';
import { NOT_RUN, putDurationCodes, WOULD_CHANGE } from './durations.ts';

const [TIME, ID, NODE, CONTEXT, LIST, STATES, MARKS, FLAGS, CODES] = [0, 8, 12, 16, 20, 24, 28, 32, 33];
const [DRY, HIGHSTATE, REMOVED, PARTIAL, SCHEDULED, INLINE_PILLAR, NOT_COMPILED, TERSE] = [1, 2, 4, 8, 16, 32, 64, 128];

export const CHANGED = 1;
export const FAILED = 2;

/** The ids that a record refers to. */
export interface RecordIds {
  id: number;
  node: number;
  context: number;
  list: number;
}

/** Whether a state changed something, failed, or both. */
export function markOf({ verdict: { outcome }, changed }: StateDetail): number {
  if (outcome === 'failed') return changed.length > 0 ? FAILED | CHANGED : FAILED;
  return outcome === 'changed' ? CHANGED : 0;
}

/** What a record's flags are made from. */
export type Traits = Pick<
  StateRun,
  'dry' | 'highstate' | 'excludes' | 'scheduled' | 'inlinePillar' | 'terse' | 'didNotCompile'
>;

const flagsOf = (run: Traits, partial: boolean): number =>
  (run.dry ? DRY : 0) |
  (run.highstate ? HIGHSTATE : 0) |
  (run.excludes || (partial && !run.terse) ? PARTIAL : 0) |
  (run.scheduled ? SCHEDULED : 0) |
  (run.inlinePillar ? INLINE_PILLAR : 0) |
  (run.didNotCompile ? NOT_COMPILED : 0) |
  (run.terse ? TERSE : 0);

/** A record that has no ids yet, with a character for each byte. */
export function encodeRecord(run: Traits & Pick<StateRun, 'time'>, results: StateColumns): string {
  const count = results.list.states.length;
  const { details } = results;
  let end = CODES + count;
  const bytes = Buffer.allocUnsafe(end + 4 * details.length).fill(0, ID, STATES);
  putDurationCodes(results.durations, bytes, CODES);
  for (let at = 0; at < details.length; at++) {
    const { index, verdict } = details[at]!;
    const mark = markOf(details[at]!);
    if (verdict.result === 'skip') bytes[CODES + index] = NOT_RUN;
    else if (verdict.outcome === 'would_change') bytes[CODES + index] = WOULD_CHANGE;
    else if (mark !== 0) end = bytes.writeUInt32LE(index * 4 + mark, end);
  }
  bytes.writeDoubleLE(Math.round(run.time), TIME);
  bytes.writeUInt32LE(count, STATES);
  bytes.writeUInt32LE((end - CODES - count) / 4, MARKS);
  bytes[FLAGS] = flagsOf(run, results.partial);
  return bytes.toString('latin1', 0, end);
}

/** Writes the ids into a record's bytes. */
export function recordWithIds(bytes: Buffer, ids: RecordIds): StateRunRecord {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  view.setUint32(ID, ids.id, true);
  view.setUint32(NODE, ids.node, true);
  view.setUint32(CONTEXT, ids.context, true);
  view.setUint32(LIST, ids.list, true);
  return new StateRunRecord(view);
}

/** A record, in place in its bytes. */
export class StateRunRecord {
  // With `declare` a field is not first undefined, so V8 keeps it as a number.
  declare readonly bytes: DataView;
  declare readonly start: number;
  declare readonly id: number;
  declare readonly node: number;
  declare readonly context: number;
  declare readonly list: number;
  declare readonly markCount: number;
  /** Where the next record begins. */
  declare readonly end: number;

  constructor(bytes: DataView, start = 0) {
    this.bytes = bytes;
    this.start = start;
    this.id = bytes.getUint32(start + ID, true);
    this.node = bytes.getUint32(start + NODE, true);
    this.context = bytes.getUint32(start + CONTEXT, true);
    this.list = bytes.getUint32(start + LIST, true);
    this.markCount = bytes.getUint32(start + MARKS, true);
    this.end = start + CODES + bytes.getUint32(start + STATES, true) + 4 * this.markCount;
  }

  /** As a field, it would be a second object to allocate for each record. */
  get time(): Micros {
    return this.bytes.getFloat64(this.start + TIME, true);
  }

  get dry(): boolean {
    return this.#has(DRY);
  }

  get highstate(): boolean {
    return this.#has(HIGHSTATE);
  }

  get didNotCompile(): boolean {
    return this.#has(NOT_COMPILED);
  }

  /** It has only the states that changed or failed. */
  get terse(): boolean {
    return this.#has(TERSE);
  }

  /** It is real, and its states ran. */
  get ranStates(): boolean {
    return !this.#has(DRY | NOT_COMPILED);
  }

  /** It is real, and neither its call nor saved output left states out, other than by `terse`. */
  get whole(): boolean {
    return !this.#has(DRY | PARTIAL | NOT_COMPILED);
  }

  get wholeHighstate(): boolean {
    return this.highstate && this.whole;
  }

  /** It is a real highstate or scheduled run with no inline pillar, so a change in it is not a release. */
  get routine(): boolean {
    return this.#has(HIGHSTATE | SCHEDULED) && !this.#has(DRY | INLINE_PILLAR);
  }

  get removed(): boolean {
    return this.#has(REMOVED);
  }

  get hasFailure(): boolean {
    for (let at = 0; at < this.markCount; at++) if (this.mark(at) & FAILED) return true;
    return false;
  }

  /** With `failhard` a run stops at such a state, and the return does not say whether it did. */
  get endsInFailure(): boolean {
    const last = this.markCount > 0 ? this.mark(this.markCount - 1) : 0;
    return (last & FAILED) !== 0 && last >>> 2 === this.#codes().length - 1;
  }

  get ranAnyState(): boolean {
    return this.#codes().some((code) => code !== NOT_RUN);
  }

  get stateCount(): number {
    return this.bytes.getUint32(this.start + STATES, true);
  }

  /** Where the states' codes begin in `bytes`. */
  get codesStart(): number {
    return this.start + CODES;
  }

  code(position: number): number {
    return this.bytes.getUint8(this.codesStart + position);
  }

  /** One of its marks, which are in the order of their states. */
  mark(at: number): number {
    return this.bytes.getUint32(this.end - 4 * (this.markCount - at), true);
  }

  /** Calls `visit` for each state that changed or failed, in order. */
  forEachMark(visit: (position: number, mark: number) => void): void {
    for (let at = 0; at < this.markCount; at++) visit(this.mark(at) >>> 2, this.mark(at) & 3);
  }

  /** Calls `visit` for each state that has a code, in order. */
  forEachWith(code: number, visit: (position: number) => void): void {
    const codes = this.#codes();
    for (let at = codes.indexOf(code); at >= 0; at = codes.indexOf(code, at + 1)) visit(at);
  }

  writeFlags(run: Traits, partial: boolean): void {
    this.bytes.setUint8(this.start + FLAGS, flagsOf(run, partial));
  }

  /** Changes the bytes, and not this object. */
  writeNode(id: number): void {
    this.bytes.setUint32(this.start + NODE, id, true);
  }

  /** Changes the bytes, and not this object. */
  writeContext(id: number): void {
    this.bytes.setUint32(this.start + CONTEXT, id, true);
  }

  /** It keeps its place, so that the records after it keep theirs. */
  remove(): void {
    this.bytes.setUint8(this.start + FLAGS, REMOVED);
  }

  #has(flags: number): boolean {
    return (this.bytes.getUint8(this.start + FLAGS) & flags) !== 0;
  }

  #codes(): Buffer {
    const { buffer, byteOffset } = this.bytes;
    return Buffer.from(buffer, byteOffset + this.codesStart, this.end - 4 * this.markCount - this.codesStart);
  }
}
