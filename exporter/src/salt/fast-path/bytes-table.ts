/** Finds a value by some stretches of an event's bytes, without making a string of them. */
import { lastWord, mix, offsetInView, dataViewOf } from './words.ts';

const MAX_VALUES = 16_384;
const SLOTS = 4 * MAX_VALUES;
/** Bounds the work for a key, whatever a minion sends. */
const MAX_PROBES = 8;
const MAX_KEY_WORDS = 256;

/** All its keys have the same number of stretches. It forgets everything when it is full. */
export class BytesTable<Value> {
  readonly #values: Value[] = [];
  /** For each value: its position in `values`, then the length and the words of each stretch. The first starts at 1. */
  readonly #entries: Int32Array;
  /** Positions in `entries`, or 0. */
  readonly #slots = new Int32Array(SLOTS);
  #used = 1;
  /** The key in hand is written as a new entry, up to here. It is 0 for a key that is too long. */
  #end = 0;
  #hash = 0;
  #slot = 0;

  constructor(usualKeyBytes: number) {
    this.#entries = new Int32Array((usualKeyBytes / 4) * MAX_VALUES);
  }

  /** Starts on a key. */
  begin(): void {
    if (this.#values.length === MAX_VALUES || this.#used + MAX_KEY_WORDS > this.#entries.length) {
      this.#values.length = 0;
      this.#slots.fill(0);
      this.#used = 1;
    }
    this.#end = this.#used + 1;
    this.#hash = 0;
  }

  /** Stands for a search with no key, after which nothing is kept. */
  skip(): undefined {
    this.#end = 0;
  }

  /** Adds a stretch to the key. */
  add(bytes: Buffer, start: number, length: number): void {
    let end = this.#end;
    if (end === 0 || end + 2 + length / 4 > this.#used + MAX_KEY_WORDS) return void (this.#end = 0);
    const entries = this.#entries;
    const view = dataViewOf(bytes);
    const from = offsetInView() + start;
    let hash = this.#hash ^ (entries[end++] = length);
    for (let at = from; at < from + length - 4; at += 4) hash = mix(hash, (entries[end++] = view.getInt32(at, true)));
    this.#hash = mix(hash, (entries[end++] = lastWord(start, length)));
    this.#end = end;
  }

  /** The value that was kept for the key. */
  find(): Value | undefined {
    const entries = this.#entries;
    const used = this.#used;
    const words = this.#end - used;
    let slot = this.#hash & (SLOTS - 1);
    for (let probes = 1; words > 0 && this.#slots[slot] !== 0; probes++, slot = (slot + 1) & (SLOTS - 1)) {
      const entry = this.#slots[slot]!;
      let same = 1;
      while (same < words && entries[entry + same] === entries[used + same]) same++;
      if (same === words) return this.#values[entries[entry]!];
      if (probes === MAX_PROBES) break;
    }
    this.#slot = slot;
    return undefined;
  }

  /** Keeps a value for the key that `find` has just missed. */
  keep(value: Value): Value {
    if (this.#end === 0) return value;
    this.#entries[this.#used] = this.#values.push(value) - 1;
    this.#slots[this.#slot] = this.#used;
    this.#used = this.#end;
    this.#end = 0;
    return value;
  }
}
