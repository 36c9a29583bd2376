/** Decides when a job is over: all its returns are in and a grace period has passed, or it has timed out. */
import { type Micros, SECOND } from '../../salt/clock.ts';
import type { CorrelationState } from '../state/correlation-state.ts';
import { batchOf, type CommandBatch, isFinished, type Job, sliceWait } from '../state/records.ts';

/** Salt gives a minion ten seconds to reply to `find_job`, by default, and then stops waiting for it. */
const UNANSWERED_POLL_MILLIS = 20_000;
const GAVE_UP_AFTER: Micros = 10 * SECOND;
/** Behind a syndic, nobody knows how many minions are still to return. */
const UNLISTED_NODES_MILLIS = 30_000;
/** Salt waits half as long, by default, for syndics to list their minions. */
const SYNDIC_WAIT_MILLIS = 10_000;
/** A job whose start was missed may belong to a run that shows itself only with its next step. */
const UNPUBLISHED_MILLIS = 5_000;
const MOVED_ON_AFTER: Micros = 5 * SECOND;

export const NOT_SEEN = 'its return was not seen';

/** What is due for a job. `reason` is for whatever in its trace is still unfinished. */
export type Due = { action: 'export early' } | { action: 'close'; reason: string };

/**
 * Whether a job's one return is all that there is of it, as for a scheduled job or a `salt-call`. A cluster peer's copy
 * waits for the original, which shows that the peer is read too. A failure waits for its problem's suspects.
 */
export const isCompleteOnArrival = ({ seen, links, nodes }: Job): boolean =>
  seen.origin !== undefined &&
  seen.peer === undefined &&
  links.calls.length === 0 &&
  !nodes.parts.values().next().value?.counts?.failed;

/** Whether Salt has polled every missing node in vain and, for a step's job, has since gone on to something else. */
function saltGaveUp({ graph, nowMillis }: CorrelationState, job: Job): boolean {
  if (nowMillis - job.arrivedMillis < UNANSWERED_POLL_MILLIS || job.nodes.batch || job.seen.gap) return false;
  for (const part of job.nodes.parts.values()) if (!part.verdict && part.polledSince === undefined) return false;
  const dispatch = graph.dispatchOf(job);
  if (!dispatch) return !job.links.parent || job.links.parent.by === 'caller';
  const latest = Math.max(graph.siblingsOf(dispatch).at(-1)!.at, graph.job(dispatch.jobs.at(-1))?.start ?? 0);
  return latest >= job.end + MOVED_ON_AFTER;
}

/** How long a finished job waits for further slices, returns or a parent. */
function graceOf(
  { call, nodes, seen, master }: Job,
  { settings: { graceMillis }, mastersOfSyndics }: CorrelationState,
): number {
  const mayHaveMoreNodes = call.client === 'minion' && (nodes.hasUnlisted || nodes.parts.size === 0);
  if (mayHaveMoreNodes) return Math.max(graceMillis, UNLISTED_NODES_MILLIS);
  const awaitsSyndics = call.client === 'minion' && seen.published && mastersOfSyndics.has(master);
  if (awaitsSyndics) return Math.max(graceMillis, SYNDIC_WAIT_MILLIS);
  return seen.published || seen.origin || call.isOrchestration
    ? graceMillis
    : Math.max(graceMillis, UNPUBLISHED_MILLIS);
}

/** Whether a batch has ended, or has been silent for too long. */
function isBatchOver(state: CorrelationState, first: Job, batch: CommandBatch, grace: number): boolean {
  const slices = state.graph.withDescendants(first);
  const idleWait = batch.left.size > 0 ? Math.max(grace, sliceWait(batch) / 1000) : grace;
  const wait = slices.every(isFinished) ? idleWait : state.settings.jobTimeoutMillis;
  return slices.every((slice) => state.nowMillis - slice.arrivedMillis >= wait);
}

function mayBeClaimed(job: Job, runs: readonly Job[]): boolean {
  const couldOwn = (run: Job): boolean =>
    run.master === job.master && run.start <= job.start && job.start <= run.seen.dispatchesMissedUntil!;
  return !job.seen.origin && !job.call.isOrchestration && runs.some(couldOwn);
}

/**
 * Gives up on the nodes that Salt has given up on, and says what is due for the job, if anything.
 * `runsMissingDispatches` hold back the jobs that may turn out to be theirs.
 */
export function checkDeadlines(
  state: CorrelationState,
  job: Job,
  runsMissingDispatches: readonly Job[],
): Due | undefined {
  const { graph, settings, nowMillis } = state;
  const quiet = nowMillis - job.arrivedMillis;
  if (quiet < Math.min(settings.graceMillis, settings.runTimeoutMillis)) return undefined;
  if (job.nodes.pending > 0 && saltGaveUp(state, job)) state.nodes.giveUp(job, job.end + GAVE_UP_AFTER);
  const grace = graceOf(job, state);
  if (graph.parentOf(job)) {
    return settings.sendEarly && isFinished(job) && quiet >= grace ? { action: 'export early' } : undefined;
  }
  if (mayBeClaimed(job, runsMissingDispatches)) return undefined;
  const batch = batchOf(job);
  if (batch) return isBatchOver(state, job, batch, grace) ? { action: 'close', reason: NOT_SEEN } : undefined;
  if (isFinished(job)) {
    const hasCalls = !job.call.isOrchestration && job.links.calls.length > 0;
    const wait = hasCalls && !graph.withDescendants(job).every(isFinished) ? settings.jobTimeoutMillis : grace;
    return quiet >= wait ? { action: 'close', reason: NOT_SEEN } : undefined;
  }
  const timeout = job.call.client === 'minion' ? settings.jobTimeoutMillis : settings.runTimeoutMillis;
  const isSilent = (each: Job): boolean => nowMillis - each.arrivedMillis >= timeout;
  if (!isSilent(job) || !graph.withDescendants(job).every(isSilent)) return undefined;
  return { action: 'close', reason: `no event for ${Math.round(timeout / 1000)} s, and no final return` };
}
