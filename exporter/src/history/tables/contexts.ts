/** A context is what a state job or a finished run can be filtered by, and what drift needs of a call. Many share one. */
import { createHash } from 'node:crypto';
import type { Micros } from '../../salt/clock.ts';
import type { Fields } from '../../salt/facts.ts';
import type { JobInRun } from '../../trees/state-run.ts';
import { useUntil } from './catalog.ts';
import type { Sql } from '../sql.ts';

/** Salt adds the time to a scheduled job's metadata, which would give each run a context of its own. */
const SCHEDULE_STAMPS = new Set(['_TS', '_TT']);

/** The part of a context that does not depend on the job's run. */
export interface JobCall {
  master: string;
  /** Its SLS files between commas, `highstate`, or else its function. Null for a step's job from before format 4. */
  call: string | null;
  saltenv: string | null;
}

export interface Context extends JobCall {
  /** 1 for the job of an orchestration's step. */
  deployment: number;
}

export const isDeployment = ({ steps }: JobInRun): number => Number(steps.length > 0);

export const readContext = (sql: Sql, id: number): Context =>
  sql.get<Context>('SELECT master, call, saltenv, deployment FROM history_contexts WHERE id = ?', [id])!;

/** The column `metadata`. */
export function filteredMetadata(metadata: Fields = {}): string {
  const pairs = Object.entries(metadata).filter(([key]) => !SCHEDULE_STAMPS.has(key));
  return JSON.stringify(Object.fromEntries(pairs.map(([key, value]) => [key, String(value)])));
}

/** The columns of a context. Only that of a finished run has `run`, with what only runs are filtered by. */
export type ContextValues = [
  user: string | null,
  orchestrations: string,
  metadata: string,
  master: string,
  call: string | null,
  saltenv: string | null,
  deployment: number,
  run: string | null,
];

/** The id of a context, which is added if it is new. With no time, retention leaves it to the caller to delete it. */
export function contextId(sql: Sql, values: ContextValues, time?: Micros): number {
  const text = JSON.stringify(values);
  const until = time === undefined ? null : useUntil(time);
  return sql.rememberIn('contexts', until ?? -1, text, () => {
    const digest = createHash('sha256').update(text).digest('base64').slice(0, 16);
    const known = sql.value<number>('SELECT id FROM history_contexts WHERE digest = ?', [digest]);
    if (known !== undefined && time !== undefined) keepContext(sql, known, time);
    return (
      known ??
      sql.run('INSERT INTO history_contexts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)', [digest, until, ...values])
    );
  });
}

/** The id of a state job's context. */
export function saveContext(sql: Sql, job: JobInRun, { master, call, saltenv }: JobCall, time: Micros): number {
  const [orchestrations, metadata] = [JSON.stringify(job.orchestrations), filteredMetadata(job.metadata)];
  return contextId(
    sql,
    [job.user ?? null, orchestrations, metadata, master, call, saltenv, isDeployment(job), null],
    time,
  );
}

/** Keeps a context for as long as a state run of this time is kept. */
export function keepContext(sql: Sql, id: number, time: Micros): void {
  sql.run('UPDATE history_contexts SET used_until = :until WHERE id = :id AND used_until < :until', {
    id,
    until: useUntil(time),
  });
}
