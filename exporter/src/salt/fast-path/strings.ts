/** Keys, node names and state IDs repeat endlessly, and comparing bytes is cheaper than making a string. */

const MAX_SHARED_BYTES = 24;
const SLOTS = 4096;
const texts = new Array<string>(SLOTS).fill('');
/** For each slot, the length of its text and then its bytes. */
const known = new Uint8Array(SLOTS * (1 + MAX_SHARED_BYTES));

/** The text in these bytes. A short one that was seen lately is the same string again. */
export function stringAt(bytes: Buffer, start: number, length: number): string {
  if (length > MAX_SHARED_BYTES) return bytes.toString(undefined, start, start + length);
  if (length === 0) return '';
  // Names that look alike mostly differ at their end, so a few bytes spread them well enough.
  const last = start + length - 1;
  let hash = length * 31 + bytes[start + (length >> 1)]!;
  for (let at = Math.max(start, last - 3); at <= last; at++) hash = (hash * 31 + bytes[at]!) | 0;
  const slot = hash & (SLOTS - 1);
  const first = slot * (1 + MAX_SHARED_BYTES) + 1;
  let same = 0;
  while (same < length && known[first + same] === bytes[start + same]) same++;
  if (same === length && known[first - 1] === length) return texts[slot]!;
  known[first - 1] = length;
  for (; same < length; same++) known[first + same] = bytes[start + same]!;
  return (texts[slot] = bytes.toString(undefined, start, start + length));
}

/** Whether `mark` stands in `bytes` at this position. */
export function hasMark(bytes: Uint8Array, at: number, mark: Uint8Array): boolean {
  for (let index = 0; index < mark.length; index++) if (bytes[at + index] !== mark[index]) return false;
  return true;
}

/** A short key as msgpack writes it. */
export const packedKey = (key: string): Buffer => Buffer.concat([Buffer.of(0xa0 + key.length), Buffer.from(key)]);
