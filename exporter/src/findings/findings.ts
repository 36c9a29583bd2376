/** Says why a run failed or was slow. */
import type { Baseline, Baselines } from '../baselines/baselines.ts';
import type { Findings } from '../progress/views.ts';
import type { Trace } from '../trees/tree.ts';
import { criticalPathOf } from './critical-path.ts';
import { newFailures, slowerSteps } from './differences.ts';
import { type Fault, faultsOf, groupFaults } from './failures.ts';
import { nestedIn, stepLocations } from './locations.ts';
import { rollbackOf } from './rollback.ts';
import { stragglersOf } from './stragglers.ts';

const MAX_GROUPS = 20;
const NODES_NAMED = 10;

const placeOf = ({ step, above, state, verdict }: Fault) => ({
  step: step?.id ?? null,
  ...nestedIn(above),
  state: state ?? null,
  reason: verdict.reason ?? verdict.outcome,
});

/** The findings of a run so far. `baselines` must not have learnt from this run yet. */
export function findingsOf({ root, tree }: Trace, baselines: Baselines): Findings {
  const baselineOf = (name: string): Baseline | undefined => baselines.of(root.master, name);
  const places = stepLocations([tree]);
  const groups = groupFaults(faultsOf(tree));
  const first = groups.find((group) => !group.first.tolerated)?.first;
  return {
    firstFailure: first ? { ...placeOf(first), node: first.node ?? null } : null,
    failures: groups.slice(0, MAX_GROUPS).map(({ first: fault, nodes }) => ({
      ...placeOf(fault),
      result: fault.verdict.result,
      tolerated: fault.tolerated,
      count: nodes.size,
      nodes: [...nodes].slice(0, NODES_NAMED),
    })),
    rollback: first ? rollbackOf(first, places, baselineOf) : null,
    ...criticalPathOf(tree),
    stragglers: stragglersOf(tree, places),
    differences: [...newFailures(groups, baselineOf), ...(root.dry ? [] : slowerSteps(places, baselineOf, tree.end))],
  };
}
