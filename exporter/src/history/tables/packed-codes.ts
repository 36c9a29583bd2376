/**
 * A record's codes in five bits each. A state seldom takes over three times its usual time, or under a third of it, so its
 * code is stored as the steps above its floor, which is the lowest code in that range. Any one can be read without the others.
 *
 * The steps come first, lowest bit first. Then come the exceptions, in order: two bytes for a position, and one for its code.
 * `WOULD_CHANGE` is always an exception, so it is found without reading the steps.
 */
import { NOT_RUN, WOULD_CHANGE } from './durations.ts';

/** In place of steps: the code is among the exceptions. */
const EXCEPTION = 31;
export const EXCEPTION_BYTES = 3;

export const stepBytes = (states: number): number => (5 * states + 7) >>> 3;

/** The floors for states that usually have these codes. */
export const floorsAround = (codes: Uint8Array): Uint8Array =>
  codes.map((code) => Math.min(Math.max(code - (EXCEPTION >> 1), 0), NOT_RUN + 1 - EXCEPTION));

/** Packs the codes at `from`. Returns the number of exceptions, or nothing if there are more than `most`. */
export function packCodes(
  codes: Uint8Array,
  from: number,
  floors: Uint8Array,
  packed: Buffer,
  start: number,
  most: number,
): number | undefined {
  const exceptionsStart = start + stepBytes(floors.length);
  let exceptions = 0;
  let waiting = 0;
  let bits = 0;
  for (let at = 0; at < floors.length; at++) {
    const code = codes[from + at]!;
    let steps = code - floors[at]!;
    if (steps < 0 || steps >= EXCEPTION || code === WOULD_CHANGE) {
      if (exceptions === most) return undefined;
      packed.writeUIntLE(at | (code << 16), exceptionsStart + EXCEPTION_BYTES * exceptions++, EXCEPTION_BYTES);
      steps = EXCEPTION;
    }
    waiting |= steps << bits;
    if ((bits += 5) < 8) continue;
    packed[start++] = waiting;
    waiting >>>= 8;
    bits -= 8;
  }
  if (bits > 0) packed[start] = waiting;
  return exceptions;
}

/** It reads the byte in which they end and the one before, so it never reads past a record. */
function stepsAt(bytes: DataView, start: number, position: number): number {
  const last = 5 * position + 4;
  return (bytes.getUint16(start + (last >>> 3) - 1, true) >>> ((last & 7) + 4)) & 31;
}

function exceptionAt(bytes: DataView, first: number, position: number): number {
  let at = first;
  while (bytes.getUint16(at, true) !== position) at += EXCEPTION_BYTES;
  return bytes.getUint8(at + 2);
}

export function packedCode(bytes: DataView, start: number, floors: Uint8Array, position: number): number {
  const steps = stepsAt(bytes, start, position);
  if (steps !== EXCEPTION) return floors[position]! + steps;
  return exceptionAt(bytes, start + stepBytes(floors.length), position);
}

/** Where the counts of each of a list's states begin. */
export interface CountOffsets {
  offsets: Int32Array;
  /** Each plus its state's floor, once that has been needed. */
  ofFloors: Int32Array | undefined;
}

const withFloors = (offsets: Int32Array, floors: Uint8Array): Int32Array =>
  offsets.map((offset, at) => offset + floors[at]!);

/** Adds `by` at each state's offset plus its code. An exception is first counted as its steps, which can reach code 256. */
export function countPackedCodes(
  counts: Int32Array,
  list: CountOffsets,
  by: number,
  bytes: DataView,
  start: number,
  floors: Uint8Array,
  exceptions: number,
): void {
  const { offsets } = list;
  const ofFloors = (list.ofFloors ??= withFloors(offsets, floors));
  const { length } = ofFloors;
  let at = 0;
  for (; at + 3 < length; at += 4) {
    const last = 5 * at + 19;
    const steps = bytes.getInt32(start + (last >>> 3) - 3, true) >>> ((last & 7) + 5);
    counts[(ofFloors[at]! + (steps & 31)) | 0]! += by;
    counts[(ofFloors[at + 1]! + ((steps >>> 5) & 31)) | 0]! += by;
    counts[(ofFloors[at + 2]! + ((steps >>> 10) & 31)) | 0]! += by;
    counts[(ofFloors[at + 3]! + ((steps >>> 15) & 31)) | 0]! += by;
  }
  for (; at < length; at++) counts[ofFloors[at]! + stepsAt(bytes, start, at)]! += by;
  for (let next = start + stepBytes(length); exceptions-- > 0; next += EXCEPTION_BYTES) {
    const position = bytes.getUint16(next, true);
    counts[ofFloors[position]! + EXCEPTION]! -= by;
    counts[offsets[position]! + bytes.getUint8(next + 2)]! += by;
  }
}
