/** Works out why a run failed or was slow. */
import { type Baseline, Baselines } from '../baselines/baselines.ts';
import { atOnce, type Steps } from '../lockstep.ts';
import { type FoundFailure, failuresOf } from '../progress/failures.ts';
import type { RunView } from '../progress/live-runs.ts';
import { nodeRows } from '../progress/node-rows.ts';
import type { NodeRow } from '../contract/runs.ts';
import type { Trace, WorkTree } from '../trees/tree.ts';
import { criticalPathOf } from './critical-path.ts';
import { newFailures, slowerSteps } from './differences.ts';
import { groupFailures } from './failures.ts';
import { nestedIn, stepLocations } from './locations.ts';
import { outcomeOf } from './outcome.ts';
import { pendingChangesOf } from './pending-changes.ts';
import { retriesOf } from './retries.ts';
import { aftermathOf } from './rollback.ts';
import { slowStartsOf, startsSlowly } from './slow-starts.ts';
import { stragglersOf } from './stragglers.ts';
import { warningsOf } from './warnings.ts';
import type { Findings } from '../contract/findings.ts';
import { firstProblemOf } from '../progress/run-problems.ts';

const MAX_NAMED_NODES = 10;

const locationAndReason = ({ step, above, state, verdict, late }: FoundFailure) => ({
  step: step?.id ?? null,
  ...nestedIn(above),
  state: state ?? null,
  reason: verdict.reason ?? verdict.outcome,
  cause: verdict.cause ?? null,
  stderr: verdict.stderr ?? null,
  stderrOmitted: verdict.stderrOmitted === true,
  late: late ?? null,
});

/** Whether a job ran on one node, and nothing in it failed, was late, slow to start or retried, warned, or would change. Most scheduled runs are such. */
function isUneventful(tree: WorkTree): boolean {
  if (tree.kind !== 'job' || tree.nodes.length !== 1 || tree.children.length > 0 || tree.batch) return false;
  const { verdict, late, counts, columns } = tree.nodes[0]!;
  if (verdict?.result !== 'success' || late || counts?.would_change || !columns) return false;
  if (columns.warnings || startsSlowly(tree.nodes[0]!)) return false;
  return columns.details.every(({ attempts }) => attempts === undefined);
}

/** What `findingsOf` would find in such a job, without the search. */
const uneventfulFindings = (tree: WorkTree, rows: readonly NodeRow[]): Findings => ({
  outcome: {
    nodes: rows.map(({ outcome, node }) => ({ kind: outcome, count: 1, nodes: [node], steps: [] })),
    neverRan: [],
  },
  firstFailure: null,
  failures: [],
  rollback: null,
  afterFailure: [],
  retries: [],
  wouldChange: [],
  criticalPath: [],
  criticalSteps: criticalPathOf(tree).criticalSteps,
  stragglers: [],
  differences: [],
});

/** The findings of a run so far. `baselines` must not include this run yet. */
export const findingsOf = (trace: Trace, baselines: Baselines, rows: readonly NodeRow[] = nodeRows(trace)): Findings =>
  atOnce(findingsInSteps(trace, baselines, rows));

/** As `findingsOf`. Each step looks at every node a few times. */
export function* findingsInSteps(trace: Trace, baselines: Baselines, rows: readonly NodeRow[]): Steps<Findings> {
  const { root, tree } = trace;
  if (isUneventful(tree)) return uneventfulFindings(tree, rows);
  const baselineOf = (name: string): Baseline | undefined => baselines.of(root.master, name);
  yield;
  const locations = stepLocations([tree]);
  const failures = failuresOf(tree);
  yield;
  const groups = groupFailures(failures);
  const first = groups.find((group) => !group.first.tolerated)?.first;
  const [slowStarts, warnings] = [slowStartsOf(tree, locations), warningsOf(tree, locations)];
  const problem = root.dry
    ? undefined
    : firstProblemOf(
        tree,
        groups.map((group) => group.first),
      );
  yield;
  const [outcome, retries] = [outcomeOf(tree, rows, locations), retriesOf(tree, locations)];
  yield;
  const [wouldChange, criticalPath] = [pendingChangesOf(tree, locations), criticalPathOf(tree)];
  yield;
  return {
    ...(problem !== undefined && { problem }),
    outcome,
    firstFailure: first ? { ...locationAndReason(first), node: first.node ?? null } : null,
    failures: groups.map(({ first: failure, nodes }) => ({
      ...locationAndReason(failure),
      result: failure.verdict.result,
      tolerated: failure.tolerated,
      count: nodes.size,
      nodes: [...nodes].slice(0, MAX_NAMED_NODES),
    })),
    ...aftermathOf(first, locations),
    retries,
    wouldChange,
    ...criticalPath,
    stragglers: stragglersOf(tree, locations),
    differences: [
      ...newFailures(failures, baselineOf),
      ...(root.dry ? [] : slowerSteps(locations, baselineOf, tree.end)),
    ],
    ...(slowStarts.length > 0 && { slowStarts }),
    ...(warnings.length > 0 && { warnings }),
  };
}

/** The findings of a run as it is shown. What still runs has taken until `now`, and not just until the last event. */
export const findingsOfView = ({ trace, rows, now }: RunView, baselines: Baselines): Steps<Findings> =>
  findingsInSteps(now === undefined ? trace : { ...trace, tree: { ...trace.tree, end: now } }, baselines, rows);

/**
 * The findings of a closed run whose tree has changed, as by a late return.
 * The baselines include that run by now, so what was found by comparing with them is kept from `before`.
 * So is what needs all the states of a return, which a stored run lacks.
 */
export const refreshFindings = (trace: Trace, before: Findings): Findings => ({
  ...findingsOf(trace, new Baselines()),
  differences: before.differences,
  ...(before.slowStarts && { slowStarts: before.slowStarts }),
  ...(before.warnings && { warnings: before.warnings }),
});

/** The findings of a run that an older version stored. That judged its nodes on less evidence, and may have found less. */
export function findingsWithDefaults(trace: Trace, stored: Findings): Findings {
  const fresh = refreshFindings(trace, stored);
  const { outcome, rollback, afterFailure, problem } = fresh;
  // The others may have been made from more states than were stored.
  return Object.hasOwn(stored, 'outcome') ? { ...stored, outcome, rollback, afterFailure, problem } : fresh;
}
