/** Writes finished jobs, and deletes the oldest. */
import { createHash } from 'node:crypto';
import { groupBy } from '../../contract/lists.ts';
import { atOnce, inLockstep, type Steps } from '../../lockstep.ts';
import { verdictOfNodes } from '../../runs/tree-building/build-tree.ts';
import { type JobResult, type LateNode, type NodeGroup, statusOfGroup } from '../../trees/job-results.ts';
import { Insert, type Sql, storable } from '../sql.ts';
import { ANY_TIME } from '../tables/closings.ts';
import { isFirst, jobId, removeJobIfEmpty } from '../tables/jobs.ts';
import { JOB_CLOSINGS } from './schema.ts';
import { callOf, findJobRecord, readJob, storedResult, type StoredGroup, toRanges } from './stored.ts';
import { DAY_MILLIS } from '../../contract/time-text.ts';

const REMOVED_AT_ONCE = 500;
const COLUMNS = ['started', 'lasted', 'closed', 'call', 'result', 'nodes', 'groups', 'run', 'times'];
const RECORDS = new Insert(
  'INSERT OR FAIL INTO job_records',
  [],
  ['id', ...COLUMNS],
  `ON CONFLICT DO UPDATE SET ${COLUMNS.map((column) => `${column} = excluded.${column}`).join()}`,
);

function textId(sql: Sql, kind: 'call' | 'result' | 'nodes' | 'groups', value: unknown, until: number): number {
  const text = JSON.stringify(value);
  const find = (): number => {
    const values = [kind, createHash('sha256').update(text).digest().readInt32BE(), until, text];
    const known = sql.value<number>('SELECT id FROM job_texts WHERE kind = ?1 AND digest = ?2 AND text = ?4', values);
    if (known === undefined) return sql.run('INSERT INTO job_texts VALUES (NULL, ?, ?, ?, ?)', values);
    sql.run('UPDATE job_texts SET used_until = ?1 WHERE id = ?2 AND used_until < ?1', [until, known]);
    return known;
  };
  return text.length > 1000 ? find() : sql.rememberIn(kind, until, text, find);
}

/** The ids of each group's nodes, which are added if they are new. */
function nodeIds(sql: Sql, groups: readonly NodeGroup[], until: number): number[][] {
  const known = sql.remember(`job nodes ${until}`, () => new Map<string, number>());
  const missing = groups.flatMap(({ nodes }) => nodes.filter((name) => !known.has(name)));
  if (missing.length > 0) {
    const names = JSON.stringify(missing.map(storable));
    sql.run(
      `INSERT INTO job_node_names SELECT NULL, value, ?2 FROM json_each(?1) WHERE true
       ON CONFLICT DO UPDATE SET used_until = ?2 WHERE used_until < ?2`,
      [names, until],
    );
    const from = 'json_each(?) CROSS JOIN job_node_names n ON name = value';
    for (const [at, id] of sql.collect<[number, number]>('json_array(key, n.id)', from, [names]))
      known.set(missing[at]!, id);
  }
  return groups.map(({ nodes }) => nodes.map((name) => known.get(name)!));
}

/** The column `times`. */
function timesOf(groups: readonly NodeGroup[], ids: readonly number[][]): string | null {
  if (!groups.some(({ times }) => times)) return null;
  const all = groups.flatMap(({ times }, group) =>
    ids[group]!.map((id, at) => [id, times?.[2 * at] ?? 0, times?.[2 * at + 1] ?? 0]),
  );
  return all.length < 2 ? null : JSON.stringify(all.sort((a, b) => a[0]! - b[0]!).flatMap((each) => each.slice(1)));
}

function* save(sql: Sql, job: JobResult, now: number): Steps<number> {
  const { jid, run } = job.job;
  const until = Math.ceil(now / DAY_MILLIS) * DAY_MILLIS;
  const groups = job.groups.filter(({ nodes }) => nodes.length > 0).sort((a, b) => b.nodes.length - a.nodes.length);
  const ids = nodeIds(sql, groups, until);
  const stored = groups.map((group, at): StoredGroup => {
    const { verdict, unreached, late } = group;
    return { status: statusOfGroup(group, job), verdict, unreached, late, nodes: at ? toRanges(ids[at]!) : undefined };
  });
  const id = jobId(sql, jid);
  const all = ids.length === 1 ? ids[0]! : ids.flat();
  const started = Math.floor(job.start / 1000);
  const values = [
    id,
    started,
    Math.max(0, Math.floor(job.end / 1000) - started),
    now,
    textId(sql, 'call', callOf(job, groups), until),
    textId(sql, 'result', storedResult(job, groups), until),
    all.length === 1 ? -all[0]! : textId(sql, 'nodes', toRanges(all), until),
    textId(sql, 'groups', stored, until),
    run === jid ? null : run,
    timesOf(groups, ids),
  ];
  yield;
  sql.add(RECORDS, values);
  return id;
}

/** Gives a job's nodes that had not returned the verdicts of these groups. A job on its own is then judged anew. */
function withLate(job: JobResult, late: readonly NodeGroup[]): JobResult {
  const hasReturned = ({ verdict }: NodeGroup): boolean =>
    verdict?.result === 'success' || verdict?.result === 'failure';
  const without = (group: NodeGroup, names: ReadonlySet<string>): NodeGroup => ({
    ...group,
    nodes: group.nodes.filter((node) => !names.has(node)),
    times: group.times?.filter((_, at) => !names.has(group.nodes[at >> 1]!)),
  });
  const returned = new Set(job.groups.filter(hasReturned).flatMap(({ nodes }) => nodes));
  const added = late.filter(hasReturned).map((group) => ({ ...without(group, returned), late: true }));
  const moved = new Set(added.flatMap(({ nodes }) => nodes));
  const groups = [...job.groups.map((group) => without(group, moved)), ...added];
  // A run acted on the verdict that it had, and so did a batch that stopped short.
  if (job.inRun || moved.size === 0 || groups.some(({ verdict }) => !verdict)) return { ...job, groups };
  const parts = groups.flatMap(({ nodes, verdict }) => nodes.map((node) => ({ node, verdict })));
  return { ...job, groups, verdict: verdictOfNodes(parts, job.dry) };
}

const nodeCount = ({ groups }: JobResult): number => groups.reduce((sum, { nodes }) => sum + nodes.length, 0);

function remove(sql: Sql, id: number): void {
  sql.run('DELETE FROM job_records WHERE id = ?', [id]);
  removeJobIfEmpty(sql, id);
}

/**
 * Adds jobs, or replaces them. A backfill can meet a job again without its run, its batch or most of its nodes, and
 * then only adds the returns that were missing. `now` is in milliseconds.
 */
export function addJobs(sql: Sql, jobs: readonly JobResult[], now: number): void {
  const added: number[] = [];
  inLockstep(
    jobs,
    (job) => addJob(sql, job, now, added),
    (job) => [job.job.jid, ...partsOf(job)],
  );
  JOB_CLOSINGS.add(sql, added);
}

const partsOf = ({ slices = [], ping }: JobResult): string[] => (ping ? [...slices, ping] : slices);

function* addJob(sql: Sql, job: JobResult, now: number, added: number[]): Steps {
  if (job.probe) return;
  const { jid, run } = job.job;
  // Any other jid may be a part of a batch, which has no row among the jobs.
  const record = isFirst(sql, jid, 'record') && job.origin ? undefined : findJobRecord(sql, jid);
  const known = record && readJob(sql, record);
  if (known && (record.jid !== jid || (record.run !== null && run === jid) || nodeCount(job) < nodeCount(known))) {
    const late = job.groups.map((group) => ({ ...group, times: undefined }));
    if (record.jid === jid || job.function === known.function) atOnce(save(sql, withLate(known, late), now));
    return;
  }
  yield;
  const id = yield* save(sql, job, now);
  added.push(id);
  for (const part of partsOf(job)) {
    const own = findJobRecord(sql, part);
    if (own?.jid === part) remove(sql, own.id);
    sql.run('INSERT OR REPLACE INTO job_parts VALUES (?, ?)', [part, id]);
  }
}

/** Adds returns to jobs that had stopped waiting for them. */
export function addLateNodes(sql: Sql, returns: readonly LateNode[], now: number): void {
  for (const [jid, nodes] of groupBy(returns, (each) => each.jid)) {
    const record = findJobRecord(sql, jid);
    const job = record && readJob(sql, record);
    // An answer to a batch's ping is none to its job.
    if (!job || (record.jid !== jid && nodes[0]!.function !== job.function)) continue;
    const isTimed = record.times !== null;
    const groups = nodes.map(({ node, verdict, end }) => {
      return { verdict, nodes: [node], times: isTimed ? [0, Math.round((end - job.start) / 1000)] : undefined };
    });
    atOnce(save(sql, withLate(job, groups), now));
  }
}

/** Deletes a few of the oldest jobs that had closed by this time, and returns how many. */
export function removeOldestJobs(sql: Sql, time: number): number {
  const ids = sql.column<number>(`SELECT r.id FROM ${JOB_CLOSINGS.between()} LIMIT ${REMOVED_AT_ONCE}`, {
    ...ANY_TIME,
    to: time,
  });
  if (ids.length === 0) return 0;
  for (const id of ids) remove(sql, id);
  const oldest = JOB_CLOSINGS.earliest(sql) ?? Number.MAX_SAFE_INTEGER;
  for (const table of ['job_texts', 'job_node_names']) sql.run(`DELETE FROM ${table} WHERE used_until < ?`, [oldest]);
  sql.forget();
  return ids.length;
}
