/** All that changes the database. Each method is one short transaction, so none keeps a batch waiting for long. */
import { deflateSync, inflateSync } from 'node:zlib';
import { refreshFindings } from '../../findings/findings.ts';
import type { HistoryGauges } from '../../history/gauges.ts';
import { HistoryReader } from '../../history/reader.ts';
import { HistoryWriter } from '../../history/writer.ts';
import { addLateResults, type LateResult } from '../../trees/late-returns.ts';
import type { NodePart } from '../../trees/node-part.ts';
import { jobsInRun } from '../../trees/state-run.ts';
import type { JobTree } from '../../trees/tree.ts';
import { type Batch, type Queued, RECORD_TABLES, type RecordTable, type RunRows, type Written } from '../batch.ts';
import { PAST_RUN, type PastRun } from '../records/past-run.ts';
import { RunReader } from '../runs/read.ts';
import { withFewStates } from '../runs/states.ts';
import { addRun, deleteOldest, updateRun } from '../runs/write.ts';
import { bytesOf, type Connection } from '../sql/connection.ts';

/** The saved value that lists the jobs that were open at the migration. History has not seen their earlier returns. */
export const OPEN_IN_FORMAT_1 = 'open-in-format-1';

const PAGES_PER_STEP = 256;

/** What is read at a start. */
export interface Loaded {
  /** The keys and JSON of each table, by key. */
  records: Record<RecordTable, [key: string, text: string][]>;
  queued: Queued[];
}

/** How much one step has deleted. */
export interface Deleted {
  runs: number;
  stateRuns: number;
}

/** The database's only writer. */
export class Writer {
  readonly #sql: Connection;
  readonly #history: HistoryWriter;
  readonly #kept: HistoryReader;
  readonly #runs: RunReader;
  readonly #openInFormat1: ReadonlySet<string>;

  constructor(sql: Connection) {
    this.#sql = sql;
    this.#history = new HistoryWriter(sql.driver);
    this.#kept = new HistoryReader(sql.driver);
    this.#runs = new RunReader(sql, this.#kept);
    const jids = sql.value<Buffer>('SELECT record FROM saved_values WHERE key = ?', OPEN_IN_FORMAT_1);
    this.#openInFormat1 = new Set(JSON.parse(jids?.toString() ?? '[]') as string[]);
  }

  load(): Loaded {
    const read = (table: RecordTable): [string, string][] =>
      this.#sql
        .all<Record<'key' | 'record', ArrayBuffer>>(`SELECT CAST(key AS BLOB) AS key, record FROM ${table} ORDER BY 1`)
        .map(({ key, record }) => [bytesOf(key).toString(), bytesOf(record).toString()]);
    return {
      records: Object.fromEntries(RECORD_TABLES.map((table) => [table, read(table)])) as Loaded['records'],
      queued: this.#sql.all('SELECT position, signal, count, priority, since FROM outbox ORDER BY position'),
    };
  }

  /** Writes a batch whole, or throws. Writing it twice does no harm. */
  commit(batch: Batch, now: number): Written {
    return this.#sql.write(() => {
      const written: Written = { rejected: [], updated: [] };
      // What fails for a reason of its own would otherwise fail every later write too.
      const attempt = (work: () => unknown): Error | undefined => {
        try {
          return void this.#sql.savepoint(work);
        } catch (error) {
          if (this.#sql.isDiskFault(error)) throw error;
          return error as Error;
        }
      };
      const each = (jid: string, work: () => unknown): void => {
        const error = attempt(work);
        if (error) written.rejected.push({ jid, error });
      };
      this.#writeRecords(batch, now);
      if (batch.stateRuns.length > 0 && attempt(() => this.#history.add(batch.stateRuns, now))) {
        for (const stateRun of batch.stateRuns) each(stateRun.job.jid, () => this.#history.add([stateRun], now));
      }
      for (const [jid, text] of batch.runs) each(jid, () => this.#addRun(PAST_RUN.decode(JSON.parse(text))));
      for (const [jid, returns] of batch.lateReturns)
        each(jid, () => written.updated.push(...this.#addLate(jid, returns)));
      return written;
    });
  }

  #writeRecords({ records, queued, dequeued, damaged }: Batch, now: number): void {
    const sql = this.#sql;
    for (const [table, changes] of records) {
      for (const [key, text] of changes) {
        if (text === undefined) sql.run(`DELETE FROM ${table} WHERE key = ?`, key);
        else sql.run(`INSERT OR REPLACE INTO ${table} VALUES (?, ?)`, key, Buffer.from(text));
      }
    }
    for (const { position, signal, count, priority, since, text } of queued.values()) {
      const row = [position, signal, count, priority, since, deflateSync(text, { level: 1 })];
      sql.run('INSERT OR REPLACE INTO outbox VALUES (?, ?, ?, ?, ?, ?)', ...row);
    }
    for (const position of damaged) {
      const setAside = `INSERT INTO damaged_records SELECT NULL, ?, 'outbox/' || position, batch FROM outbox WHERE position = ?`;
      sql.run(setAside, now, position);
    }
    for (const position of [...dequeued, ...damaged]) sql.run('DELETE FROM outbox WHERE position = ?', position);
  }

  /** The JSON of a batch in the outbox. */
  queued(position: number): string | undefined {
    const packed = this.#sql.value<Buffer>('SELECT CAST(batch AS BLOB) FROM outbox WHERE position = ?', position);
    return packed && inflateSync(packed).toString();
  }

  lastRuns(after: number): ReturnType<RunReader['lastRuns']> {
    return this.#runs.lastRuns(after);
  }

  gauges(...which: Parameters<HistoryReader['gauges']>): HistoryGauges {
    return this.#kept.gauges(...which);
  }

  /** Deletes some of the history from before this time. */
  expire(before: number): Deleted {
    return this.#sql.write(() => ({
      runs: deleteOldest(this.#sql, 'closed < ?', before),
      stateRuns: this.#history.removeOldest(before),
    }));
  }

  /** Deletes some of the oldest history. Orchestrations go last, since scheduled state runs outnumber them by thousands. */
  shed(): Deleted {
    return this.#sql.write(() => {
      const jobs = deleteOldest(
        this.#sql,
        `closed <= ? AND kind = 'job'`,
        this.#history.oldest() ?? Number.MAX_SAFE_INTEGER,
      );
      const stateRuns = jobs > 0 ? 0 : this.#history.removeOldest(Number.MAX_SAFE_INTEGER);
      return {
        runs: jobs || stateRuns ? jobs : deleteOldest(this.#sql, 'closed <= ?', Number.MAX_SAFE_INTEGER),
        stateRuns,
      };
    });
  }

  /** Deletes the damaged records that were set aside before this time. */
  deleteDamaged(before: number): void {
    this.#sql.run('DELETE FROM damaged_records WHERE found < ?', before);
  }

  /** How many bytes of the file hold data, and how many are free. */
  space(): { used: number; free: number } {
    const pragma = (name: string): number => this.#sql.value(`PRAGMA ${name}`)!;
    const [pages, free, size] = [pragma('page_count'), pragma('freelist_count'), pragma('page_size')];
    return { used: (pages - free) * size, free: free * size };
  }

  /** Cuts some free pages off the file, and returns whether more are left. */
  vacuum(): boolean {
    this.#sql.write(() => this.#sql.exec(`PRAGMA incremental_vacuum(${PAGES_PER_STEP})`));
    return this.space().free > 0;
  }

  /** Moves the write-ahead log into the file, which only then shrinks. Returns false if a reader is in the way. */
  emptyLog(): boolean {
    return this.#sql.withoutWaiting(() => this.#sql.value('PRAGMA wal_checkpoint(TRUNCATE)') === 0);
  }

  #addRun(run: PastRun): void {
    const { trace, closedAt } = run;
    const wasOpenInFormat1 = this.#openInFormat1.has(trace.root.jid);
    if (wasOpenInFormat1) this.#history.importRun(trace, closedAt);
    this.#history.link(jobsInRun(trace));
    // Orchestrations are few, and outlast their states in history when space runs short. So they keep theirs.
    const keepsStates = wasOpenInFormat1 || trace.tree.kind === 'orchestration';
    addRun(this.#sql, run, (part, job) => (keepsStates ? part : this.#reduced(part, job)));
  }

  #addLate(jid: string, returns: LateResult[]): RunRows[] {
    const stored = this.#runs.whole(jid);
    if (!stored || !addLateResults(stored.trace, returns)) return [];
    const { trace, findings, closedAt, rows } = stored;
    const run = { trace, findings: refreshFindings(trace, findings), closedAt };
    const nodes = new Set(returns.map(({ node }) => node));
    const reduce = (part: NodePart, job: JobTree): NodePart =>
      trace.tree.kind === 'job' && nodes.has(part.node) ? this.#reduced(part, job) : part;
    return [{ ...updateRun(this.#sql, run, { nodes, before: rows }, reduce), closedAt }];
  }

  #reduced(part: NodePart, job: JobTree): NodePart {
    return this.#history.has(job.jid, part.node) ? withFewStates(part, job.nodes.length > 1) : part;
  }
}
