import type { Micros } from '../salt/clock.ts';
import { NO_RETURN } from '../salt/verdict.ts';
import type { NodePart, NodeResult } from './node-part.ts';
import { allWork, type Trace } from './tree.ts';

/** A node's result in a job that had stopped waiting for it. */
export interface LateResult {
  jid: string;
  node: string;
  start: Micros;
  result: NodeResult;
}

/** Adds late results to a closed run's tree, and says whether any was new. The verdicts that Salt gave stay. */
export function addLateResults({ tree }: Trace, results: readonly LateResult[]): boolean {
  let added = false;
  for (const job of allWork(tree)) {
    const own = results.filter(({ jid }) => jid === job.jid);
    if (job.kind !== 'job' || own.length === 0) continue;
    const parts = new Map<string, NodePart>(job.nodes.map((part) => [part.node, part]));
    for (const { node, start, result } of own) {
      // Behind a syndic, a node can return that the job never listed.
      const part = parts.get(node) ?? { node, start, end: job.end, verdict: NO_RETURN };
      if (part.late) continue;
      parts.set(node, { ...part, late: result });
      added = true;
    }
    job.nodes = [...parts.values()];
  }
  return added;
}
