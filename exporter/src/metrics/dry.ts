import type { NodePart } from '../trees/node-part.ts';
import { allWork, type RunTree, type WorkTree } from '../trees/tree.ts';

/** The orchestrations in a tree that really ran, parents first. What a dry run nests is dry too. */
export function realRuns(tree: WorkTree): RunTree[] {
  const all = [...allWork(tree)].filter((work) => work.kind === 'orchestration');
  const dry = new Set((tree.call.dry ? [tree] : all.filter((run) => run.call.dry)).flatMap((top) => [...allWork(top)]));
  return all.filter((run) => !dry.has(run));
}

/** Whether a node only tried its states. `test: True` in a minion's own settings shows in nothing but their results. */
export const wasDry = (call: { dry: boolean }, part: Readonly<NodePart>): boolean =>
  call.dry || (part.counts?.would_change ?? 0) > 0;
