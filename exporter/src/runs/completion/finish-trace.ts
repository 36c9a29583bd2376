/** Ends whatever is still open in a trace that is about to close. */
import type { Micros } from '../../salt/clock.ts';
import { unfinished } from '../../salt/verdict.ts';
import { rematchJob } from '../linking/match-job.ts';
import { assignOwner } from '../linking/orchestration-jids.ts';
import type { CorrelationState } from '../state/correlation-state.ts';
import { batchOf, type Job } from '../state/records.ts';

/** A trace in which everything has a verdict. */
export interface FinishedTrace {
  top: Job;
  /** All its jobs, the top first. */
  members: Job[];
  /** The stamp of their latest event. */
  end: Micros;
  /** It has so many nodes, over all its jobs, that it is exported in turns. */
  isLarge: boolean;
}

const LARGE_TRACE_NODES = 200;

const MISSED = unfinished('its return was not seen, and may have come while events were being missed');

/** Lets other runs have what only might have belonged to this one. */
function releaseGuesses(state: CorrelationState, top: Job): void {
  const { graph } = state;
  for (const member of graph.withDescendants(top)) {
    const orchJid = graph.orchestrationJidOf(member);
    if (orchJid?.owner !== member.jid) continue;
    // If the orchestration jid may be another run's, so may its jobs.
    const isGuess = orchJid.candidates.length > 0;
    if (isGuess) assignOwner(state, orchJid, member, []);
    state.dispatches.stopMatching(orchJid);
    for (const dispatch of orchJid.dispatches) {
      if (isGuess) for (const job of graph.jobsIn(dispatch, 'job')) state.links.markAmbiguous(job);
      for (const spare of graph.jobsIn(dispatch, 'spare')) rematchJob(state, spare);
    }
  }
  state.orchestrationJids.dropCandidate(top);
}

function endBatch({ graph, links, nodes }: CorrelationState, first: Job): void {
  const batch = batchOf(first);
  if (!batch) return;
  // Jobs that only looked like its slices become traces of their own.
  if (!batch.certain) return graph.jobsOf(first.links.calls).forEach((job) => links.unlink(job));
  // The slices for the rest may have gone out during the gap.
  if (first.seen.gap) nodes.passOver(first, batch.left, first.end, MISSED);
  nodes.update(first, { commandBatch: { ...batch, ended: true } });
}

/** Gives every job and node of a trace a verdict. */
export function finishTrace(state: CorrelationState, top: Job, reason: string): FinishedTrace {
  endBatch(state, top);
  if (top.call.isOrchestration || top.links.calls.length > 0) releaseGuesses(state, top);
  const members = state.graph.withDescendants(top);
  const end = members.reduce((latest, member) => Math.max(latest, member.end), 0);
  for (const member of members) {
    if (member.exported.sent) continue;
    state.nodes.giveUp(member, member === top ? member.end : end, member.seen.gap ? MISSED : undefined);
    if (member.call.client !== 'minion' && !member.verdict) state.jobs.setVerdict(member, unfinished(reason));
  }
  const nodes = members.reduce((sum, member) => sum + member.nodes.parts.size, 0);
  return { top, members, end, isLarge: nodes >= LARGE_TRACE_NODES };
}
