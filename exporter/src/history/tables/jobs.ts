/** State jobs, each with its run. */
import type { Micros } from '../../salt/clock.ts';
import type { JobInRun } from '../../trees/state-run.ts';
import { editRecords, type RecordLocation } from './blocks.ts';
import { type Context, isDeployment, type JobCall, keepContext, saveContext } from './contexts.ts';
import type { ChangedNodes } from './nodes.ts';
import { Insert, packId, type Sql, type Value } from '../sql.ts';

/** A job's row. */
export interface SavedJob {
  id: number;
  context: number;
}

interface KnownJob extends SavedJob, Context {
  run: string | null;
  final: number;
  usedUntil: Micros;
}

const parentRun = ({ jid, run }: JobInRun): string | null => (run === jid ? null : run);

const findJob = (sql: Sql, jid: string): KnownJob | undefined =>
  sql.get<KnownJob>(
    `SELECT j.id, j.context, j.run, j.final, c.used_until AS usedUntil, c.master, c.call, c.saltenv, c.deployment
     FROM history_jobs j JOIN history_contexts c ON c.id = j.context WHERE j.packed_jid = ?`,
    [packId(jid)],
  );

const JOBS = new Insert(
  'INSERT OR FAIL INTO history_jobs',
  [],
  ['id', 'packed_jid', 'run', 'packed_trace_id', 'context'],
);
/** Of jids and of what `isFirst` was asked, together. */
const MAX_RECENT = 50_000;

/** What the writer knows of a jid. */
interface RecentJob {
  id: number | undefined;
  /** The column `packed_trace_id`, if the writer has set it. */
  traceId: Value;
  /** What `isFirst` has been asked. It is absent if the jid had its row before. */
  asked: Set<string> | undefined;
}

/** A job's state runs, its record and its run each need its id. */
class RecentJobs {
  readonly byJid = new Map<string, RecentJob>();
  size = 0;
  lastId: number | undefined;

  clear(): void {
    this.byJid.clear();
    this.size = 0;
  }
}

const recentJobs = (sql: Sql): RecentJobs => sql.remember('jobs', () => new RecentJobs());

function recentJob(sql: Sql, jid: string): RecentJob {
  const recent = recentJobs(sql);
  let job = recent.byJid.get(jid);
  if (job) return job;
  if ((recent.size += 20) > MAX_RECENT) recent.clear();
  const id = sql.value<number>('SELECT id FROM history_jobs WHERE packed_jid = ?', [packId(jid)]);
  recent.byJid.set(jid, (job = { id, traceId: null, asked: id === undefined ? new Set() : undefined }));
  return job;
}

/**
 * Whether a jid certainly has nothing of some kind, which saves looking for it. Whoever writes such a thing has to ask
 * first, since the answer is no from then on.
 */
export function isFirst(sql: Sql, jid: string, what: 'record' | 'run' | `node ${string}`): boolean {
  const { asked } = recentJob(sql, jid);
  recentJobs(sql).size++;
  return asked !== undefined && asked.size < asked.add(what).size;
}

function insertJob(sql: Sql, jid: string, run: Value, traceId: Value, context: Value): number {
  const job = recentJob(sql, jid);
  const recent = recentJobs(sql);
  job.id = recent.lastId = (recent.lastId ?? sql.value<number>('SELECT max(id) FROM history_jobs') ?? 0) + 1;
  job.traceId = traceId;
  sql.add(JOBS, [job.id, packId(jid), run, traceId, context]);
  return job.id;
}

/** The id of a jid's row, which is added if it is new. */
export const jobId = (sql: Sql, jid: string): number => recentJob(sql, jid).id ?? insertJob(sql, jid, null, null, null);

/** Call it whenever a job's row gets a trace id. */
function noteTraceId(sql: Sql, { jid, traceId }: JobInRun): void {
  const recent = recentJobs(sql).byJid.get(jid);
  if (recent) recent.traceId = packId(traceId);
}

/** Whether a jid's row is known to have this trace id. It is never read for that. */
export function hasTraceId(sql: Sql, jid: string, traceId: Buffer): boolean {
  const known = recentJobs(sql).byJid.get(jid)?.traceId;
  return known instanceof Uint8Array && traceId.equals(known);
}

/** Moves a job to another run, and returns its context. */
function move(sql: Sql, known: KnownJob, job: JobInRun, final: boolean, nodes: ChangedNodes): number {
  const { id } = known;
  noteTraceId(sql, job);
  const context = saveContext(sql, job, known, known.usedUntil);
  sql.run('UPDATE history_jobs SET run = ?, packed_trace_id = ?, context = ?, final = ? WHERE id = ?', [
    parentRun(job),
    packId(job.traceId),
    context,
    Number(final),
    id,
  ]);
  if (context === known.context) return context;
  const locations = sql.all<RecordLocation>('SELECT block, start FROM history_state_runs WHERE job = :id', { id });
  editRecords(sql, locations, (record) => {
    record.writeContext(context);
    if (record.routine && known.deployment !== isDeployment(job)) nodes.reconsider(record.node);
  });
  return context;
}

/**
 * Saves the job of a state run of this time. Until its link is final, a guess at another parent replaces the last.
 * That edits its records, so `beforeEdit` is called first.
 */
export function saveJob(
  sql: Sql,
  run: JobCall & { job: JobInRun },
  time: Micros,
  nodes: ChangedNodes,
  beforeEdit: () => void,
): SavedJob {
  const { job } = run;
  const { id } = recentJob(sql, job.jid);
  const known = id === undefined ? undefined : findJob(sql, job.jid);
  if (!known) {
    const context = saveContext(sql, job, run, time);
    if (id === undefined) return { id: insertJob(sql, job.jid, parentRun(job), packId(job.traceId), context), context };
    const values = [parentRun(job), packId(job.traceId), context, id];
    noteTraceId(sql, job);
    sql.run('UPDATE history_jobs SET (run, packed_trace_id, context, final) = (?, ?, ?, 0) WHERE id = ?', values);
    return { id, context };
  }
  const hasMoved = !known.final && parentRun(job) !== null && job.run !== known.run;
  if (hasMoved) beforeEdit();
  const context = hasMoved ? move(sql, known, job, false, nodes) : known.context;
  if (known.usedUntil < time) keepContext(sql, context, time);
  return { id: known.id, context };
}

/** Keeps a job's context for as long as a state run of this time is kept, and returns it. */
export function keepJob(sql: Sql, id: number, time: Micros): number {
  const { context } = sql.get<SavedJob>('SELECT context FROM history_jobs WHERE id = :id', { id })!;
  keepContext(sql, context, time);
  return context;
}

/** Gives a job its final run. A backfill that meets a job again without its orchestration does not undo that. */
export function linkJob(sql: Sql, job: JobInRun, nodes: ChangedNodes): void {
  const known = findJob(sql, job.jid);
  if (!known || (known.final && known.run !== null && parentRun(job) === null)) return;
  move(sql, known, job, true, nodes);
}

/** Deletes a job that has no state runs. One that is a finished run only loses its context: see the store's schema. */
export function removeJobIfEmpty(sql: Sql, id: number): void {
  recentJobs(sql).clear();
  sql.run(
    `DELETE FROM history_jobs WHERE id = :id
       AND NOT EXISTS (SELECT 1 FROM history_state_runs WHERE job = :id)
       AND NOT EXISTS (SELECT 1 FROM history_state_runs WHERE original_job = :id)`,
    { id },
  );
}
