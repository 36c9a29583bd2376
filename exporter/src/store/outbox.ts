/** Where spans or log records wait for the collector. Spans that it takes before the next write never touch the disk. */
import type { Batch, RankedBatch } from '../otlp/batch.ts';
import type { Waiting } from '../otlp/delivery.ts';
import { Wakeup } from '../wakeup.ts';
import type { Queued } from './batch.ts';
import type { Database } from './database.ts';
import { free } from './free.ts';
import type { DropCause } from './observer.ts';
import { isDamaged } from '../history/sql.ts';

const READ_RETRY_MILLIS = 5000;
/** How soon the batches that were passed over get another look. */
const NOT_READY_MILLIS = 100;
const EMPTY_MILLIS = 60_000;
/** Past so many bytes in memory, the batches that are on disk are read from there. */
const CACHED_BYTES = 10_000_000;
/** While writes fail or hang, at most so many wait in memory. */
const MAX_UNWRITTEN_ITEMS = 200_000;
/** Some megabytes. */
const FILLING_ITEMS = 5000;
/** A disk that fails or hangs holds up sending for no longer than this. */
const WAIT_FOR_WRITE_MILLIS = 10_000;

/** A write waits so long for the collector, which mostly saves compressing, storing and deleting its spans. */
const WAIT_FOR_SENDING_MILLIS = 250;
/** With the write itself it takes no longer than this, so that a crash still loses at most a second. */
const WAIT_AND_WRITE_MILLIS = 500;

/** The table that all outboxes share. */
export interface OutboxTable {
  database: Database;
  /** The batches that the last exporter left, in order. */
  onDisk: readonly (Queued & { bytes: number })[];
  nextPosition(): number;
}

/** What an outbox holds. */
export interface OutboxKind {
  signal: Queued['signal'];
  /** What is to be sent for a batch from the disk. Throws if that is damaged. */
  read(stored: Batch): Batch[];
  /**
   * A batch is not sent until it is on disk. If it were, a crash could make the next exporter build it again, and a log
   * store, unlike a trace store, shows every repeat.
   */
  waitsForWrite?: boolean;
  /** Only the next exporter reads its batches, so none stays in memory once it is written. */
  isOnlyKept?: boolean;
}

interface Entry {
  id: number;
  count: number;
  /** When room runs out, the lowest goes first. */
  priority: number;
  since: number;
  /** What it takes on disk, once it is there. */
  bytes: number;
  /** The length of its body, once that is known. */
  length?: number;
  body?: Uint8Array;
  written: boolean;
  /** It is passed over until then: while it is being written, or after an I/O error. */
  readyAt: number;
}

/** A batch on disk that can be dropped. */
export type Sheddable = Readonly<Pick<Entry, 'id' | 'priority' | 'since' | 'bytes'>>;

/** What the outbox reports. */
export interface OutboxObserver {
  dropped(count: number, why: DropCause): void;
  /** A batch can never be read, and has left the queue. */
  damaged(count: number, key: string, error: Error): void;
  /** A batch could not be read this time, and stays in the queue. */
  readFailed(error: Error): void;
}

const keyOf = ({ id }: Entry): string => `outbox/${id}`;

/** A durable queue of batches of items. */
export class Outbox {
  readonly #table: OutboxTable;
  readonly #database: Database;
  readonly #kind: OutboxKind;
  readonly #observer: OutboxObserver;
  readonly #entries = new Map<number, Entry>();
  readonly #unwritten = new Set<Entry>();
  readonly #counts = { waiting: 0, inMemory: 0, unwritten: 0, bytes: 0 };
  readonly #added = new Wakeup();
  readonly #removed = new Wakeup();

  constructor(table: OutboxTable, kind: OutboxKind, observer: OutboxObserver) {
    this.#table = table;
    this.#database = table.database;
    this.#kind = kind;
    this.#observer = observer;
    for (const { position: id, signal, count, priority, since, bytes } of table.onDisk) {
      if (signal !== kind.signal) continue;
      const entry = { id, count, priority, since, bytes, written: true, readyAt: 0 };
      this.#entries.set(id, entry);
      this.#count(entry, 1);
    }
  }

  /** How many items wait. */
  get waiting(): number {
    return this.#counts.waiting;
  }

  /** How many of them the next write has to take. */
  get unwritten(): number {
    return this.#counts.unwritten;
  }

  /** Whether work that can wait should do so, rather than add to the next write. */
  get isFilling(): boolean {
    return this.#counts.unwritten > FILLING_ITEMS && !this.#database.isStalled;
  }

  /** What they take on disk. */
  get bytes(): number {
    return this.#counts.bytes;
  }

  /** Since when the oldest has waited, in milliseconds. */
  get oldestSince(): number | undefined {
    return this.#entries.values().next().value?.since;
  }

  /** Returns the batch's id. */
  add({ body, count, priority }: RankedBatch, now: number): number {
    const [id, since] = [this.#table.nextPosition(), Math.floor(now)];
    const readyAt = this.#kind.waitsForWrite ? now + WAIT_FOR_WRITE_MILLIS : 0;
    const entry = { id, count, priority, since, bytes: 0, length: body.length, body, written: false, readyAt };
    if (readyAt) this.#database.whenWritten(() => (entry.readyAt = 0));
    this.#entries.set(entry.id, entry);
    this.#unwritten.add(entry);
    this.#count(entry, 1);
    this.#added.wake();
    // A burst is never cut while the disk takes it: no more jobs close until it has been written.
    if (this.#counts.unwritten > MAX_UNWRITTEN_ITEMS && this.#database.isStalled) this.#dropUnwritten();
    return id;
  }

  /** Waits until `peek` may have more to give. */
  idle(signal: AbortSignal): Promise<void> {
    return this.#added.sleep(this.#entries.size > 0 ? NOT_READY_MILLIS : EMPTY_MILLIS, signal);
  }

  /** The oldest batches, up to so many bytes and at least one, except those in `skip`. */
  async peek(maxBytes: number, skip: ReadonlySet<number>): Promise<Waiting[]> {
    const waiting: Waiting[] = [];
    let room = maxBytes;
    const fits = ({ length = 0 }: Entry): boolean => waiting.length === 0 || length <= room;
    for (const entry of this.#entries.values()) {
      if (skip.has(entry.id) || Date.now() < entry.readyAt) continue;
      if (!fits(entry)) break;
      const { id, count, body = this.#database.unwrittenBody(id) } = entry;
      const batches = body ? [{ count, body }] : await this.#read(entry);
      if (!batches) continue;
      entry.length ??= batches.reduce((sum, batch) => sum + batch.body.length, 0);
      if (!fits(entry)) break;
      waiting.push({ id, batches });
      room -= entry.length;
    }
    return waiting;
  }

  /** Nothing may read these batches afterwards. */
  remove(ids: readonly number[]): void {
    const unused: Uint8Array[] = [];
    for (const id of ids) {
      const entry = this.#entries.get(id);
      if (!entry) continue;
      const neverWritten = entry.written ? this.#database.dequeue(id) : entry.body;
      this.#forget(entry);
      // A write that fails is tried again, so any other body is only unused once it is on disk.
      const body = this.#kind.waitsForWrite && entry.readyAt === 0 ? entry.body : neverWritten;
      if (body) unused.push(body);
    }
    free(unused);
    this.#removed.wake();
  }

  /** Hands the database the batches that it does not have yet. */
  stage(): void {
    if (this.#kind.isOnlyKept && this.#unwritten.size > 0) {
      const bodies = Array.from(this.#unwritten, ({ body }) => body!);
      this.#database.whenWritten(() => free(bodies));
    }
    for (const entry of this.#unwritten) {
      const { id: position, count, priority, since } = entry;
      this.#database.enqueue({ position, signal: this.#kind.signal, count, priority, since }, entry.body!);
      this.#count(entry, -1);
      entry.written = true;
      if (this.#kind.isOnlyKept || this.#counts.inMemory > CACHED_BYTES) entry.body = undefined;
      this.#count(entry, 1);
    }
    this.#unwritten.clear();
  }

  /** Resolves once the batches so far have left, or after a moment. It is undefined if the next write has none. */
  whileSending(signal: AbortSignal): Promise<void> | undefined {
    const ids = [...this.#unwritten].map(({ id }) => id);
    const end =
      performance.now() + Math.min(WAIT_FOR_SENDING_MILLIS, WAIT_AND_WRITE_MILLIS - this.#database.writeMillis);
    const wait = async (): Promise<void> => {
      while (ids.some((id) => this.#entries.has(id)) && performance.now() < end && !signal.aborted)
        await this.#removed.sleep(end - performance.now(), signal);
    };
    return ids.length > 0 ? wait() : undefined;
  }

  /** Notes what the batches of a write take on disk. */
  measured(bytesById: ReadonlyMap<number, number>): void {
    for (const [id, bytes] of bytesById) {
      const entry = this.#entries.get(id);
      if (!entry) continue;
      this.#counts.bytes += bytes - entry.bytes;
      entry.bytes = bytes;
    }
  }

  /** The batches on disk, oldest first. */
  get onDisk(): Sheddable[] {
    return [...this.#entries.values()].filter(({ bytes }) => bytes > 0);
  }

  /** Forgets and counts those of these batches that it has. The caller takes them off the disk. */
  drop(ids: readonly number[], why: DropCause): void {
    const entries = ids.flatMap((id) => this.#entries.get(id) ?? []);
    for (const entry of entries) this.#forget(entry);
    const count = entries.reduce((sum, entry) => sum + entry.count, 0);
    if (count > 0) this.#observer.dropped(count, why);
  }

  async #read(entry: Entry): Promise<Batch[] | undefined> {
    let body: Uint8Array | undefined;
    try {
      body = await this.#database.writer.call('queued', entry.id);
      if (body) return this.#kind.read({ count: entry.count, body });
      this.#setAside(entry, new Error('the record is missing'));
    } catch (error) {
      if (body || isDamaged(error)) {
        this.#setAside(entry, error as Error);
      } else {
        entry.readyAt = Date.now() + READ_RETRY_MILLIS;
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

  /** Drops the lowest priority first, and within it the oldest. */
  #dropUnwritten(): void {
    const ids: number[] = [];
    let wanted = this.#counts.unwritten - 0.9 * MAX_UNWRITTEN_ITEMS;
    for (const { id, count } of [...this.#unwritten].sort((a, b) => a.priority - b.priority)) {
      if (wanted <= 0) break;
      wanted -= count;
      ids.push(id);
    }
    this.drop(ids, 'unwritable');
  }

  #forget(entry: Entry): void {
    this.#entries.delete(entry.id);
    this.#unwritten.delete(entry);
    this.#count(entry, -1);
  }

  #count({ count, bytes, body, written }: Entry, sign: 1 | -1): void {
    this.#counts.bytes += sign * bytes;
    this.#counts.waiting += sign * count;
    if (body) this.#counts.inMemory += sign * body.length;
    if (!written) this.#counts.unwritten += sign * count;
  }
}
