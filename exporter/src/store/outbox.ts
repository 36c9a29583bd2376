/** Where spans wait for the collector. Those that it takes before the next write never touch the disk. */
import { type Database, sortable } from './database.ts';

const PREFIX = 'outbox/';
/** Past so many spans in memory, those that are on disk are read from there. */
const CACHED_SPANS = 20_000;
/** While the disk takes nothing, at most so many wait in memory. */
const MAX_UNWRITTEN_SPANS = 200_000;

interface Entry<T> {
  id: number;
  count: number;
  /** When room runs out, the lowest goes first. */
  worth: number;
  since: number;
  spans?: T[];
  written: boolean;
}

/** All that is needed to list a batch is in its key. */
const keyOf = ({ id, count, worth, since }: Entry<unknown>): string =>
  `${PREFIX}${sortable(id)}/${count}/${worth}/${since}`;

/** A durable queue of batches of spans. */
export class Outbox<T> {
  readonly #database: Database;
  readonly #dropped: (count: number) => void;
  readonly #entries = new Map<number, Entry<T>>();
  readonly #unwritten = new Set<Entry<T>>();
  readonly #counts = { waiting: 0, inMemory: 0, unwritten: 0 };
  readonly #promised: (() => void)[] = [];
  #nextId = 0;

  constructor(database: Database, dropped: (count: number) => void) {
    this.#database = database;
    this.#dropped = dropped;
  }

  /** How many spans wait. */
  get waiting(): number {
    return this.#counts.waiting;
  }

  /** Since when the oldest has waited, in milliseconds. */
  get oldestSince(): number | undefined {
    return this.#entries.values().next().value?.since;
  }

  async load(): Promise<void> {
    for (const key of await this.#database.keys(PREFIX)) {
      const [id = 0, count = 0, worth = 0, since = 0] = key.slice(PREFIX.length).split('/').map(Number);
      this.#entries.set(id, { id, count, worth, since, written: true });
      this.#counts.waiting += count;
      this.#nextId = id + 1;
    }
  }

  add(spans: T[], worth: number, now: number): void {
    const entry = { id: this.#nextId++, count: spans.length, worth, since: Math.floor(now), spans, written: false };
    this.#entries.set(entry.id, entry);
    this.#unwritten.add(entry);
    this.#count(entry, 1);
    if (this.#counts.unwritten > MAX_UNWRITTEN_SPANS) this.#drop([...this.#unwritten], MAX_UNWRITTEN_SPANS / 10);
  }

  /** Calls `fill`, which adds spans, once others have had a turn, and in any case before the next write. */
  fillSoon(fill: () => void): void {
    if (this.#promised.push(fill) === 1) setImmediate(() => this.#fill());
  }

  /** The oldest batches, up to about so many spans, other than those to pass over. */
  async peek(maxSpans: number, passOver: ReadonlySet<number>): Promise<{ id: number; spans: T[] }[]> {
    const batches: { id: number; spans: T[] }[] = [];
    let total = 0;
    let isReadable = true;
    for (const entry of this.#entries.values()) {
      if (passOver.has(entry.id) || !(entry.spans ?? isReadable)) continue;
      if (batches.length > 0 && total + entry.count > maxSpans) break;
      // While the database is being opened again, what is in memory can still go.
      const spans = entry.spans ?? (await this.#database.get<T[]>(keyOf(entry)).catch(() => undefined));
      isReadable &&= spans !== undefined;
      if (!spans) continue;
      batches.push({ id: entry.id, spans });
      total += entry.count;
    }
    return batches;
  }

  remove(ids: readonly number[]): void {
    for (const id of ids) {
      const entry = this.#entries.get(id);
      if (entry?.written) this.#database.delete(keyOf(entry));
      if (entry) this.#forget(entry);
    }
  }

  /** Hands the database the batches that it does not have yet. */
  stage(): void {
    this.#fill();
    for (const entry of this.#unwritten) {
      this.#database.put(keyOf(entry), entry.spans);
      this.#count(entry, -1);
      entry.written = true;
      if (this.#counts.inMemory > CACHED_SPANS) entry.spans = undefined;
      this.#count(entry, 1);
    }
    this.#unwritten.clear();
  }

  /** Drops a share of the spans on disk, and says whether there were any. */
  async shed(share: number): Promise<boolean> {
    const written = [...this.#entries.values()].filter((entry) => entry.written);
    const dropped = this.#drop(written, (this.#counts.waiting - this.#counts.unwritten) * share);
    await this.#database.erase(dropped.map(keyOf));
    return dropped.length > 0;
  }

  #fill(): void {
    for (const fill of this.#promised.splice(0)) fill();
  }

  /** The least worth goes first, and of equals the oldest. */
  #drop(entries: Entry<T>[], wanted: number): Entry<T>[] {
    let count = 0;
    const dropped: Entry<T>[] = [];
    for (const entry of entries.sort((a, b) => a.worth - b.worth)) {
      if (count >= wanted) break;
      count += entry.count;
      dropped.push(entry);
      this.#forget(entry);
    }
    if (count > 0) this.#dropped(count);
    return dropped;
  }

  #forget(entry: Entry<T>): void {
    this.#entries.delete(entry.id);
    this.#unwritten.delete(entry);
    this.#count(entry, -1);
  }

  #count({ count, spans, written }: Entry<T>, sign: 1 | -1): void {
    this.#counts.waiting += sign * count;
    if (spans) this.#counts.inMemory += sign * count;
    if (!written) this.#counts.unwritten += sign * count;
  }
}
