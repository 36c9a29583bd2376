/** What open and stored jobs share of the question `jobs`: its filters, and a row of the answer. */
import type { JobRow } from '../../contract/jobs.ts';
import { callMatcher, globMatcher, soleName } from '../../contract/matching.ts';
import type { JobsQuery } from '../../contract/queries.ts';
import type { Status } from '../../contract/runs.ts';
import { type JobResult, statusOfGroup } from '../../trees/job-results.ts';
import {
  callOf,
  type JobRecord,
  storedResult,
  type StoredCall,
  type StoredGroup,
  type StoredResult,
} from './stored.ts';

const NO_NODES = { waiting: 0, running: 0, success: 0, failure: 0, skip: 0, no_return: 0, incomplete: 0 };

const allows = <T>(values: readonly T[] | undefined, value: T): boolean => !values?.length || values.includes(value);

/** Tests all that a job's call can tell. With `node`, that is only whether any node has the wanted result. */
export function jobMatcher(query: JobsQuery): (call: StoredCall) => boolean {
  const [isCall, isFunction] = [callMatcher(query), globMatcher(query.function)];
  const subjects = (['subject', 'sls', 'package'] as const).flatMap((filter) =>
    query[filter]?.length ? { filter, matches: globMatcher(query[filter]) } : [],
  );
  const hasSubject = ({ function: name, subject }: StoredCall): boolean =>
    subjects.every(
      ({ filter, matches }) =>
        (filter === 'subject' || (filter === 'sls' ? !/^(?:pkg|service)\./.test(name) : name.startsWith('pkg.'))) &&
        subject?.split(',').some(matches),
    );
  return (call) =>
    (query.function?.length ? [call.function, ...call.function.split(',')].some(isFunction) : call.acts) &&
    (query.node?.length ? call.nodeStatuses : [call.status]).some((status) => allows(query.result, status)) &&
    allows(query.origin, call.origin) &&
    hasSubject(call) &&
    isCall(call);
}

/** The group that a row speaks of, among those that have a wanted node. There is none if the job does not match. */
export const wantedGroup = <Group extends { status: Status }>(query: JobsQuery, groups: Group[]): Group | undefined =>
  groups.find(({ status }) => allows(query.result, status));

/** A job that matches. */
export interface FoundJob extends Pick<JobRecord, 'jid' | 'run' | 'started' | 'lasted'> {
  call: StoredCall;
  /** With `node`: see `wantedGroup`. */
  group?: StoredGroup;
}

export function jobRow(job: FoundJob, result: StoredResult, onlyNode: string | undefined, query: JobsQuery): JobRow {
  const { jid, call, group } = job;
  const isOneNode = soleName(query.node) !== undefined;
  return {
    time: job.started,
    jid,
    run: job.run ?? jid,
    function: call.function,
    subject: call.subject ?? null,
    target: result.target ?? null,
    user: call.user ?? null,
    origin: call.origin,
    master: call.master,
    status: call.status,
    nodeCounts: { ...NO_NODES, ...result.counts },
    reason: result.verdict?.reason ?? null,
    ...(isOneNode && group && { nodeStatus: group.status, nodeReason: group.verdict?.reason ?? null }),
    onlyNode: onlyNode ?? null,
    seconds: call.status === 'running' ? null : job.lasted / 1000,
    dry: call.dry,
    arguments: result.arguments ?? {},
  };
}

/** The jobs that are not stored yet. */
export interface OpenJobs {
  /** Of those that match. */
  rows: JobRow[];
  /** Of them all, with the pings and slices of batches. */
  jids: string[];
}

export function openJobs(jobs: readonly JobResult[], query: JobsQuery): OpenJobs {
  const { from = 0, to = Infinity } = query;
  const [matches, isNode] = [jobMatcher(query), globMatcher(query.node)];
  const parts = new Set(jobs.flatMap(({ ping, slices = [] }) => slices.concat(ping ?? [])));
  const rows = jobs.flatMap((job) => {
    const { jid, run } = job.job;
    const [call, started, ended] = [callOf(job), Math.floor(job.start / 1000), Math.floor(job.end / 1000)];
    if (job.probe || parts.has(jid) || !matches(call) || !allows(query.run, run)) return [];
    if (started > to || (job.verdict && ended < from)) return [];
    const groups = job.groups.filter(({ nodes }) => nodes.some(isNode));
    const group = wantedGroup(
      query,
      groups.map((each) => ({ status: statusOfGroup(each, job), verdict: each.verdict })),
    );
    if (query.node?.length && !group) return [];
    const only = job.groups.length === 1 && job.groups[0]!.nodes.length === 1 ? job.groups[0]!.nodes[0] : undefined;
    return jobRow({ jid, run, started, lasted: ended - started, call, group }, storedResult(job), only, query);
  });
  return { rows, jids: [...parts, ...jobs.map(({ job }) => job.jid)] };
}
