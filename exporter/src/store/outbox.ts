/** Where spans wait for the collector. Those that it takes before the next write never touch the disk. */
import type { Span } from '../traces/span.ts';
import type { Queued } from './batch.ts';
import { type Database, isDamaged } from './database.ts';
import { SPANS } from './records/spans.ts';

const READ_RETRY_MILLIS = 5000;
/** Past so many spans in memory, those that are on disk are read from there. */
const CACHED_SPANS = 20_000;
/** While writes fail, at most so many wait in memory. */
const MAX_UNWRITTEN_SPANS = 200_000;

interface Entry {
  id: number;
  count: number;
  /** When room runs out, the lowest goes first. */
  priority: number;
  since: number;
  spans?: Span[];
  written: boolean;
  /** After an I/O error, when to read it again. */
  retryAt?: number;
}

/** What the outbox reports. */
export interface OutboxObserver {
  /** Spans were dropped for lack of space. */
  dropped(count: number): void;
  /** A batch can never be read or written, and has left the queue. */
  damaged(count: number, key: string, error: Error): void;
  /** A batch could not be read this time, and stays in the queue. */
  readFailed(error: Error): void;
}

const keyOf = ({ id }: Entry): string => `outbox/${id}`;

/** A durable queue of batches of spans. */
export class Outbox {
  readonly #database: Database;
  readonly #observer: OutboxObserver;
  readonly #entries = new Map<number, Entry>();
  readonly #unwritten = new Set<Entry>();
  readonly #counts = { waiting: 0, inMemory: 0, unwritten: 0 };
  readonly #deferred: (() => void)[] = [];
  #nextId = 0;

  /** `onDisk` lists the batches that the last exporter left, in order. */
  constructor(database: Database, onDisk: readonly Queued[], observer: OutboxObserver) {
    this.#database = database;
    this.#observer = observer;
    for (const { position: id, count, priority, since } of onDisk) {
      this.#entries.set(id, { id, count, priority, since, written: true });
      this.#counts.waiting += count;
      this.#nextId = id + 1;
    }
  }

  /** How many spans wait. */
  get waiting(): number {
    return this.#counts.waiting;
  }

  /** Since when the oldest has waited, in milliseconds. */
  get oldestSince(): number | undefined {
    return this.#entries.values().next().value?.since;
  }

  add(spans: Span[], priority: number, now: number): void {
    const entry = { id: this.#nextId++, count: spans.length, priority, since: Math.floor(now), spans, written: false };
    this.#entries.set(entry.id, entry);
    this.#unwritten.add(entry);
    this.#count(entry, 1);
    if (this.#counts.unwritten > MAX_UNWRITTEN_SPANS) this.#drop([...this.#unwritten], MAX_UNWRITTEN_SPANS / 10);
  }

  /** Calls `fill`, which adds spans, once others have had a turn, and in any case before the next write. */
  fillSoon(fill: () => void): void {
    if (this.#deferred.push(fill) === 1) setImmediate(() => this.#fill());
  }

  /** The oldest batches, up to about so many spans, except those in `skip`. */
  async peek(maxSpans: number, skip: ReadonlySet<number>): Promise<{ id: number; spans: Span[] }[]> {
    const batches: { id: number; spans: Span[] }[] = [];
    let total = 0;
    for (const entry of this.#entries.values()) {
      if (skip.has(entry.id) || (!entry.spans && Date.now() < (entry.retryAt ?? 0))) continue;
      if (batches.length > 0 && total + entry.count > maxSpans) break;
      const spans = entry.spans ?? (await this.#read(entry));
      if (!spans) continue;
      batches.push({ id: entry.id, spans });
      total += entry.count;
    }
    return batches;
  }

  remove(ids: readonly number[]): void {
    for (const id of ids) {
      const entry = this.#entries.get(id);
      if (entry?.written) this.#database.dequeue(id);
      if (entry) this.#forget(entry);
    }
  }

  /** Hands the database the batches that it does not have yet. */
  stage(): void {
    this.#fill();
    for (const entry of this.#unwritten) {
      try {
        const { id: position, count, priority, since } = entry;
        this.#database.enqueue({ position, signal: 'traces', count, priority, since }, SPANS.encode(entry.spans!));
      } catch (error) {
        // A batch that cannot be encoded would fail every later write too.
        this.#forget(entry);
        this.#observer.damaged(entry.count, keyOf(entry), error as Error);
        continue;
      }
      this.#count(entry, -1);
      entry.written = true;
      if (this.#counts.inMemory > CACHED_SPANS) entry.spans = undefined;
      this.#count(entry, 1);
    }
    this.#unwritten.clear();
  }

  /** Drops a share of the spans on disk, and returns whether there were any. */
  async shed(share: number): Promise<boolean> {
    const written = [...this.#entries.values()].filter((entry) => entry.written);
    const dropped = this.#drop(written, (this.#counts.waiting - this.#counts.unwritten) * share);
    await this.#database.erase(dropped.map(({ id }) => id));
    return dropped.length > 0;
  }

  async #read(entry: Entry): Promise<Span[] | undefined> {
    try {
      const spans: unknown = JSON.parse((await this.#database.queued(entry.id)) ?? 'null');
      if (Array.isArray(spans)) return SPANS.decode(spans);
      this.#setAside(entry, new Error('the record is missing or is not a list of spans'));
    } catch (error) {
      if (isDamaged(error)) {
        this.#setAside(entry, error as Error);
      } else {
        entry.retryAt = Date.now() + READ_RETRY_MILLIS;
        this.#observer.readFailed(error as Error);
      }
    }
    return undefined;
  }

  #setAside(entry: Entry, error: Error): void {
    // It may have been shed, and counted, while it was being read.
    if (!this.#entries.has(entry.id)) return;
    this.#database.setAside(entry.id);
    this.#forget(entry);
    this.#observer.damaged(entry.count, keyOf(entry), error);
  }

  #fill(): void {
    for (const fill of this.#deferred.splice(0)) fill();
  }

  /** Drops the lowest priority first, and within it the oldest. */
  #drop(entries: Entry[], wanted: number): Entry[] {
    let count = 0;
    const dropped: Entry[] = [];
    for (const entry of entries.sort((a, b) => a.priority - b.priority)) {
      if (count >= wanted) break;
      count += entry.count;
      dropped.push(entry);
      this.#forget(entry);
    }
    if (count > 0) this.#observer.dropped(count);
    return dropped;
  }

  #forget(entry: Entry): void {
    this.#entries.delete(entry.id);
    this.#unwritten.delete(entry);
    this.#count(entry, -1);
  }

  #count({ count, spans, written }: Entry, sign: 1 | -1): void {
    this.#counts.waiting += sign * count;
    if (spans) this.#counts.inMemory += sign * count;
    if (!written) this.#counts.unwritten += sign * count;
  }
}
