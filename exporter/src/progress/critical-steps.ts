/** The steps that decided how long a run took. */
import { type Micros, SECOND } from '../salt/clock.ts';
import type { RunTree, StepTree, WorkTree } from '../trees/tree.ts';

/** A step is widened to hold its jobs, so it may overlap the next one slightly. */
const MAX_OVERLAP: Micros = 0.05 * SECOND;

/** Walks back from the branch that ended last, each time to the last one that ended before it started. */
function chain<T extends StepTree | RunTree>(branches: readonly T[], latest: Micros): T[] {
  const endOf = (branch: T): Micros => (branch.verdict ? branch.end : Math.max(latest, branch.end) + 1);
  const path: T[] = [];
  for (const branch of branches.toReversed().sort((a, b) => endOf(b) - endOf(a))) {
    const next = path.at(-1);
    const overlap = Math.min(MAX_OVERLAP, (endOf(branch) - branch.start) / 10);
    if (!next || endOf(branch) - overlap <= next.start) path.push(branch);
  }
  return path.reverse();
}

/** The orchestrations directly below some jobs, or that are among them. */
export const runsIn = (work: readonly WorkTree[]): RunTree[] =>
  work.flatMap((each) => (each.kind === 'orchestration' ? each : runsIn(each.children)));

/** The steps on the critical path through some jobs and runs, in order, without those nested in them. */
export const criticalStepsIn = (work: readonly WorkTree[], latest: Micros): StepTree[] =>
  chain(runsIn(work), latest).flatMap(({ steps }) =>
    chain(
      steps.filter((step) => !step.waiting && step.verdict?.result !== 'skip'),
      latest,
    ),
  );
