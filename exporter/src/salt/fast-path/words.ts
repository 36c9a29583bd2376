/** Reads bytes four at a time, which makes hashing and comparing them several times faster. */

let viewed: Uint8Array | undefined;
let view = new DataView<ArrayBufferLike>(new ArrayBuffer(0));
let offset = 0;

/** Makes the functions below read from these bytes. Events in a row mostly lie in one buffer, and share its view. */
export function readFrom(bytes: Uint8Array): void {
  if (bytes === viewed) return;
  const { buffer } = (viewed = bytes);
  if (buffer !== view.buffer) view = new DataView(buffer);
  offset = bytes.byteOffset;
}

/** A view of the whole buffer that these bytes lie in. */
export const dataViewOf = (bytes: Uint8Array): DataView => (readFrom(bytes), view);

/** Where the bytes begin in that view. */
export const offsetInView = (): number => offset;

/** The four bytes at this position, as a number. */
export const wordAt = (at: number): number => view.getInt32(offset + at, true);

/** The last four of so many bytes, or all of them if they are fewer. */
export function lastWord(start: number, length: number): number {
  if (length >= 4) return wordAt(start + length - 4);
  let word = 0;
  for (let index = 0; index < length; index++) word = (word << 8) | view.getUint8(offset + start + index);
  return word;
}

/** The eight bytes at this position, as msgpack writes a float. */
export const floatAt = (at: number): number => view.getFloat64(offset + at);

/** Mixes one more word into a hash. */
export function mix(hash: number, word: number): number {
  const mixed = Math.imul(hash ^ word, 0x9e3779b1);
  return mixed ^ (mixed >>> 15);
}
