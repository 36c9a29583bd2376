/** Makes a stored job a run again, so that whatever shows runs can show it. */
import { NO_RETURN } from '../salt/verdict.ts';
import { jobSpanId } from './ids.ts';
import type { JobResult, NodeGroup } from './job-results.ts';
import type { NodePart } from './node-part.ts';
import type { JobTree, Trace } from './tree.ts';

export function traceOfJob(result: JobResult): Trace {
  const { job, master, client, subject, user, target, dry, start, end, groups, inRun } = result;
  const partsOf = ({ nodes, times, verdict, late }: NodeGroup): NodePart[] =>
    nodes.map((node, at) => {
      const [from, to] = times ? [start + times[2 * at]! * 1000, start + times[2 * at + 1]! * 1000] : [start, end];
      if (!late) return { node, start: from, end: to, verdict };
      return { node, start: from, end: Math.min(to, end), verdict: NO_RETURN, late: { end: to, verdict: verdict! } };
    });
  const name = (inRun && job.run === job.jid && job.orchestrations[0]) || result.function;
  const tree: JobTree = {
    kind: 'job',
    jid: job.jid,
    name,
    call: {
      client,
      function: result.function,
      subject,
      user,
      target,
      dry,
      runsStates: false,
      arguments: result.arguments,
    },
    origin: result.origin,
    untraced: result.untraced,
    schedule: result.schedule,
    batch: result.slices && true,
    metadata: job.metadata,
    start,
    end,
    verdict: result.verdict,
    spanId: jobSpanId(job.jid),
    unreached: groups.find(({ unreached }) => unreached)?.nodes,
    nodes: groups.flatMap((group) => (group.unreached ? [] : partsOf(group))),
    events: [],
    droppedEvents: 0,
    children: [],
  };
  return { root: { jid: job.jid, name, master, dry }, traceId: job.traceId, tree };
}
