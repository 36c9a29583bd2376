/** Where spans or log records wait for the collector. Spans that it takes before the next write never touch the disk. */
import type { Batch } from '../traces/delivery.ts';
import { Wakeup } from '../wakeup.ts';
import type { Queued } from './batch.ts';
import { type Database, isDamaged } from './database.ts';
import type { Codec } from './records/codec.ts';

const READ_RETRY_MILLIS = 5000;
/** How soon the batches that were passed over get another look. */
const NOT_READY_MILLIS = 100;
const EMPTY_MILLIS = 60_000;
/** Past so many items in memory, those that are on disk are read from there. */
const CACHED_ITEMS = 20_000;
/** While writes fail, at most so many wait in memory. */
const MAX_UNWRITTEN_ITEMS = 200_000;
/** A disk that fails or hangs holds up sending for no longer than this. */
const WAIT_FOR_WRITE_MILLIS = 10_000;

/** The table that all outboxes share. */
export interface OutboxTable {
  database: Database;
  /** The batches that the last exporter left, in order. */
  onDisk: readonly Queued[];
  nextPosition(): number;
}

/** What an outbox holds. */
export interface OutboxKind<T> {
  signal: Queued['signal'];
  codec: Codec<T[]>;
  /**
   * A batch is not sent until it is on disk. If it were, a crash could make the next exporter build it again, and a log
   * store, unlike a trace store, shows every repeat.
   */
  waitsForWrite?: boolean;
}

interface Entry<T> {
  id: number;
  count: number;
  /** When room runs out, the lowest goes first. */
  priority: number;
  since: number;
  items?: T[];
  written: boolean;
  /** It is passed over until then: while it is being written, or after an I/O error. */
  readyAt: number;
}

/** What the outbox reports. */
export interface OutboxObserver {
  /** Items were dropped for lack of space. */
  dropped(count: number): void;
  /** A batch can never be read or written, and has left the queue. */
  damaged(count: number, key: string, error: Error): void;
  /** A batch could not be read this time, and stays in the queue. */
  readFailed(error: Error): void;
}

const keyOf = ({ id }: Entry<unknown>): string => `outbox/${id}`;

/** A durable queue of batches of items. */
export class Outbox<T> {
  readonly #table: OutboxTable;
  readonly #database: Database;
  readonly #kind: OutboxKind<T>;
  readonly #observer: OutboxObserver;
  readonly #entries = new Map<number, Entry<T>>();
  readonly #unwritten = new Set<Entry<T>>();
  readonly #counts = { waiting: 0, inMemory: 0, unwritten: 0 };
  readonly #added = new Wakeup();
  readonly #deferred: (() => void)[] = [];

  constructor(table: OutboxTable, kind: OutboxKind<T>, observer: OutboxObserver) {
    this.#table = table;
    this.#database = table.database;
    this.#kind = kind;
    this.#observer = observer;
    for (const { position: id, signal, count, priority, since } of table.onDisk) {
      if (signal !== kind.signal) continue;
      this.#entries.set(id, { id, count, priority, since, written: true, readyAt: 0 });
      this.#counts.waiting += count;
    }
  }

  /** How many items wait. */
  get waiting(): number {
    return this.#counts.waiting;
  }

  /** Since when the oldest has waited, in milliseconds. */
  get oldestSince(): number | undefined {
    return this.#entries.values().next().value?.since;
  }

  /** Returns the batch's id. */
  add(items: T[], priority: number, now: number): number {
    const [id, since] = [this.#table.nextPosition(), Math.floor(now)];
    const readyAt = this.#kind.waitsForWrite ? now + WAIT_FOR_WRITE_MILLIS : 0;
    const entry = { id, count: items.length, priority, since, items, written: false, readyAt };
    if (readyAt) this.#database.whenWritten(() => (entry.readyAt = 0));
    this.#entries.set(entry.id, entry);
    this.#unwritten.add(entry);
    this.#count(entry, 1);
    this.#added.wake();
    if (this.#counts.unwritten <= MAX_UNWRITTEN_ITEMS) return id;
    // No budget bounds log records, so one run can bring this many at once. The disk gets its time to take them.
    const unwritten = [...this.#unwritten];
    if (unwritten[0]!.readyAt <= now) this.#drop(unwritten, MAX_UNWRITTEN_ITEMS / 10);
    return id;
  }

  /** Waits until `peek` may have more to give. */
  idle(signal: AbortSignal): Promise<void> {
    return this.#added.sleep(this.#entries.size > 0 ? NOT_READY_MILLIS : EMPTY_MILLIS, signal);
  }

  /** Calls `fill`, which adds items, once others have had a turn, and in any case before the next write. */
  fillSoon(fill: () => void): void {
    if (this.#deferred.push(fill) === 1) setImmediate(() => this.#fill());
  }

  /** The oldest batches, up to about so many items, except those in `skip`. */
  async peek(maxItems: number, skip: ReadonlySet<number>): Promise<Batch<T>[]> {
    const batches: Batch<T>[] = [];
    let total = 0;
    for (const entry of this.#entries.values()) {
      if (skip.has(entry.id) || Date.now() < entry.readyAt) continue;
      if (batches.length > 0 && total + entry.count > maxItems) break;
      const items = entry.items ?? (await this.#read(entry));
      if (!items) continue;
      batches.push({ id: entry.id, items });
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
        const { signal, codec } = this.#kind;
        this.#database.enqueue({ position, signal, count, priority, since }, codec.encode(entry.items!));
      } catch (error) {
        // A batch that cannot be encoded would fail every later write too.
        this.#forget(entry);
        this.#observer.damaged(entry.count, keyOf(entry), error as Error);
        continue;
      }
      this.#count(entry, -1);
      entry.written = true;
      if (this.#counts.inMemory > CACHED_ITEMS) entry.items = undefined;
      this.#count(entry, 1);
    }
    this.#unwritten.clear();
  }

  /** Drops a share of the items on disk, and returns whether there were any. */
  async shed(share: number): Promise<boolean> {
    const written = [...this.#entries.values()].filter((entry) => entry.written);
    const dropped = this.#drop(written, (this.#counts.waiting - this.#counts.unwritten) * share);
    if (dropped.length > 0) await this.#database.erase(dropped.map(({ id }) => id));
    return dropped.length > 0;
  }

  async #read(entry: Entry<T>): Promise<T[] | undefined> {
    try {
      const items: unknown = JSON.parse((await this.#database.queued(entry.id)) ?? 'null');
      if (Array.isArray(items)) return this.#kind.codec.decode(items);
      this.#setAside(entry, new Error('the record is missing or is not a list'));
    } catch (error) {
      if (isDamaged(error)) {
        this.#setAside(entry, error as Error);
      } else {
        entry.readyAt = Date.now() + READ_RETRY_MILLIS;
        this.#observer.readFailed(error as Error);
      }
    }
    return undefined;
  }

  #setAside(entry: Entry<T>, error: Error): void {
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
  #drop(entries: Entry<T>[], wanted: number): Entry<T>[] {
    let count = 0;
    const dropped: Entry<T>[] = [];
    for (const entry of entries.sort((a, b) => a.priority - b.priority)) {
      if (count >= wanted) break;
      count += entry.count;
      dropped.push(entry);
      this.#forget(entry);
    }
    if (count > 0) this.#observer.dropped(count);
    return dropped;
  }

  #forget(entry: Entry<T>): void {
    this.#entries.delete(entry.id);
    this.#unwritten.delete(entry);
    this.#count(entry, -1);
  }

  #count({ count, items, written }: Entry<T>, sign: 1 | -1): void {
    this.#counts.waiting += sign * count;
    if (items) this.#counts.inMemory += sign * count;
    if (!written) this.#counts.unwritten += sign * count;
  }
}
