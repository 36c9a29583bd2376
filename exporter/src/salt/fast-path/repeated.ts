/** Each return of a job repeats its arguments. They are decoded once, and need only one search for secrets. */
import { after, valueAt } from './decode.ts';
import { hasMark } from './strings.ts';

const MAX_BYTES = 1024;

let last: { bytes: Buffer; value: unknown } | undefined;

/** As `valueAt`. If the bytes are those of the last call, so is the value. */
export function repeatedAt(bytes: Buffer, at: number): unknown {
  if (at < 0) return undefined;
  if (last && hasMark(bytes, at, last.bytes)) return last.value;
  const end = after(bytes, at);
  if (end - at > MAX_BYTES) return valueAt(bytes, at);
  const copy = Buffer.from(bytes.subarray(at, end));
  last = { bytes: copy, value: valueAt(copy, 0) };
  return last.value;
}

/** Whether the next return may have this very value too. */
export const isRepeated = (value: unknown): boolean => value === last?.value;
