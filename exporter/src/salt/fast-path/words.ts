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

/** The four bytes at this position, as a number. */
export const wordAt = (at: number): number => view.getInt32(offset + at, true);

/** The last four of so many bytes, or all of them if they are fewer. */
export function lastWord(start: number, length: number): number {
  if (length >= 4) return wordAt(start + length - 4);
  let word = 0;
  for (let index = 0; index < length; index++) word = (word << 8) | view.getUint8(offset + start + index);
  return word;
}

/** The bytes from `start` to `end`, as their length and their words. */
export function wordsOf(start: number, end: number): number[] {
  const words = [end - start];
  for (let at = start; at < end - 4; at += 4) words.push(wordAt(at));
  words.push(lastWord(start, end - start));
  return words;
}

/** If `words` has what `wordsOf` would give at `from`, the position after that, and otherwise -1. */
export function afterWords(start: number, end: number, words: readonly number[], from: number): number {
  let word = from;
  if (words[word++] !== end - start) return -1;
  for (let at = start; at < end - 4; at += 4) if (words[word++] !== wordAt(at)) return -1;
  return words[word++] === lastWord(start, end - start) ? word : -1;
}

/** The eight bytes at this position, as msgpack writes a float. */
export const floatAt = (at: number): number => view.getFloat64(offset + at);

/** Mixes one more word into a hash. */
export function mix(hash: number, word: number): number {
  const mixed = Math.imul(hash ^ word, 0x9e3779b1);
  return mixed ^ (mixed >>> 15);
}
