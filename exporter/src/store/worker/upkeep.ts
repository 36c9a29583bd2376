/** The steps of `maintenance.ts`, on the writer's thread: retention, the disk limit, and the size of the files. */
import { removeOldestJobs } from '../../history/jobs/write.ts';
import { endStaleJobProblems, removeOldProblems } from '../../history/problems/endings.ts';
import type { Sql } from '../../history/sql.ts';
import { HistoryWriter } from '../../history/write/writer.ts';
import type { Micros } from '../../salt/clock.ts';
import { FORMAT_VERSION } from '../format.ts';
import { deleteOldest } from '../runs/write.ts';
import { rewrite } from '../upgrade/rewrite.ts';

const PAGES_PER_STEP = 256;

/** How much one step has deleted. */
export interface Deleted {
  runs: number;
  jobs: number;
  stateRuns: number;
  /** History takes no state run of this time or before. */
  removedUntil: Micros;
}

/** Each method is one short transaction, so none keeps a batch waiting for long. */
export class Upkeep {
  protected readonly sql: Sql;
  protected readonly history: HistoryWriter;

  constructor(sql: Sql) {
    this.sql = sql;
    this.history = new HistoryWriter(sql);
  }

  /** Ends the problems that are over by now, and deletes those from before a time. Both are in milliseconds. */
  ageProblems(now: number, before = 0): void {
    this.sql.write(() => {
      endStaleJobProblems(this.sql, now * 1000);
      removeOldProblems(this.sql, before * 1000, before * 1000);
      // What `shed` has removed.
      const until = this.history.removedUntil();
      if (until > before * 1000) removeOldProblems(this.sql, until, Number.MAX_SAFE_INTEGER);
    });
  }

  /** Deletes some of the history from before this time. */
  expire(before: number): Deleted {
    return this.sql.write(() => ({
      runs: deleteOldest(this.sql, Math.ceil(before) - 1),
      jobs: removeOldestJobs(this.sql, Math.ceil(before) - 1),
      stateRuns: this.history.removeOldest(before),
      removedUntil: this.history.removedUntil(),
    }));
  }

  /** Deletes some of the oldest history. Orchestrations go last, since scheduled state runs outnumber them by thousands. */
  shed(): Deleted {
    return this.sql.write(() => {
      const oldest = this.history.oldest() ?? Number.MAX_SAFE_INTEGER;
      const [runs, jobs] = [deleteOldest(this.sql, oldest, 'job'), removeOldestJobs(this.sql, oldest)];
      const stateRuns = runs + jobs > 0 ? 0 : this.history.removeOldest(Number.MAX_SAFE_INTEGER);
      return {
        runs: runs || jobs || stateRuns ? runs : deleteOldest(this.sql, Number.MAX_SAFE_INTEGER),
        jobs,
        stateRuns,
        removedUntil: this.history.removedUntil(),
      };
    });
  }

  /** Takes one step in adding up history's past days, and returns false if none was left. */
  addUpDays(now: number): boolean {
    return this.sql.write(() => this.history.addUpDays(now));
  }

  /** Deletes the damaged records that were set aside before this time. */
  deleteDamaged(before: number): void {
    this.sql.run('DELETE FROM damaged_records WHERE found < ?', [before]);
  }

  /** How many bytes of the file hold data, and how many are free. */
  space(): { used: number; free: number } {
    const pragma = (name: string): number => this.sql.value(`PRAGMA ${name}`)!;
    const [pages, free, size] = [pragma('page_count'), pragma('freelist_count'), pragma('page_size')];
    return { used: (pages - free) * size, free: free * size };
  }

  /** Cuts some free pages off the file, and returns whether more are left. */
  vacuum(): boolean {
    this.sql.write(() => this.sql.exec(`PRAGMA incremental_vacuum(${PAGES_PER_STEP})`));
    return this.space().free > 0;
  }

  /** Moves the write-ahead log into the file, which only then shrinks. Returns false if a reader is in the way. */
  emptyLog(): boolean {
    return this.sql.withoutWaiting(() => this.sql.value('PRAGMA wal_checkpoint(TRUNCATE)') === 0);
  }

  /** Whether another connection's transaction keeps the write-ahead log from being emptied, now or after the next write. */
  isLogHeld(): boolean {
    if (!this.emptyLog()) return true;
    // A reader that began while the log was empty only shows once there is something in it.
    this.sql.exec(`PRAGMA user_version = ${FORMAT_VERSION}`);
    return !this.emptyLog();
  }

  rewrite(folder: string): void {
    rewrite(this.sql, folder);
  }
}
