/**
 * Keys, node names and state IDs repeat endlessly. Finding their bytes in a table is cheaper than making a string, and
 * a `Map` finds a string that it has seen before without hashing it again.
 */
import { lastWord, mix, readFrom, wordAt } from './words.ts';

const MAX_SHARED_BYTES = 256;
const MAX_TEXTS = 16_384;
const SLOTS = 4 * MAX_TEXTS;
/** Bounds the work for a string, whatever a minion sends. */
const MAX_PROBES = 8;

const texts: string[] = [];
/** For each text: its position in `texts`, its length in bytes, and its words. The first entry starts at 1. */
const entries = new Int32Array(16 * MAX_TEXTS);
/** Positions in `entries`, or 0. */
const slots = new Int32Array(SLOTS);
let used = 1;

/** The text in these bytes. One that was seen lately is the same string again. */
export function stringAt(bytes: Buffer, start: number, length: number): string {
  if (length > MAX_SHARED_BYTES) return bytes.toString(undefined, start, start + length);
  if (texts.length === MAX_TEXTS || used > entries.length - MAX_SHARED_BYTES) forgetAll();
  readFrom(bytes);
  // The bytes are written as a new entry, which is kept only if no earlier one is the same.
  let end = used + 1;
  let hash = (entries[end++] = length);
  for (let at = start; at < start + length - 4; at += 4) hash = mix(hash, (entries[end++] = wordAt(at)));
  hash = mix(hash, (entries[end++] = lastWord(start, length)));
  let slot = hash & (SLOTS - 1);
  for (let probes = 1; probes < MAX_PROBES && slots[slot] !== 0; probes++, slot = (slot + 1) & (SLOTS - 1)) {
    const entry = slots[slot]!;
    let same = 1;
    while (used + same < end && entries[entry + same] === entries[used + same]) same++;
    if (used + same === end) return texts[entries[entry]!]!;
  }
  const text = bytes.toString(undefined, start, start + length);
  entries[used] = texts.push(text) - 1;
  slots[slot] = used;
  used = end;
  return text;
}

function forgetAll(): void {
  texts.length = 0;
  slots.fill(0);
  used = 1;
}

/** Whether `mark` stands in `bytes` at this position. */
export function hasMark(bytes: Uint8Array, at: number, mark: Uint8Array): boolean {
  for (let index = 0; index < mark.length; index++) if (bytes[at + index] !== mark[index]) return false;
  return true;
}

/** A short key as msgpack writes it. */
export const packedKey = (key: string): Buffer => Buffer.concat([Buffer.of(0xa0 + key.length), Buffer.from(key)]);
