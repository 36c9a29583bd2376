import type { RunTree, StepTree, WorkTree } from '../trees/tree.ts';

/** The orchestrations in a tree that are not part of a dry run, parents first, each with the steps that nest it. */
export function realRuns(work: WorkTree, above: StepTree[] = []): { run: RunTree; above: StepTree[] }[] {
  if (work.call.dry) return [];
  if (work.kind === 'job') return work.children.flatMap((child) => realRuns(child, above));
  const nested = work.steps.flatMap((step) => step.children.flatMap((child) => realRuns(child, [...above, step])));
  return [{ run: work, above }, ...nested];
}
