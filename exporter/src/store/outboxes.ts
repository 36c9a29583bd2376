/** The queues that share the `outbox` table. Each is emptied at its own pace. */
import type { Database } from './database.ts';
import type { DropCause, StoreObserver, Unsent } from './observer.ts';
import { Outbox, type OutboxKind, type OutboxTable, type Sheddable } from './outbox.ts';
import { checkHeld, readLogRecords } from './records/logs.ts';
import { readSpans } from './records/spans.ts';

/** No job closes while more than so many wait for the next write. That is about 20 MB of spans. */
const ITEMS_PER_WRITE = 50_000;
const BATCHES_PER_STEP = 500;

/** Throws unless a notification is whole. */
const checkNotification: OutboxKind['read'] = (batch) => (JSON.parse(Buffer.from(batch.body).toString()), [batch]);

/** What waits for a collector or a webhook. */
export class Outboxes {
  readonly traces: Outbox;
  readonly logs: Outbox;
  /** What log records are made from once their spans are known. Like the open jobs, it is never dropped for space. */
  readonly held: Outbox;
  readonly notifications: Outbox;
  /** Those whose items are dropped for space or age. */
  readonly #limited: Outbox[];
  readonly #database: Database;

  /** `onDisk` lists the batches that the last exporter left, in order. */
  constructor(database: Database, onDisk: OutboxTable['onDisk'], observer: StoreObserver) {
    this.#database = database;
    let next = (onDisk.at(-1)?.position ?? -1) + 1;
    const table = { database, onDisk, nextPosition: (): number => next++ };
    const open = (kind: OutboxKind, what: Unsent): Outbox =>
      new Outbox(table, kind, {
        dropped: (count, why) => observer.dropped(what, count, why),
        damaged: (count, key, error) => observer.damaged(count, key, error, what),
        readFailed: (error) => observer.failed('read', error),
      });
    this.traces = open({ signal: 'traces', read: readSpans }, 'spans');
    this.logs = open({ signal: 'logs', read: readLogRecords, waitsForWrite: true }, 'log records');
    this.held = open({ signal: 'held', read: checkHeld, isOnlyKept: true }, 'log records');
    this.notifications = open(
      { signal: 'notifications', read: checkNotification, waitsForWrite: true },
      'notifications',
    );
    this.#limited = [this.traces, this.logs, this.notifications];
  }

  get isEmpty(): boolean {
    return [...this.#limited, this.held].every(({ waiting }) => waiting === 0);
  }

  /** Hands the database the batches that it does not have yet. */
  stage(): void {
    for (const outbox of [...this.#limited, this.held]) outbox.stage();
  }

  /** Whether the next write has enough to do. */
  get isBusy(): boolean {
    return this.traces.unwritten + this.logs.unwritten > ITEMS_PER_WRITE;
  }

  /** What the unsent items take on disk. */
  get bytes(): number {
    return this.#limited.reduce((sum, { bytes }) => sum + bytes, 0);
  }

  measured(bytesById: ReadonlyMap<number, number>): void {
    for (const outbox of this.#limited) outbox.measured(bytesById);
  }

  /** Drops the least telling spans and log records, and among equals the oldest, until the rest take at most so much. */
  async shedTo(maxBytes: number, why: DropCause): Promise<void> {
    let excess = this.bytes - maxBytes;
    if (excess <= 0) return;
    // The least of the log records is of a change, which tells more than the span of an unchanged state.
    const logs = this.logs.onDisk.map((batch) => ({ ...batch, priority: batch.priority + 0.5 }));
    const shed: Sheddable[] = [];
    const signals = [...this.traces.onDisk, ...logs].sort((a, b) => a.priority - b.priority);
    for (const batch of [...signals, ...this.notifications.onDisk]) {
      if (excess <= 0) break;
      excess -= batch.bytes;
      shed.push(batch);
    }
    await this.#drop(shed, why);
  }

  /** Drops the items that have waited since before this time. */
  expire(before: number): Promise<void> {
    const old = this.#limited.flatMap(({ onDisk }) => onDisk).filter(({ since }) => since < before);
    return this.#drop(old, 'age');
  }

  async #drop(batches: Sheddable[], why: DropCause): Promise<void> {
    // In steps, so that neither a batch nor a full disk has to wait for one large transaction.
    for (let start = 0; start < batches.length; start += BATCHES_PER_STEP) {
      const ids = batches.slice(start, start + BATCHES_PER_STEP).map(({ id }) => id);
      for (const outbox of this.#limited) outbox.drop(ids, why);
      await this.#database.erase(ids);
    }
  }
}
