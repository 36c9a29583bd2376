/** Compresses the JSON of a run's rows. Each is too short to compress alone, so deflate gets a dictionary. */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { bytesOf } from '../sql/connection.ts';

/** zlib's default buffers are made for long texts, and most records are short. */
const CHUNK_BYTES = 2048;

export const pack = (json: string, dictionary: string, how?: 'quickly'): Buffer =>
  deflateRawSync(json, { dictionary: Buffer.from(dictionary), chunkSize: CHUNK_BYTES, level: how && 1 });

export function unpack<T>(packed: ArrayBuffer | Uint8Array, dictionary: string): T {
  const bytes = inflateRawSync(bytesOf(packed), {
    dictionary: Buffer.from(dictionary),
    chunkSize: Math.max(CHUNK_BYTES, 8 * packed.byteLength),
  });
  return JSON.parse(bytes.toString()) as T;
}
