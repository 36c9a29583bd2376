import { allWork, type RunTree, type WorkTree } from '../trees/tree.ts';

/** The orchestrations in a tree that were not dry runs, parents first. Everything nested in a dry run is dry too. */
export function realRuns(tree: WorkTree): RunTree[] {
  const all = [...allWork(tree)].filter((work) => work.kind === 'orchestration');
  const dry = new Set((tree.call.dry ? [tree] : all.filter((run) => run.call.dry)).flatMap((top) => [...allWork(top)]));
  return all.filter((run) => !dry.has(run));
}
