import { encode } from '@msgpack/msgpack';
import { skim } from './fast-path/decode.ts';
import { readProgress, readReturn } from './fast-path/minion-events.ts';
import type { KnownStates } from './known-states.ts';
import { MAX_MINION_VALUES } from './limits.ts';
import { BadEvent, isMap, type SaltMap } from './values.ts';

/**
 * One event of Salt's bus. Sources that hold msgpack pass it on undecoded, so that the tag can decide how much of it
 * is worth building. `packed` may point into a buffer that is reused once the receiver returns.
 */
export type SaltEvent = { tag: string; data: unknown } | PackedEvent;

/** An event as msgpack. */
export interface PackedEvent {
  tag: string;
  packed: Buffer;
  /** For a large event, a way to its data with `changes` deferred that does not put `packed` back together. */
  withoutChanges?: () => unknown;
}

/** The tag is looked for in so many bytes. */
export const MAX_TAG_BYTES = 4096;
const NEWLINE = 0x0a;

/** Splits a frame's body, which is the tag, two newlines, then msgpack. */
export function parseBody(bytes: Buffer, start = 0, end = bytes.length): PackedEvent {
  const limit = Math.min(end - 1, start + MAX_TAG_BYTES + 1);
  for (let at = start; at < limit; at++) {
    if (bytes[at] === NEWLINE && bytes[at + 1] === NEWLINE) {
      return { tag: bytes.toString('utf8', start, at), packed: bytes.subarray(at + 2, end) };
    }
  }
  throw new BadEvent('no_tag', `no tag in the first ${MAX_TAG_BYTES} bytes of an event`);
}

/** The body that Salt would have sent for this event. */
export function formatBody(event: SaltEvent): Buffer {
  return Buffer.concat([Buffer.from(`${event.tag}\n\n`), 'packed' in event ? event.packed : encode(event.data)]);
}

/** Decodes one msgpack value whole, as Salt writes them, with keys of any type. Throws `BadEvent`. */
export const decodeWhole = (bytes: Buffer): unknown => skim(bytes, 'nothing');

/**
 * Which parts of an event's data are decoded: all, only those that get read, or those of a minion's progress or return.
 * A return is read against the states that are known.
 */
export type Needed = 'all' | 'outline' | 'progress' | KnownStates;

function decode(event: PackedEvent, needed: Needed): unknown {
  if (needed === 'all') return decodeWhole(event.packed);
  if (needed === 'outline') return event.withoutChanges ? event.withoutChanges() : skim(event.packed, 'outline');
  const { packed } = event;
  const usual = needed === 'progress' ? readProgress(packed) : readReturn(packed, needed);
  return usual ?? skim(packed, 'outline', undefined, MAX_MINION_VALUES);
}

/** An event's data. The parts that are not needed may stay packed, or be left out. */
export function dataOf(event: SaltEvent, needed: Needed = 'all'): SaltMap {
  const data = 'data' in event ? event.data : decode(event, needed);
  if (!isMap(data)) throw new BadEvent('not_a_map', "an event's data is not a map");
  return data;
}
