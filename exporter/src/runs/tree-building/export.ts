/** Hands finished trees to the listener, and records that they have been exported. */
import type { Steps } from '../../lockstep.ts';
import type { Micros } from '../../salt/clock.ts';
import { isBad } from '../../salt/verdict.ts';
import { jobSpanId } from '../../trees/ids.ts';
import { wasGivenUp } from '../../trees/node-part.ts';
import type { Root, Trace } from '../../trees/tree.ts';
import type { FinishedTrace } from '../completion/finish-trace.ts';
import { isTraced } from '../completion/tracing-policy.ts';
import { placeOfJob } from '../intake/state-runs.ts';
import { claimEventsOfNestedRun } from '../linking/custom-events.ts';
import type { Listener } from '../listener.ts';
import type { CorrelationState } from '../state/correlation-state.ts';
import { MAX_CLOSED_JOBS } from '../state/exports.ts';
import { JobGraph } from '../state/graph.ts';
import { arrivalOf, batchOf, type ClosedJob, type Job, slsOrFunction } from '../state/records.ts';
import { buildTrace, buildTraceInSteps, describeBatch } from './build-tree.ts';
import { spanIdOfDispatch, spanIdOfStep, spanJidOf } from './step-span-ids.ts';

/** Fixes the span id of a job's step for good, and gives it. */
function fixParentSpanId({ graph, steps, dispatches }: CorrelationState, job: Job): string {
  const step = graph.stepOf(job);
  if (step) {
    const run = graph.parentOf(job)!;
    steps.update(run, step, { spanJid: spanJidOf(graph, step) });
    return spanIdOfStep(graph, run, step);
  }
  const dispatch = graph.dispatchOf(job)!;
  dispatches.setSpanJid(dispatch, spanJidOf(graph, dispatch));
  return spanIdOfDispatch(graph, dispatch);
}

/** Exports a step's finished job ahead of its run. */
export function exportEarly(state: CorrelationState, job: Job, listener: Listener): void {
  const { graph, exports } = state;
  const parentSpanId = fixParentSpanId(state, job);
  claimEventsOfNestedRun(state, job);
  const top = graph.withAncestors(job).at(-1)!;
  const bytesSent = top.exported.traceBytes ?? 0;
  exports.addTraceBytes(
    top,
    listener.chunkReady({ ...buildTrace(graph, job), parentSpanId, bytesSent, late: !!top.seen.resumed }),
  );
  for (const member of graph.withDescendants(job)) exports.markSent(member);
}

function closedRecord(graph: JobGraph, job: Job, root: Root, traced: boolean, traceEnd: Micros): ClosedJob {
  const { isOrchestration } = job.call;
  const returned = [...job.nodes.parts.values()].filter((part) => part.late ?? !wasGivenUp(part));
  const missing = job.call.runsStates && returned.length < job.nodes.parts.size ? placeOfJob(graph, job) : undefined;
  return {
    jid: job.jid,
    root,
    traced,
    name: slsOrFunction(job),
    start: job.start,
    end: isOrchestration ? traceEnd : job.end,
    metadata: { ...graph.metadataOf(job) },
    returned: `\n${returned.map((part) => `${part.node}\n`).join('')}`,
    place: missing && { orchestrations: missing.orchestrations, steps: missing.steps, user: missing.user },
    timesResumed: isOrchestration && job.verdict?.result === 'incomplete' ? (job.seen.resumed?.count ?? 0) : undefined,
  };
}

/** Removes a job, and the orchestration jid that it owns. */
function remove(state: CorrelationState, job: Job, closed?: ClosedJob): void {
  const orchJid = state.graph.orchestrationJidOf(job);
  if (orchJid?.owner === job.jid) {
    if (closed && orchJid.id !== job.jid) state.exports.setClosed({ ...closed, jid: orchJid.id, run: job.jid });
    state.removeOrchestrationJid(orchJid);
  }
  if (closed) state.exports.setClosed(closed);
  state.removeJob(job);
}

/** Keeps of a trace's jobs only what a late or repeated event needs, and gives the steps that export the rest of it. */
export function closeTrace(state: CorrelationState, finished: FinishedTrace, listener: Listener): Steps {
  const { top, members, end, isLarge } = finished;
  const { graph, settings } = state;
  const [root, batch] = [graph.rootOf(top), batchOf(top)];
  // A batch can fail in a later slice, or by stopping short.
  const hasBatchFailed = (): boolean => !!batch?.certain && isBad(describeBatch(graph, top, batch).verdict?.result);
  const traced = isTraced(top, settings.traceJobs) || (settings.traceJobs === 'default' && hasBatchFailed());
  // The tree of thousands of jobs is built in steps.
  const source = isLarge && members.length > 1 ? graph.copy() : buildTrace(graph, top);
  // There is no room for more records. The top's goes last, so that those of its own slices do not push it out.
  const kept = [...members.slice(Math.max(1, members.length + 2 - MAX_CLOSED_JOBS)), top];
  const records = kept.map((member) => closedRecord(graph, member, root, traced, end));
  kept.forEach((member, index) => remove(state, member, records[index]));
  for (const member of members.slice(1, members.length + 1 - kept.length)) remove(state, member);
  return exportRest(finished, source, traced, listener);
}

function* exportRest(
  { top, members }: FinishedTrace,
  source: JobGraph | Trace,
  traced: boolean,
  listener: Listener,
): Steps {
  const { root, traceId, tree } = source instanceof JobGraph ? yield* buildTraceInSteps(source, top) : source;
  const late = !!top.seen.resumed;
  const parentSpanId = late ? jobSpanId(top.jid) : root.traceParent?.spanId;
  const [bytesSent, arrival] = [top.exported.traceBytes ?? 0, arrivalOf(members)];
  yield* listener.traceClosed({ root, traceId, tree, parentSpanId, bytesSent, late, last: true, arrival }, traced);
}

/** Removes a top-level job that cannot be closed. Each job below it that is still unsent becomes a trace of its own. */
export function discardTopJob(state: CorrelationState, top: Job): void {
  const { graph } = state;
  const below = [...graph.jobs.values()].filter((job) => job !== top && graph.isWithin(job, top));
  const children = below.filter((job) => graph.parentOf(job) === top);
  const sent = below.filter((job) => job.exported.sent);
  for (const job of [top, ...sent]) remove(state, job);
  for (const job of children) if (!job.exported.sent) state.links.unlink(job);
}
