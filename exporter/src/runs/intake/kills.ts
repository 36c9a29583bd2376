/** Records that somebody killed a node's job. Salt itself only shows that as a node that never returns. */
import type { Returned } from '../../salt/facts.ts';
import { killedBy } from '../../salt/verdict.ts';
import type { CorrelationState } from '../state/correlation-state.ts';

/** Ends this node's part in each job that its return says it has killed. */
export function recordKills(state: CorrelationState, fact: Returned, killed: readonly string[]): void {
  const { node, at } = fact;
  const call = state.graph.job(fact.jid)?.call ?? fact.call();
  const verdict = killedBy(call.user);
  for (const job of state.graph.jobsOf(killed)) {
    const part = job.nodes.parts.get(node);
    if (!part || job.exported.sent || (part.verdict && part.verdict.cause !== 'no_return')) continue;
    state.events.addToNode(job, part, { tag: call.function, at, node, message: verdict.reason });
    state.nodes.finish(job, part, { end: Math.max(at, part.end ?? part.start), verdict });
    state.recordActivity(job, at);
  }
}
