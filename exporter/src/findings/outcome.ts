/** Sums up where a run left its nodes, from their rows, and lists the steps that never ran. */
import { stepsNeverRun } from '../progress/never-ran.ts';
import { type NodeTimeline, nodeTimelines, rowOf, shownStep } from '../progress/node-rows.ts';
import type { NodeRow } from '../progress/views.ts';
import { isBad } from '../salt/verdict.ts';
import type { StepTree, Trace, WorkTree } from '../trees/tree.ts';
import { lastWork, nestedIn, type PartLocation, partLocations, runsIn, type StepLocation } from './locations.ts';
import { groupBy, nodeList, sharedNesting } from './node-lists.ts';
import { OUTCOME_KINDS, outcomeKind } from './outcome-wording.ts';
import type { NodeOutcome, Outcome, OutcomeKind } from './views.ts';

const MAX_STEPS = 100;

interface Member {
  kind: OutcomeKind;
  node: string;
  step: string | null;
  above: StepTree[];
}

function membersOf(row: NodeRow, { steps }: NodeTimeline, nesting: Map<StepTree, StepTree[]>): Member[] {
  const kind = outcomeKind(row);
  const { node } = row;
  const shown = kind === 'done' || kind === 'rolled_back' ? undefined : shownStep(steps)?.step;
  const own = { kind, node, step: shown?.id ?? null, above: (shown && nesting.get(shown)) ?? [] };
  return row.rolledBack && kind !== 'rolled_back' ? [own, { kind: 'rolled_back', node, step: null, above: [] }] : [own];
}

/** A row shows one step, which need not be the one that its node returned late to. */
function lateMembers({ part: { node, late }, step, above }: PartLocation): Member[] {
  if (!late) return [];
  return [{ kind: isBad(late.verdict.result) ? 'failed_late' : 'succeeded_late', node, step: step?.id ?? null, above }];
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
function neverRanIn(work: readonly WorkTree[], above: StepTree[]): Outcome['neverRan'] {
  return runsIn(work).flatMap((run) => [
    ...run.steps.flatMap((step) => neverRanIn(lastWork(step), [...above, step])),
    ...stepsNeverRun(run).map(({ id }) => ({ step: id, ...nestedIn(above) })),
  ]);
}

/** A run's outcome so far. */
export function outcomeOf(trace: Trace, locations: readonly StepLocation[]): Outcome {
  const nesting = new Map(locations.map(({ step, above }) => [step, above]));
  const members = [
    ...[...nodeTimelines(trace.tree)].flatMap(([node, timeline]) =>
      membersOf(rowOf(trace, node, timeline), timeline, nesting),
    ),
    ...partLocations(trace.tree, locations).flatMap(lateMembers),
  ];
  const byKind = groupBy(members, ({ kind }) => kind);
  return {
    nodes: OUTCOME_KINDS.filter((kind) => byKind.has(kind)).map((kind) => nodeOutcome(kind, byKind.get(kind)!)),
    neverRan: neverRanIn([trace.tree], []),
  };
}
