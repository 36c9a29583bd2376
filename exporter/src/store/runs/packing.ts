/** Compresses the JSON of a run's rows. */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { free } from '../free.ts';

/** zlib's default buffers are made for long texts, and most records are short. */
const CHUNK_BYTES = 2048;
/** So are its tables, which take longer to clear than a short text takes to compress. */
const SHORT = { chars: 7000, options: { windowBits: 13, memLevel: 6 } };

const bytesOf = (text: string | undefined): Buffer | undefined => (text === undefined ? undefined : Buffer.from(text));

/** A dictionary is text that the JSON is likely to repeat. `unpack` needs the same one. */
export function pack(json: string, { dictionary, level }: { dictionary?: string; level?: number } = {}): Buffer {
  const isShort = json.length + (dictionary?.length ?? 0) < SHORT.chars;
  const bytes = Buffer.from(json);
  const options = { chunkSize: CHUNK_BYTES, level, dictionary: bytesOf(dictionary), ...(isShort && SHORT.options) };
  const packed = deflateRawSync(bytes, options);
  if (!isShort) free([bytes]);
  return packed;
}

export const unpackText = (packed: Buffer, dictionary?: string): string =>
  inflateRawSync(packed, {
    dictionary: bytesOf(dictionary),
    chunkSize: Math.max(CHUNK_BYTES, 8 * packed.length),
  }).toString();

export const unpack = <T>(packed: Buffer, dictionary?: string): T => JSON.parse(unpackText(packed, dictionary)) as T;
