import type { Migrated } from './worker/migration.ts';

/** What the store was doing when the disk failed. */
export type StoreOperation = 'write' | 'read' | 'expire' | 'reserve' | 'shrink';

/** What the store reports. */
export interface StoreObserver {
  dropped(what: 'spans' | 'log records' | 'runs' | 'state runs', count: number): void;
  /** A batch of unsent spans or log records is damaged, and has left the queue. */
  damaged(count: number, key: string, error: Error, what: 'spans' | 'log records'): void;
  /** A bug in Saltscope kept a run, or a state run of this job, out of history. */
  rejected(jid: string, error: Error): void;
  /** An operation failed. No data is lost, and it is tried again. */
  failed(operation: StoreOperation, error: Error): void;
  recovered(): void;
  /** A folder of format 1 is about to be migrated. */
  migrating(path: string): void;
  migrated(migrated: Migrated): void;
}
