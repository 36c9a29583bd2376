/** Sums up where a run left its nodes, from their rows, and lists the steps that never ran. */
import { groupBy } from '../contract/lists.ts';
import { OUTCOME_KINDS } from '../contract/outcome-kinds.ts';
import { stepsNeverRun } from '../progress/never-ran.ts';
import { shownStep } from '../progress/node-rows.ts';
import { nodeTimelines } from '../progress/node-timelines.ts';
import type { NodeRow } from '../contract/runs.ts';
import { isBad } from '../salt/verdict.ts';
import type { StepTree, WorkTree } from '../trees/tree.ts';
import { lastWork, nestedIn, type PartLocation, partLocations, runsIn, type StepLocation } from './locations.ts';
import { nodeList, sharedNesting } from './node-lists.ts';
import type { NodeOutcome, RunOutcome, OutcomeKind } from '../contract/findings.ts';

const MAX_STEPS = 100;

interface Member {
  kind: OutcomeKind;
  node: string;
  step: string | null;
  above: StepTree[];
}

/** The steps that nest the step of each node's row. */
function nestingOfRows(tree: WorkTree, locations: readonly StepLocation[]): Map<string, StepTree[] | undefined> {
  const nesting = new Map<StepTree | undefined, StepTree[]>(locations.map(({ step, above }) => [step, above]));
  const timelines = locations.some(({ above }) => above.length > 0) ? nodeTimelines(tree) : [];
  return new Map(Array.from(timelines, ([node, { steps }]) => [node, nesting.get(shownStep(steps)?.step)]));
}

function membersOf(row: NodeRow, hasSteps: boolean, above: StepTree[] = []): Member[] {
  const { node, outcome: kind } = row;
  const own = { kind, node, step: hasSteps && kind !== 'done' && kind !== 'rolled_back' ? row.step : null, above };
  return row.rolledBack && kind !== 'rolled_back' ? [own, { kind: 'rolled_back', node, step: null, above }] : [own];
}

/** A row shows one step, which need not be the one that its node returned late to. */
function lateMember({ part: { node, late }, step, above }: PartLocation): Member {
  return { kind: isBad(late?.verdict.result) ? 'failed_late' : 'succeeded_late', node, step: step?.id ?? null, above };
}

function nodeOutcome(kind: OutcomeKind, members: Member[]): NodeOutcome {
  const listOf = (some: Member[]) => nodeList(some.map(({ node }) => node));
  const steps = [...groupBy(members, ({ step }) => step)]
    .sort((a, b) => b[1].length - a[1].length)
    .slice(0, MAX_STEPS)
    .flatMap(([step, some]) => (step === null ? [] : { step, ...sharedNesting(some), ...listOf(some) }));
  return { kind, ...listOf(members), steps };
}

/** In each run, what never ran in its nested runs comes before its own. */
function neverRanIn(work: readonly WorkTree[], above: StepTree[]): RunOutcome['neverRan'] {
  return runsIn(work).flatMap((run) => [
    ...run.steps.flatMap((step) => neverRanIn(lastWork(step), [...above, step])),
    ...stepsNeverRun(run).map(({ id }) => ({ step: id, ...nestedIn(above) })),
  ]);
}

/** A run's outcome so far. */
export function outcomeOf(tree: WorkTree, rows: readonly NodeRow[], locations: readonly StepLocation[]): RunOutcome {
  const nesting = nestingOfRows(tree, locations);
  const members = [
    ...rows.flatMap((row) => membersOf(row, locations.length > 0, nesting.get(row.node))),
    ...partLocations(tree, locations, ({ late }) => late !== undefined).map(lateMember),
  ];
  const byKind = groupBy(members, ({ kind }) => kind);
  return {
    nodes: OUTCOME_KINDS.filter((kind) => byKind.has(kind)).map((kind) => nodeOutcome(kind, byKind.get(kind)!)),
    neverRan: neverRanIn([tree], []),
  };
}
