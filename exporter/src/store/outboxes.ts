/** The queues that share the `outbox` table. Each is emptied at its own pace. */
import type { Held } from '../logs/held.ts';
import type { LogRecord } from '../logs/record.ts';
import type { Span } from '../traces/span.ts';
import type { Queued } from './batch.ts';
import type { Database } from './database.ts';
import type { StoreObserver } from './observer.ts';
import { Outbox, type OutboxKind } from './outbox.ts';
import { HELD, LOG_RECORDS } from './records/logs.ts';
import { SPANS } from './records/spans.ts';

/** What waits for a collector. */
export class Outboxes {
  readonly traces: Outbox<Span>;
  readonly logs: Outbox<LogRecord>;
  /** What log records are made from once their spans are known. Like the open jobs, it is never dropped for space. */
  readonly held: Outbox<Held>;

  /** `onDisk` lists the batches that the last exporter left, in order. */
  constructor(database: Database, onDisk: readonly Queued[], observer: StoreObserver) {
    let next = (onDisk.at(-1)?.position ?? -1) + 1;
    const table = { database, onDisk, nextPosition: (): number => next++ };
    const open = <T>(kind: OutboxKind<T>, what: 'spans' | 'log records'): Outbox<T> =>
      new Outbox(table, kind, {
        dropped: (count) => observer.dropped(what, count),
        damaged: (count, key, error) => observer.damaged(count, key, error, what),
        readFailed: (error) => observer.failed('read', error),
      });
    this.traces = open({ signal: 'traces', codec: SPANS }, 'spans');
    this.logs = open({ signal: 'logs', codec: LOG_RECORDS, waitsForWrite: true }, 'log records');
    this.held = open({ signal: 'held', codec: HELD }, 'log records');
  }

  get isEmpty(): boolean {
    return this.traces.waiting + this.logs.waiting + this.held.waiting === 0;
  }

  /** Hands the database the batches that it does not have yet. */
  stage(): void {
    // Spans go first: building the last of them gives rise to log records.
    for (const outbox of [this.traces, this.logs, this.held]) outbox.stage();
  }

  /** Drops a share of the log records on disk or, if there are none, of the spans. Returns whether there were any. */
  async shed(share: number): Promise<boolean> {
    return (await this.logs.shed(share)) || this.traces.shed(share);
  }
}
