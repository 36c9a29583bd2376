/** Keeps each node's part in a job: its progress, its answer, and Salt's polls of whether it still runs. */
import { type Micros, SECOND } from '../salt/clock.ts';
import type { MinionReturn, Polled, Progressed, StateAllowance } from '../salt/facts.ts';
import { NEVER_ANSWERED, type Verdict } from '../salt/verdict.ts';
import type { NodePart, NodeResult } from '../trees/node-part.ts';
import { jobsIn } from './matching.ts';
import type { Job } from './model.ts';
import type { OpenWork } from './open-work.ts';

const MIN_STATES_PER_NODE = 3;
const MAX_FAILED_STATES_PER_NODE = 1000;
/** A live minion answers `find_job` at once, and Salt waits ten seconds for that by default. */
const DOUBTFUL_SILENCE: Micros = 5 * SECOND;

/** A node's part in a job. It is added if the job does not have it yet, unless the job is full. */
export function partOf(work: OpenWork, job: Job, node: string, start: Micros): NodePart | undefined {
  let part = job.nodes.get(node);
  if (part) return part;
  if (job.nodes.size >= work.settings.maxNodesPerJob) {
    work.refuse('nodes_per_job');
    return undefined;
  }
  // Every field is there from the start, so that a hundred thousand parts share one shape.
  part = { node, start, end: undefined, verdict: undefined };
  job.nodes.set(node, part);
  job.pending++;
  work.touchNode(job, part);
  return part;
}

/** Each node gets an equal share of what one job may keep. The slices of a batch share as one job. */
function allowance(work: OpenWork, job: Job | undefined): StateAllowance {
  const { statesPerJob } = work.settings;
  const dispatch = job && work.dispatchOf(job);
  const probed =
    dispatch?.split === 'batch'
      ? jobsIn(work, { ...dispatch, jobs: dispatch.jobs.slice(0, 1) }, 'probe')[0]?.nodes.size
      : 0;
  const fleet = Math.max(1, job?.nodes.size ?? 0, job?.batch?.length ?? 0, probed ?? 0);
  const others = Math.max(MIN_STATES_PER_NODE, Math.floor(statesPerJob / fleet));
  return { others, failed: (job?.failedStates ?? 0) < 2 * statesPerJob ? MAX_FAILED_STATES_PER_NODE : others };
}

/** Reduces an answer to what is kept of it. `start` and `last` are when its states began and ended. */
export function reduceAnswer(
  work: OpenWork,
  job: Job | undefined,
  answer: MinionReturn,
  notBefore: Micros | undefined,
  end: Micros,
): { result: NodeResult; start?: Micros; last?: Micros } {
  const { verdict, counts } = answer;
  if (!answer.states) return { result: { end, verdict } };
  const { start, end: last, kept } = answer.states(allowance(work, job), notBefore, end);
  if (job && counts?.failed) job.failedStates += Math.min(counts.failed, kept.length);
  return { result: { end, verdict, counts, states: kept }, start, last };
}

/** Ends a node's part. */
export function finishPart(work: OpenWork, job: Job, part: NodePart, result: NodeResult): void {
  if (!part.verdict) job.pending--;
  Object.assign(part, result);
  if (part.progress && result.verdict.result !== 'no_return') part.progress = undefined;
  if (result.end > job.end) job.end = result.end;
  work.touch(job);
  work.touchNode(job, part);
}

/** Takes a node's answer to a job that has not been sent. */
export function takeAnswer(work: OpenWork, job: Job, part: NodePart, answer: MinionReturn, at: Micros): void {
  // A job that a minion started itself gets its jid only when it returns.
  const knowsStart = job.published || (!job.origin && part.start < at);
  const { result, start } = reduceAnswer(
    work,
    job,
    answer,
    knowsStart ? part.start : undefined,
    Math.max(at, part.start),
  );
  if (!knowsStart && start !== undefined) {
    part.start = start;
    job.start = Math.min(job.start, start);
  }
  if (part.askedAt !== undefined && at - part.askedAt > DOUBTFUL_SILENCE) job.doubtful = true;
  if (job.call.byList && answer.mark) part.mark = answer.mark();
  finishPart(work, job, part, result);
}

/** Ends the part of every node that has not answered. */
export function giveUp(work: OpenWork, job: Job, at: Micros, verdict: Verdict = NEVER_ANSWERED): void {
  job.batch = undefined;
  if (job.pending === 0) return;
  for (const part of job.nodes.values()) {
    if (!part.verdict) finishPart(work, job, part, { end: Math.max(at, part.start, part.progress?.at ?? 0), verdict });
  }
}

/** Counts a state that a running node has finished. */
export function progressed(work: OpenWork, job: Job, fact: Progressed): void {
  const part = job.sent ? undefined : partOf(work, job, fact.node, job.start);
  if (!part || part.verdict) return;
  const { state, at } = fact;
  const before = part.progress;
  if (before && at <= before.at && state.order < before.done) return;
  state.start = Math.max(state.start, part.start);
  state.end = Math.max(state.end, state.start);
  const failed = before?.failed ?? (state.verdict.result === 'failure' ? state : undefined);
  // A retried state takes up several run numbers, so the count is held to the total.
  const total = fact.total ?? before?.total;
  const done = Math.min(Math.max(before?.done ?? 0, state.order + 1), total ?? Infinity);
  part.progress = { done, total, last: state.id, at, failed };
  part.askedAt = undefined;
  const states = (part.states ??= []);
  const isNew = !states.some((other) => other.order === state.order);
  if (isNew && (states.length < allowance(work, job).others || failed === state)) states.push(state);
  work.hear(job, at);
  work.touchNode(job, part);
}

/** Notes that Salt asked nodes whether a job still runs, or that they said yes. */
export function polled(work: OpenWork, job: Job, fact: Polled): void {
  for (const node of fact.nodes) {
    const part = job.nodes.get(node);
    if (!part || part.verdict) continue;
    part.askedAt = fact.kind === 'asked' ? (part.askedAt ?? fact.at) : undefined;
    work.touchNode(job, part);
  }
  // Anyone may ask about any jid, also after it has ended.
  if (job.pending > 0 || job.call.isOrchestration) work.hear(job, fact.at);
}
