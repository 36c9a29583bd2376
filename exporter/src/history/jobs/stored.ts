/**
 * A job as it is stored. Its row has only its times: all else is JSON that equal jobs share, so a ping of the same
 * nodes with the same answers adds about a hundred bytes, however many nodes there are.
 */
import type { JobRow } from '../../contract/jobs.ts';
import type { Status } from '../../contract/runs.ts';
import { traceIdOf } from '../../trees/ids.ts';
import { type JobResult, type NodeGroup, statusOfGroup } from '../../trees/job-results.ts';
import { packId, type Sql } from '../sql.ts';
import { filteredMetadata } from '../tables/contexts.ts';

/** What a job is filtered by, but for its nodes and times. */
export interface StoredCall extends Pick<
  JobResult,
  'master' | 'function' | 'subject' | 'client' | 'schedule' | 'saltenv' | 'acts' | 'dry' | 'inRun'
> {
  /** Who started its run. */
  user?: string;
  origin: JobRow['origin'];
  status: Status;
  /** The statuses that its nodes have. */
  nodeStatuses: Status[];
  orchestrations: string[];
  metadata: Record<string, string>;
}

/** The rest of its row in an answer. */
export interface StoredResult extends Pick<JobResult, 'target' | 'verdict' | 'arguments' | 'untraced'> {
  counts: Partial<Record<Status, number>>;
  /** Only for a job on its own that joined a caller's trace. */
  traceId?: string;
  batch?: true;
}

/** Ids of `job_node_names`, ascending, with a run of them as its first and last. */
export type Ranges = (number | [first: number, last: number])[];

/** The first is the largest, and has all nodes that no other lists. */
export interface StoredGroup extends Omit<NodeGroup, 'nodes' | 'times'> {
  status: Status;
  nodes?: Ranges;
}

export function toRanges(ids: readonly number[]): Ranges {
  const sorted = Uint32Array.from(ids).sort();
  const ranges: Ranges = [];
  for (let at = 0; at < sorted.length; at++) {
    const first = sorted[at]!;
    while (sorted[at + 1]! - sorted[at]! <= 1) at++;
    ranges.push(sorted[at] === first ? first : [first, sorted[at]!]);
  }
  return ranges;
}

export const idsIn = (ranges: Ranges): number[] =>
  ranges.flatMap((each) =>
    typeof each === 'number' ? each : Array.from({ length: each[1] - each[0] + 1 }, (_, at) => each[0] + at),
  );

function originOf({ origin, client, job }: JobResult): JobRow['origin'] {
  if (job.steps.length > 0) return 'orchestration';
  return origin ?? (client === 'minion' ? 'salt' : client);
}

export const callOf = (job: JobResult, groups = job.groups): StoredCall => ({
  master: job.master,
  function: job.function,
  subject: job.subject,
  client: job.client,
  schedule: job.schedule,
  saltenv: job.saltenv,
  acts: job.acts,
  dry: job.dry,
  inRun: job.inRun,
  user: job.job.user ?? job.user,
  origin: originOf(job),
  status: job.verdict?.result ?? 'running',
  nodeStatuses: [...new Set(groups.map((group) => statusOfGroup(group, job)))].sort(),
  orchestrations: job.job.orchestrations,
  metadata: JSON.parse(filteredMetadata(job.job.metadata)) as StoredCall['metadata'],
});

export function storedResult(result: JobResult, groups = result.groups): StoredResult {
  const { job, target, verdict, slices, inRun, untraced } = result;
  const counts: StoredResult['counts'] = {};
  for (const group of groups) {
    const status = statusOfGroup(group, result);
    counts[status] = (counts[status] ?? 0) + group.nodes.length;
  }
  const traceId = inRun || job.traceId === traceIdOf(job) ? undefined : job.traceId;
  return { target, verdict, arguments: result.arguments, counts, traceId, untraced, batch: slices && true };
}

export const readText = <T>(sql: Sql, id: number): T =>
  JSON.parse(sql.value('SELECT text FROM job_texts WHERE id = ?', [id])!) as T;

/** The nodes that the column `nodes` stands for. */
export const readRanges = (sql: Sql, nodes: number): Ranges => (nodes < 0 ? [-nodes] : readText(sql, nodes));

/** A row of `job_records`, with its jid. */
export interface JobRecord extends Record<
  'id' | 'started' | 'lasted' | 'call' | 'result' | 'nodes' | 'groups',
  number
> {
  jid: string;
  run: string | null;
  /** JSON: when each node got the job and returned, in the order of their ids. See `NodeGroup.times`. */
  times: string | null;
}

/** The job with this jid, or the batch that it is a part of. */
export const findJobRecord = (sql: Sql, jid: string): JobRecord | undefined =>
  sql.get(
    `SELECT r.*, j.jid FROM job_records r JOIN history_jobs j ON j.id = r.id WHERE r.id =
       coalesce((SELECT job FROM job_parts WHERE jid = ?), (SELECT id FROM history_jobs WHERE packed_jid = ?))`,
    [jid, packId(jid)],
  );

/** A stored job with all of its nodes. Of the steps around it, only that it has some is kept. */
export function readJob(sql: Sql, record: JobRecord): JobResult {
  const { jid, started, lasted } = record;
  const { origin, orchestrations, metadata, ...call } = readText<StoredCall>(sql, record.call);
  const { traceId, batch, ...result } = readText<StoredResult>(sql, record.result);
  const ids = idsIn(readRanges(sql, record.nodes));
  const names = new Map(
    sql.collect<[number, string]>(
      'json_array(n.id, name)',
      'json_each(?) CROSS JOIN job_node_names n ON n.id = value',
      [JSON.stringify(ids)],
    ),
  );
  const times = record.times === null ? undefined : (JSON.parse(record.times) as number[]);
  const stored = readText<StoredGroup[]>(sql, record.groups);
  const groupOf = new Map(stored.flatMap(({ nodes = [] }, at) => idsIn(nodes).map((id) => [id, at])));
  const groups = stored.map(({ verdict, unreached, late }): NodeGroup => ({
    verdict,
    unreached,
    late,
    nodes: [],
    times: times && [],
  }));
  ids.forEach((id, at) => {
    const group = groups[groupOf.get(id) ?? 0]!;
    group.nodes.push(names.get(id)!);
    group.times?.push(times![2 * at]!, times![2 * at + 1]!);
  });
  const [run, steps] = [record.run ?? jid, origin === 'orchestration' ? [''] : []];
  return {
    ...call,
    ...result,
    job: { jid, run, traceId: traceId ?? traceIdOf({ jid: run }), orchestrations, steps, user: call.user, metadata },
    origin: origin === 'schedule' || origin === 'salt-call' ? origin : undefined,
    slices: batch && [],
    start: started * 1000,
    end: (started + lasted) * 1000,
    groups,
  };
}
