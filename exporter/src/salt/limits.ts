/**
 * How much may be decoded of one event. Its size is no bound: one byte of msgpack can be a map that takes 56 in memory.
 * Each key and value that is decoded counts as one, and what is only stepped over counts for next to nothing.
 */
import { BadEvent } from './values.ts';

/** A final return that repeats half a million states fits, even as JSON, which is decoded whole. */
export const MAX_VALUES = 20_000_000;
/** For a minion's return or progress on the bus, where little but the keys of `changes` is decoded. */
export const MAX_MINION_VALUES = 1_000_000;
/** What a list or map counts as, apart from what is in it. */
export const CONTAINER_VALUES = 8;
/** V8 slows down sharply on a map with several million keys. */
export const MAX_ENTRIES = 500_000;
/** Each state is scrubbed and stored. */
export const MAX_STATES = 50_000;
/** Of a jid, or of a minion's name. */
export const MAX_ID_LENGTH = 255;

const overLimit = (limit: number, what: string): BadEvent =>
  new BadEvent('too_large', `an event has more than ${limit.toLocaleString('en')} ${what}`);

/** Throws `BadEvent` if a list or map with so many entries may not be decoded. */
export function checkEntries(count: number): void {
  if (count > MAX_ENTRIES) throw overLimit(MAX_ENTRIES, 'entries in one list or map');
}

/** Throws `BadEvent` if one return may not have so many states. */
export function checkStates(count: number): void {
  if (count > MAX_STATES) throw overLimit(MAX_STATES, 'states in one return');
}

/** Counts the values of one event. */
export class ValueCount {
  #limit = MAX_VALUES;
  #count = 0;

  /** Starts on the next event. */
  reset(limit: number): void {
    this.#limit = limit;
    this.#count = 0;
  }

  /** Throws `BadEvent` once the count is over the limit. */
  add(values: number): void {
    this.#count += values;
    if (this.#count > this.#limit) throw overLimit(this.#limit, 'values to decode');
  }
}
