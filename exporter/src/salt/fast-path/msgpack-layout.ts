/** What the first byte of a msgpack value says about its size, for the readers that step over values. */

/** Returned by `skipValue` for a byte that starts no msgpack value. */
export const INVALID = -1;

/** The whole size of each value whose first byte alone fixes it; 0 for the rest. */
const FIXED_SIZE = new Uint8Array(256);
FIXED_SIZE.fill(1, 0x00, 0x80).fill(1, 0xe0);
for (let length = 0; length < 32; length++) FIXED_SIZE[0xa0 + length] = 1 + length;
FIXED_SIZE[0x80] = FIXED_SIZE[0x90] = 1;
FIXED_SIZE.set([1, 0, 1, 1], 0xc0);
FIXED_SIZE.set([5, 9, 2, 3, 5, 9, 2, 3, 5, 9, 3, 4, 6, 10, 18], 0xca);

/** How many bytes of length follow each first byte. */
const LENGTH_BYTES = new Uint8Array(256);
LENGTH_BYTES.set([1, 2, 4, 1, 2, 4], 0xc4);
LENGTH_BYTES.set([1, 2, 4, 2, 4, 2, 4], 0xd9);

/** Whether the value is a map. */
export const isMapHead = (head: number): boolean => (head & 0xf0) === 0x80 || head === 0xde || head === 0xdf;
/** Whether the value is a list. */
export const isListHead = (head: number): boolean => (head & 0xf0) === 0x90 || head === 0xdc || head === 0xdd;
/** Whether the value is a string of under 32 bytes, whose length is in this byte. */
export const isShortStringHead = (head: number): boolean => (head & 0xe0) === 0xa0;
/** Whether the value is a string. */
export const isStringHead = (head: number): boolean => isShortStringHead(head) || (head >= 0xd9 && head <= 0xdb);
/** Whether the value is binary data. */
export const isBinaryHead = (head: number): boolean => head >= 0xc4 && head <= 0xc6;

/** Where the content of the string, binary, list or map at `at` starts. */
export const contentStart = (bytes: Uint8Array, at: number): number => at + 1 + LENGTH_BYTES[bytes[at]!]!;

/** The bytes in the string or binary, or the items in the list or map, at `at`. */
export function lengthAt(bytes: Uint8Array, at: number): number {
  const head = bytes[at]!;
  if (head < 0xc0) return head >= 0xa0 ? head & 0x1f : head & 0x0f;
  let length = 0;
  for (let index = 1; index <= LENGTH_BYTES[head]!; index++) length = length * 256 + bytes[at + index]!;
  return length;
}

/** The size of a value that its first two bytes give, as they do for most. 0 for any other. */
export function smallSize(bytes: Uint8Array, at: number): number {
  const head = bytes[at]!;
  return head === 0xd9 ? 2 + bytes[at + 1]! : FIXED_SIZE[head]!;
}

/** How many values lie directly inside the one at `at`. A map's keys count too. */
export function valuesInside(bytes: Uint8Array, at: number): number {
  const head = bytes[at]!;
  return isMapHead(head) ? 2 * lengthAt(bytes, at) : isListHead(head) ? lengthAt(bytes, at) : 0;
}

/** Where the next value begins: the first inside the one at `at`, or else the one after it. */
export function nextValue(bytes: Uint8Array, at: number): number {
  const head = bytes[at]!;
  const size = FIXED_SIZE[head]!;
  if (size) return at + size;
  if (head === 0xc1) return INVALID;
  const start = contentStart(bytes, at);
  if (head < 0xa0 || head >= 0xdc || start > bytes.length) return start;
  // An ext value has one byte of type after its length.
  return start + lengthAt(bytes, at) + (head >= 0xc7 && head <= 0xc9 ? 1 : 0);
}

/**
 * The position after the value at `at`, without building it and at any depth. If the value is cut off, the result is
 * past `end`, and is the least that has to arrive before it is worth asking again.
 */
export function skipValue(bytes: Uint8Array, at: number, end: number): number {
  for (let left = 1; left > 0; left--) {
    if (at >= end) return at + 1;
    const size = FIXED_SIZE[bytes[at]!]!;
    if (size) {
      at += size;
      continue;
    }
    const next = nextValue(bytes, at);
    if (next === INVALID || next > end) return next;
    left += valuesInside(bytes, at);
    at = next;
  }
  return at;
}
