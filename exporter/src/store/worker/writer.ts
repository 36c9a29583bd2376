/** Writes batches, and reads what has to include them. Each method is one short transaction, so none keeps a batch waiting for long. */
import { deflateSync, inflateSync } from 'node:zlib';
import { refreshFindings } from '../../findings/findings.ts';
import { type CountedNodes, type HistoryGauges, readGauges } from '../../history/gauges.ts';
import { addJobs, addLateNodes } from '../../history/jobs/write.ts';
import { findNodeStates, type KeptState } from '../../history/node-states.ts';
import { type KnownHighstates, type NodesInHistory, readNodes } from '../../history/nodes.ts';
import { viewOf } from '../../progress/live-runs.ts';
import type { Micros } from '../../salt/clock.ts';
import { addLateResults, type LateResult } from '../../trees/late-returns.ts';
import { storedPart } from '../../trees/node-states.ts';
import type { JobInRun } from '../../trees/state-run.ts';
import {
  type Backlog,
  type WriteBatch,
  type HistoryChanges,
  type ListsMissing,
  OPEN_IN_FORMAT_1,
  type Queued,
  QUEUED_ROW_BYTES,
  RECORD_TABLES,
  type RecordTable,
  type RunRows,
  type Written,
} from '../batch.ts';
import { knownJobs } from '../runs/known.ts';
import type { Reduce } from '../runs/node-records.ts';
import { type PackedRun, packRun } from '../runs/packed-run.ts';
import { RunReader } from '../runs/read.ts';
import { addRuns } from '../runs/write.ts';
import { bytesOf, Insert, type Sql, isStorageError } from '../../history/sql.ts';
import { needsRewrite } from '../upgrade/rewrite.ts';
import { backlogOf, oldestPiece, park } from './backlog.ts';
import { Upkeep } from './upkeep.ts';
import { addPlainAttempts } from '../../history/problems/attempts.ts';
import { EvidenceWriter } from '../../history/problems/evidence-writer.ts';
import { type ProblemNews, readNews } from '../../history/problems/news.ts';

/** Writes one part of a batch. */
type Guard = (jid: string, work: () => unknown) => void;

const UNGUARDED: Guard = (_, work) => work();

/** Writes parts together, or else one by one if each has to be guarded. */
function guardEach<Part>(
  guard: Guard,
  parts: Part[],
  jidOf: (part: Part) => string,
  write: (some: Part[]) => unknown,
): void {
  if (guard !== UNGUARDED) for (const part of parts) guard(jidOf(part), () => write([part]));
  else if (parts.length > 0) write(parts);
}

const RECORDS = Object.fromEntries(
  RECORD_TABLES.map((table) => [table, new Insert(`REPLACE INTO ${table}`, [], ['key', 'record'])]),
) as Record<RecordTable, Insert>;

/** What is read at a start. */
export interface Loaded {
  /** The keys and JSON of each table, by key. */
  records: Record<RecordTable, [key: string, text: string][]>;
  queued: (Queued & { bytes: number })[];
  backlog: Backlog;
  needsRewrite: boolean;
  removedUntil: Micros;
}

/** The database's only writer. */
export class Writer extends Upkeep {
  readonly #runs: RunReader;
  readonly #evidence: EvidenceWriter;
  readonly #openInFormat1: ReadonlySet<string>;

  constructor(sql: Sql) {
    super(sql);
    this.#evidence = new EvidenceWriter(sql);
    this.#runs = new RunReader(sql);
    const jids = sql.value<Buffer>('SELECT record FROM saved_values WHERE key = ?', [OPEN_IN_FORMAT_1]);
    this.#openInFormat1 = new Set(JSON.parse(jids?.toString() ?? '[]') as string[]);
  }

  load(): Loaded {
    const read = (table: RecordTable): [string, string][] =>
      this.sql
        .all<Record<'key' | 'record', ArrayBuffer>>(`SELECT CAST(key AS BLOB) AS key, record FROM ${table} ORDER BY 1`)
        .map(({ key, record }) => [bytesOf(key).toString(), bytesOf(record).toString()]);
    return {
      records: Object.fromEntries(RECORD_TABLES.map((table) => [table, read(table)])) as Loaded['records'],
      queued: this.sql.all(
        `SELECT position, signal, count, priority, since, length(batch) + ${QUEUED_ROW_BYTES} AS bytes
          FROM outbox ORDER BY position`,
      ),
      backlog: backlogOf(this.sql),
      needsRewrite: needsRewrite(this.sql),
      removedUntil: this.history.removedUntil(),
    };
  }

  /** Writes a batch whole, or not at all. Writing it twice does no harm. */
  commit(batch: WriteBatch, now: number): Written | ListsMissing {
    const missing = batch.isParked ? [] : this.history.missingLists(batch.stateRuns, batch.lists);
    if (missing.length > 0) return { missing };
    const [written, rejected] = this.#writeParts((guard) => this.#writeBatch(batch, now, guard));
    return { ...written, rejected, backlog: backlogOf(this.sql) };
  }

  /** Moves the oldest piece of the backlog into history. */
  catchUp(): Pick<Written, 'rejected' | 'backlog'> {
    const piece = oldestPiece(this.sql);
    const [, rejected] = this.#writeParts((guard) => {
      if (!piece) return;
      let changes: HistoryChanges | undefined;
      guard('unknown', () => (changes = piece.read()));
      if (changes) this.#writeHistory(changes, piece.arrived, guard);
      this.sql.run('DELETE FROM backlog WHERE id = ?', [piece.id]);
    });
    return { rejected, backlog: backlogOf(this.sql) };
  }

  /** One transaction, without the parts that fail for a reason of their own: they would fail every later write too. */
  #writeParts<T>(write: (guard: Guard) => T): [T, Written['rejected']] {
    const sql = this.sql;
    try {
      return [sql.write(() => write(UNGUARDED)), []];
    } catch (error) {
      if (isStorageError(error)) throw error;
    }
    // Savepoints would more than double the cost of a large batch, so only now does each part get one.
    const rejected: Written['rejected'] = [];
    const guard: Guard = (jid, work) => {
      try {
        sql.savepoint(work);
      } catch (error) {
        if (sql.isDiskFault(error)) throw error;
        rejected.push({ jid, error: error as Error });
      }
    };
    return [sql.write(() => write(guard)), rejected];
  }

  #writeBatch(batch: WriteBatch, now: number, guard: Guard): Pick<Written, 'updated' | 'queuedBytes'> {
    const updated: RunRows[] = [];
    const queuedBytes = this.#writeRecords(batch, now);
    const { stateRuns, lists, plainReturns, jobs, lateNodes, removedNodes } = batch;
    const links = [...batch.links, ...[...batch.runs.values()].flatMap((run) => run.stateJobs)];
    const changes = { stateRuns, lists, plainReturns, jobs, lateNodes, links, removedNodes };
    if (batch.isParked) park(this.sql, changes, now);
    else this.#writeHistory(changes, now, guard);
    guardEach(
      guard,
      [...batch.runs.values()],
      ({ jid }) => jid,
      (some) => this.#addRuns(some),
    );
    for (const [jid, returns] of batch.lateReturns) guard(jid, () => updated.push(...this.#addLate(jid, returns)));
    return { updated, queuedBytes };
  }

  #writeHistory(changes: HistoryChanges, now: number, guard: Guard): void {
    const { stateRuns, lists, links, removedNodes } = changes;
    const jidOf = ({ job }: { job: JobInRun }): string => job.jid;
    guardEach(guard, stateRuns, jidOf, (some) => this.history.addPacked(some, lists, now));
    for (const job of links) guard(job.jid, () => this.history.link([job]));
    guardEach(guard, changes.jobs, jidOf, (some) => addJobs(this.sql, some, now));
    if (changes.lateNodes[0]) guard(changes.lateNodes[0].jid, () => addLateNodes(this.sql, changes.lateNodes, now));
    const { plainReturns } = changes;
    if (plainReturns[0]) guard(plainReturns[0].job.jid, () => addPlainAttempts(this.sql, plainReturns, now * 1000));
    this.history.removeNodes(removedNodes, now);
  }

  #writeRecords({ records, queued, dequeued, damaged }: WriteBatch, now: number): Written['queuedBytes'] {
    const queuedBytes = new Map<number, number>();
    const sql = this.sql;
    for (const [table, changes] of records) {
      const deleted: string[] = [];
      changes.forEach((text, key) => {
        if (text === undefined) deleted.push(key);
        else if (!key.includes('\0')) sql.add(RECORDS[table], [key, Buffer.from(text)]);
        // As bytes, a key keeps its NULs.
        else sql.run(`REPLACE INTO ${table} VALUES (CAST(? AS TEXT), ?)`, [Buffer.from(key), Buffer.from(text)]);
      });
      for (const key of deleted) sql.run(`DELETE FROM ${table} WHERE key = CAST(? AS TEXT)`, [Buffer.from(key)]);
    }
    for (const { position, signal, count, priority, since, body } of queued.values()) {
      // A short result keeps all of zlib's chunk alive.
      const packed = deflateSync(body, { level: 1, chunkSize: Math.max(1024, body.length >> 3) });
      sql.run('INSERT OR REPLACE INTO outbox VALUES (?, ?, ?, ?, ?, ?)', [
        position,
        signal,
        count,
        priority,
        since,
        packed,
      ]);
      queuedBytes.set(position, packed.length + QUEUED_ROW_BYTES);
    }
    for (const position of damaged) {
      const setAside = `INSERT INTO damaged_records SELECT NULL, ?, 'outbox/' || position, batch FROM outbox WHERE position = ?`;
      sql.run(setAside, [now, position]);
    }
    for (const position of [...dequeued, ...damaged]) sql.run('DELETE FROM outbox WHERE position = ?', [position]);
    return queuedBytes;
  }

  /** The body of a batch in the outbox. */
  queued(position: number): Uint8Array | undefined {
    const packed = this.sql.value<Buffer>('SELECT CAST(batch AS BLOB) FROM outbox WHERE position = ?', [position]);
    return packed && inflateSync(packed);
  }

  knownJobs(jids: readonly string[]): string[] {
    return knownJobs(this.sql, jids);
  }

  lastRuns(after: number): ReturnType<RunReader['lastRuns']> {
    return this.#runs.lastRuns(after);
  }

  /** The states of returns that the checkpoint refers to. Some may be in the backlog, so that is indexed first. */
  nodeStates(returns: readonly { jid: string; node: string }[]): (KeptState[] | undefined)[] {
    while (backlogOf(this.sql).pieces > 0) this.catchUp();
    return returns.map(({ jid, node }) => findNodeStates(this.sql, jid, node)?.states);
  }

  nodes(known: KnownHighstates): NodesInHistory {
    return readNodes(this.sql, known);
  }

  gauges(nodes?: CountedNodes, known?: KnownHighstates): HistoryGauges {
    return readGauges(this.sql, nodes, known);
  }

  /** Takes one step in finding suspects, and says when the next is due, if one is. */
  weighProblems(now: number): number | undefined {
    return this.#evidence.step(now);
  }

  problemNews(after: number, known: string): ProblemNews | undefined {
    return readNews(this.sql, after, known, this.#evidence.saved);
  }

  #addRuns(runs: readonly PackedRun[]): void {
    addRuns(this.sql, runs);
    for (const { jid, closedAt } of runs)
      if (this.#openInFormat1.has(jid)) this.history.importRun(this.#runs.whole(jid)!.trace, closedAt);
  }

  #addLate(jid: string, returns: LateResult[]): RunRows[] {
    const stored = this.#runs.whole(jid);
    if (!stored || !addLateResults(stored.trace, returns)) return [];
    const { trace, closedAt, order } = stored;
    const { summary, rows } = viewOf(trace);
    const late = new Set(returns.map(({ node }) => node));
    const reduce: Reduce = (part, job) =>
      late.has(part.node)
        ? storedPart(part, job.nodes.length, trace.tree.kind === 'job' && this.history.has(job.jid, part.node))
        : part;
    const findings = refreshFindings(trace, stored.findings);
    addRuns(this.sql, [packRun({ trace, summary, rows, findings, closedAt, order }, reduce)]);
    return [{ summary, rows, closedAt, order }];
  }
}
