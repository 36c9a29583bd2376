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
 * Most records are packed. Their codes are those of `packed-codes.ts`, and in place of the two numbers they have:
 *
 * | Bytes  | Field                                   |
 * | ------ | --------------------------------------- |
 * | 1 each | The numbers of marks and of exceptions  |
 * | 2      | The number of states, plus `PACKED`     |
 * | 4      | The id of their floors: see `floors.ts` |
 *
 * The record of a call that did not compile has one failed state, which stands in for the call.
 */
import type { Micros } from '../../salt/clock.ts';
import type { StateColumns, StateDetail } from '../../salt/facts.ts';
import type { StateRun } from '../../trees/state-run.ts';
import { NOT_RUN, putDurationCodes, WOULD_CHANGE } from './durations.ts';
import {
  type CountOffsets,
  countPackedCodes,
  EXCEPTION_BYTES,
  packCodes,
  packedCode,
  stepBytes,
} from './packed-codes.ts';

const [TIME, ID, NODE, CONTEXT, LIST, STATES, MARKS, FLAGS, CODES] = [0, 8, 12, 16, 20, 24, 28, 32, 33];
const [PACKED_MARKS, EXCEPTIONS, PACKED_STATES, FLOORS] = [24, 25, 26, 28];
const PACKED = 0x8000;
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

/** A row of `history_floors`. */
export interface Floors {
  id: number;
  codes: Uint8Array;
}

/** Gives the codes of the floors with an id. */
export type FloorReader = (id: number) => Uint8Array;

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
  return new StateRunRecord(view, 0, undefined);
}

/** A record's bytes packed, or as they are if that is no longer. */
export function packRecord(bytes: Buffer, { id, codes: floors }: Floors): Buffer {
  const [states, marks] = [bytes.readUInt32LE(STATES), bytes.readUInt32LE(MARKS)];
  if (states !== floors.length || states >= PACKED || marks > 255) return bytes;
  const packed = Buffer.allocUnsafe(bytes.length);
  const most = Math.min(Math.floor((states - stepBytes(states)) / EXCEPTION_BYTES), 255);
  const exceptions = packCodes(bytes, CODES, floors, packed, CODES, most);
  if (exceptions === undefined) return bytes;
  for (let at = 0; at < CODES; at++) packed[at] = bytes[at]!;
  packed[PACKED_MARKS] = marks;
  packed[EXCEPTIONS] = exceptions;
  packed.writeUInt16LE(PACKED + states, PACKED_STATES);
  packed.writeUInt32LE(id, FLOORS);
  let end = CODES + stepBytes(states) + EXCEPTION_BYTES * exceptions;
  for (let at = CODES + states; at < bytes.length; at++) packed[end++] = bytes[at]!;
  return packed.subarray(0, end);
}

/** Reading four codes at once makes it almost twice as fast. */
function countCodes(counts: Int32Array, offsets: Int32Array, by: number, bytes: DataView, start: number): void {
  const { length } = offsets;
  let at = 0;
  for (; at + 3 < length; at += 4) {
    const codes = bytes.getInt32(start + at, true);
    counts[(offsets[at]! + (codes & 255)) | 0]! += by;
    counts[(offsets[at + 1]! + ((codes >>> 8) & 255)) | 0]! += by;
    counts[(offsets[at + 2]! + ((codes >>> 16) & 255)) | 0]! += by;
    counts[(offsets[at + 3]! + (codes >>> 24)) | 0]! += by;
  }
  for (; at < length; at++) counts[offsets[at]! + bytes.getUint8(start + at)]! += by;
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
  /** Only a packed record has it. */
  declare private readonly floorsOf: FloorReader | undefined;
  /** They are read with the first code, which many questions never need. */
  declare private floors: Uint8Array | undefined;

  constructor(bytes: DataView, start: number, floorsOf: FloorReader | undefined) {
    this.bytes = bytes;
    this.start = start;
    this.id = bytes.getUint32(start + ID, true);
    this.node = bytes.getUint32(start + NODE, true);
    this.context = bytes.getUint32(start + CONTEXT, true);
    this.list = bytes.getUint32(start + LIST, true);
    const states = bytes.getUint16(start + PACKED_STATES, true) - PACKED;
    const isPacked = states >= 0;
    const codeBytes = isPacked
      ? stepBytes(states) + EXCEPTION_BYTES * bytes.getUint8(start + EXCEPTIONS)
      : bytes.getUint32(start + STATES, true);
    this.markCount = isPacked ? bytes.getUint8(start + PACKED_MARKS) : bytes.getUint32(start + MARKS, true);
    this.end = start + CODES + codeBytes + 4 * this.markCount;
    this.floorsOf = isPacked ? floorsOf : undefined;
    this.floors = undefined;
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
    return (last & FAILED) !== 0 && last >>> 2 === this.stateCount - 1;
  }

  get ranAnyState(): boolean {
    for (let at = 0; at < this.stateCount; at++) if (this.code(at) !== NOT_RUN) return true;
    return false;
  }

  get stateCount(): number {
    const { bytes, start } = this;
    return this.floorsOf
      ? bytes.getUint16(start + PACKED_STATES, true) - PACKED
      : bytes.getUint32(start + STATES, true);
  }

  code(position: number): number {
    if (this.floorsOf === undefined) return this.bytes.getUint8(this.start + CODES + position);
    return packedCode(this.bytes, this.start + CODES, this.floors ?? this.#readFloors(), position);
  }

  /** Adds `by` at each state's offset plus its code. `counts` needs room for 257 at each offset. */
  countCodes(counts: Int32Array, list: CountOffsets, by: number): void {
    const { bytes, start } = this;
    if (this.floorsOf === undefined) return countCodes(counts, list.offsets, by, bytes, start + CODES);
    const floors = this.floors ?? this.#readFloors();
    countPackedCodes(counts, list, by, bytes, start + CODES, floors, bytes.getUint8(start + EXCEPTIONS));
  }

  /** One of its marks, which are in the order of their states. */
  mark(at: number): number {
    return this.bytes.getUint32(this.end - 4 * (this.markCount - at), true);
  }

  /** Calls `visit` for each state that changed or failed, in order. */
  forEachMark(visit: (position: number, mark: number) => void): void {
    for (let at = 0; at < this.markCount; at++) visit(this.mark(at) >>> 2, this.mark(at) & 3);
  }

  /** Calls `visit` for each state that would change, in order. */
  forEachWouldChange(visit: (position: number) => void): void {
    const { bytes, start, stateCount } = this;
    if (this.floorsOf) {
      const end = this.end - 4 * this.markCount;
      for (let at = start + CODES + stepBytes(stateCount); at < end; at += EXCEPTION_BYTES)
        if (bytes.getUint8(at + 2) === WOULD_CHANGE) visit(bytes.getUint16(at, true));
      return;
    }
    const codes = Buffer.from(bytes.buffer, bytes.byteOffset + start + CODES, stateCount);
    for (let at = codes.indexOf(WOULD_CHANGE); at >= 0; at = codes.indexOf(WOULD_CHANGE, at + 1)) visit(at);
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

  #readFloors(): Uint8Array {
    return (this.floors = this.floorsOf!(this.bytes.getUint32(this.start + FLOORS, true)));
  }
}
