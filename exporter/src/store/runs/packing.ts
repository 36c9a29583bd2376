/** Compresses the JSON of a run's rows. Each is too short to compress alone, so deflate gets a dictionary. */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { bytesOf } from '../sql/connection.ts';

/** zlib's default buffers are made for long texts, and most records are short. */
const CHUNK_BYTES = 2048;

export const pack = (value: unknown, dictionary: string): Buffer =>
  deflateRawSync(JSON.stringify(value), { dictionary: Buffer.from(dictionary), chunkSize: CHUNK_BYTES });

export function unpack<T>(packed: ArrayBuffer | Uint8Array, dictionary: string): T {
  const bytes = inflateRawSync(bytesOf(packed), { dictionary: Buffer.from(dictionary), chunkSize: CHUNK_BYTES });
  return JSON.parse(bytes.toString()) as T;
}
