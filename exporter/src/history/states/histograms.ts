/** Counts how often each state had each code. A month is 144 million results, so it keeps to typed arrays. */
import { MAX_LISTS_IN_MEMORY } from '../tables/catalog.ts';
import { QueryError } from '../../contract/queries.ts';
import type { CountOffsets } from '../tables/packed-codes.ts';
import type { StateRunRecord } from '../tables/records.ts';
import type { WantedLists } from './wanted-lists.ts';

/** A count for each code. It is more than 256 so that the states' counts do not compete for the same cache lines. */
const COUNTS_PER_STATE = 272;
/** Each takes a kilobyte. */
export const MAX_HISTOGRAMS = 100_000;

interface CountedList extends CountOffsets {
  /** Of the wanted states, unless all are. */
  positions: number[] | undefined;
}

export class Histograms {
  readonly #wanted: WantedLists;
  /** Where each state's counts begin. */
  readonly #offsets = new Map<number, number>();
  readonly #lists = new Map<number, CountedList>();
  #counts = new Int32Array(0);

  constructor(wanted: WantedLists) {
    this.#wanted = wanted;
  }

  /** Adds a record's codes, or with -1 takes them away. */
  add(record: StateRunRecord, by: 1 | -1 = 1): void {
    const list = this.#lists.get(record.list) ?? this.#addList(record.list);
    const { offsets, positions } = list;
    const counts = this.#counts;
    if (!positions) return record.countCodes(counts, list, by);
    for (let at = 0; at < positions.length; at++) counts[offsets[at]! + record.code(positions[at]!)]! += by;
  }

  /** A wanted state's count for each code. */
  of(state: number): Int32Array {
    const offset = this.#offsetOf(state);
    return this.#counts.subarray(offset, offset + COUNTS_PER_STATE);
  }

  /** As 32-bit little-endian numbers. For each state: its id, then 256 times each count plus its code, then 0. */
  encode(): Buffer {
    const numbers: number[] = [];
    for (const state of this.#offsets.keys()) {
      numbers.push(state);
      this.of(state).forEach((count, code) => count > 0 && numbers.push(count * 256 + code));
      numbers.push(0);
    }
    const bytes = Buffer.alloc(4 * numbers.length);
    numbers.forEach((number, at) => bytes.writeUInt32LE(number, 4 * at));
    return bytes;
  }

  addEncoded(data: Buffer): void {
    const bytes = new DataView(data.buffer, data.byteOffset, data.length);
    for (let at = 0; at < data.length; at += 4) {
      const state = bytes.getUint32(at, true);
      const offset = this.#wanted.isWanted(state) ? this.#offsetOf(state) : undefined;
      for (let value; (value = bytes.getUint32((at += 4), true)) > 0;) {
        if (offset !== undefined) this.#counts[offset + (value & 255)]! += value >>> 8;
      }
    }
  }

  #offsetOf(state: number): number {
    const known = this.#offsets.get(state);
    if (known !== undefined) return known;
    if (this.#offsets.size >= MAX_HISTOGRAMS) {
      const cause = `the question covers more than ${MAX_HISTOGRAMS} different states`;
      throw new QueryError('invalid', `${cause}: narrow it with a shorter window ("from", "to"), "sls" or "state"`);
    }
    const offset = this.#offsets.size * COUNTS_PER_STATE;
    this.#offsets.set(state, offset);
    if (offset >= this.#counts.length) {
      const counts = new Int32Array(Math.max(2 * offset, COUNTS_PER_STATE));
      counts.set(this.#counts);
      this.#counts = counts;
    }
    return offset;
  }

  #addList(id: number): CountedList {
    if (this.#lists.size >= MAX_LISTS_IN_MEMORY) this.#lists.clear();
    const { identities, positions, indexes } = this.#wanted.of(id);
    const offsets = new Int32Array(identities.map((state) => this.#offsetOf(state)));
    const list = { offsets, ofFloors: undefined, positions: positions.length < indexes.length ? positions : undefined };
    this.#lists.set(id, list);
    return list;
  }
}
