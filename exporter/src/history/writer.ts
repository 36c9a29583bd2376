/** Writes history. The caller begins the transaction, and may roll it back: no data is cached between calls. */
import type { Database } from 'libsql';
import type { Micros } from '../salt/clock.ts';
import type { JobInRun, StateRun } from '../trees/state-run.ts';
import type { Trace } from '../trees/tree.ts';
import { editRecords } from './blocks.ts';
import { listReader, saveList, saveNode } from './catalog.ts';
import { addUpDays, dropDays } from './days.ts';
import { keptStateRuns } from './format-1.ts';
import { keepJob, linkJob, saveJob } from './jobs.ts';
import { oldestTime, removedUntil, removeOldest } from './retention.ts';
import { updateSeries } from './series.ts';
import { Sql } from './sql.ts';
import {
  deleteStateRuns,
  findByFingerprint,
  findStateRun,
  insertStateRun,
  lastStateRunId,
  type SavedStateRun,
} from './state-runs.ts';

const REMOVED_AT_ONCE = 200;

/** What one call of `add` has in hand. */
interface Batch {
  storedAt: Micros;
  statesOf: (list: number) => number[];
  /** For each node, the earliest time at which its state runs have changed. */
  changedFrom: Map<number, Micros>;
}

/** Of two accounts of one return, the one with all states is kept, and else the original. */
const quality = (partial: boolean | number, copy: boolean | number): number => (partial ? 0 : 2) + (copy ? 0 : 1);

export class HistoryWriter {
  readonly #sql: Sql;

  constructor(database: Database) {
    this.#sql = new Sql(database);
  }

  /**
   * Adds state runs in any order, and returns how many were new. `now` is in milliseconds.
   * One that is no later than what retention has removed is left out, since it may have been counted before.
   */
  add(stateRuns: readonly StateRun[], now: number): number {
    const batch: Batch = { storedAt: now * 1000, statesOf: listReader(this.#sql), changedFrom: new Map() };
    const removed = removedUntil(this.#sql) ?? -Infinity;
    let added = 0;
    for (const run of stateRuns) {
      if (run.time > removed && this.#addOne({ ...run, time: Math.round(run.time) }, batch)) added++;
    }
    for (const [node, from] of batch.changedFrom) updateSeries(this.#sql, node, from, batch.statesOf);
    // The day that retention is removing would lose its totals again at the next step.
    if (added > 0)
      addUpDays(
        this.#sql,
        removed,
        stateRuns.reduce((latest, { time }) => Math.max(latest, time), 0),
      );
    return added;
  }

  /** Gives jobs their final run. A job that has no state runs is ignored. */
  link(jobs: readonly JobInRun[]): void {
    for (const job of jobs) linkJob(this.#sql, job);
  }

  /** Adds the states that a run of format 1 kept. `closedAt` is in milliseconds. */
  importRun(trace: Trace, closedAt: number): void {
    const stateRuns = keptStateRuns(trace);
    this.add(stateRuns, closedAt);
    this.link([...new Set(stateRuns.map(({ job }) => job))]);
  }

  /** Whether history has a node's return to a job. */
  has(jid: string, node: string): boolean {
    return findStateRun(this.#sql, jid, node) !== undefined;
  }

  /** When the oldest state run returned, in milliseconds. */
  oldest(): number | undefined {
    const time = oldestTime(this.#sql);
    return time === undefined ? undefined : Math.floor(time / 1000);
  }

  /**
   * Removes a few of the oldest state runs that both returned and arrived before a time in milliseconds.
   * Returns how many, which is 0 once there are none.
   */
  removeOldest(before: number, limit = REMOVED_AT_ONCE): number {
    return removeOldest(this.#sql, before * 1000, limit);
  }

  /** Returns whether it was new. */
  #addOne(run: StateRun, batch: Batch): boolean {
    const sql = this.#sql;
    const sameJid = findStateRun(sql, run.job.jid, run.node);
    const known = sameJid ?? findByFingerprint(sql, run);
    if (!known) {
      const { id: job, context } = saveJob(sql, run.job, run.time);
      this.#insert(run, { id: lastStateRunId(sql) + 1, job, originalJob: null, context }, batch);
      return true;
    }
    if (sameJid) saveJob(sql, run.job, run.time);
    const saved = sameJid ?? this.#addJid(known, run);
    if (quality(run.results.partial, run.copy) > quality(saved.partial, saved.copy)) this.#replace(saved, run, batch);
    return false;
  }

  /** Records that a known return also goes by this state run's jid. It has room for an original's and one copy's. */
  #addJid(known: SavedStateRun, run: StateRun): SavedStateRun {
    if (known.original_job !== null || (known.copy && run.copy)) return known;
    const { id, context } = saveJob(this.#sql, run.job, Math.max(run.time, known.time));
    const [job, original] = run.copy ? [id, known.job] : [known.job, id];
    this.#sql.run('UPDATE history_state_runs SET job = :job, original_job = :original WHERE id = :id', {
      id: known.id,
      job,
      original,
    });
    if (run.copy) editRecords(this.#sql, [known], (record) => record.writeContext(context));
    return { ...known, job, original_job: original };
  }

  #replace(saved: SavedStateRun, run: StateRun, batch: Batch): void {
    const { id, job, original_job: originalJob } = saved;
    if (originalJob !== null) keepJob(this.#sql, originalJob, run.time);
    const context = keepJob(this.#sql, job, run.time);
    deleteStateRuns(this.#sql, [saved]);
    // It keeps its id, which the totals of its new day may claim to cover.
    dropDays(this.#sql, [run]);
    noteChange(batch, saved.node, saved.time);
    this.#insert(run, { id, job, originalJob, context }, batch);
  }

  #insert(
    run: StateRun,
    ids: { id: number; job: number; originalJob: number | null; context: number },
    batch: Batch,
  ): void {
    const node = saveNode(this.#sql, run);
    const list = saveList(this.#sql, run.results.list, run.time);
    insertStateRun(this.#sql, run, { ...ids, node, list }, batch.statesOf(list), batch.storedAt);
    noteChange(batch, node, run.time);
  }
}

function noteChange({ changedFrom }: Batch, node: number, time: Micros): void {
  changedFrom.set(node, Math.min(time, changedFrom.get(node) ?? time));
}
