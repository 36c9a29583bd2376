/**
 * Keys, node names and state IDs repeat endlessly. Finding their bytes in a table is cheaper than making a string, and
 * a `Map` finds a string that it has seen before without hashing it again.
 */
import { BytesTable } from './bytes-table.ts';

const MAX_SHARED_BYTES = 256;

const texts = new BytesTable<string>(64);

/** The text in these bytes. One that was seen lately is the same string again. */
export function stringAt(bytes: Buffer, start: number, length: number): string {
  if (length > MAX_SHARED_BYTES) return bytes.toString(undefined, start, start + length);
  texts.begin();
  texts.add(bytes, start, length);
  return texts.find() ?? texts.keep(bytes.toString(undefined, start, start + length));
}

/** Whether `mark` stands in `bytes` at this position. */
export function hasMark(bytes: Uint8Array, at: number, mark: Uint8Array): boolean {
  for (let index = 0; index < mark.length; index++) if (bytes[at + index] !== mark[index]) return false;
  return true;
}

/** A short key as msgpack writes it. */
export const packedKey = (key: string): Buffer => Buffer.concat([Buffer.of(0xa0 + key.length), Buffer.from(key)]);
