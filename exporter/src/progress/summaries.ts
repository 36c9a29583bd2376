import type { StepsResponse } from '../contract/types.ts';
import type { Micros } from '../salt/clock.ts';
import { isBad } from '../salt/verdict.ts';
import { allSteps, allWork, type StepTree, type Trace, userOf, type WorkTree } from '../trees/tree.ts';
import { mergedSteps, stepAttempts } from './attempts.ts';
import { failuresOf } from './failures.ts';
import { neverRan, stoppedEarly } from './never-ran.ts';
import { stepStatus, toMillis } from './node-rows.ts';
import { countNodes } from '../contract/outcomes.ts';
import type { NodeRow, RunSummary, StepView } from '../contract/runs.ts';

const MAX_NESTED = 1000;

/** The step that runs now: the innermost, and of parallel ones the latest. */
export function currentStep(tree: WorkTree): StepTree | undefined {
  return [...allSteps(tree)].findLast(({ step }) => stepStatus(step) === 'running')?.step;
}

function nestedRuns(tree: WorkTree): RunSummary['nested'] {
  return allWork(tree)
    .filter((work) => work !== tree && work.kind === 'orchestration')
    .slice(0, MAX_NESTED)
    .map(({ jid, name, call }) => ({ jid, name, node: call.node ?? null }));
}

/** Why a run did not succeed: its first failure, since Salt's own reason is "Run failed on minions: web1". */
function reasonOf(tree: WorkTree): string | null {
  // The verdict of a lone job already has its node, state and error.
  const isLone = tree.kind === 'job' && tree.children.length === 0;
  const first = !isLone && isBad(tree.verdict?.result) ? failuresOf(tree)[0] : undefined;
  if (!first?.verdict.reason || first.tolerated || first.verdict === tree.verdict) return tree.verdict?.reason ?? null;
  // Where a node's states are not at hand, its reason names the state.
  const where = first.verdict.cause === 'failed_state' ? first.state : (first.state ?? first.step?.id);
  return [first.node, where, first.verdict.reason].filter(Boolean).join(': ');
}

function saltenvOf(tree: WorkTree): Pick<RunSummary, 'saltenv'> {
  const calls = allWork(tree).flatMap(({ call }) => (call.runsStates || call.saltenv ? call : []));
  if (!calls.some(({ saltenv }) => saltenv)) return {};
  return { saltenv: [...new Set(calls.map(({ saltenv = 'base' }) => saltenv))].join() };
}

/** A run in one line. */
export function summarise({ root, traceId, tree }: Trace, rows: readonly NodeRow[], expectedEnd?: Micros): RunSummary {
  return {
    jid: root.jid,
    traceId,
    ...(tree.untraced && { untraced: true }),
    kind: tree.kind,
    name: root.name,
    master: root.master,
    user: userOf(tree) ?? null,
    ...saltenvOf(tree),
    node: tree.call.node ?? null,
    metadata: tree.metadata ?? {},
    dry: root.dry,
    gap: tree.gap === true,
    status: tree.verdict?.result ?? 'running',
    reason: reasonOf(tree),
    cause: tree.verdict?.cause ?? null,
    stoppedEarly: stoppedEarly(tree),
    stalledSince: null,
    nested: nestedRuns(tree),
    startTime: toMillis(tree.start),
    endTime: tree.verdict ? toMillis(tree.end) : null,
    expectedEndTime: expectedEnd === undefined ? null : toMillis(expectedEnd),
    currentStep: currentStep(tree)?.id ?? null,
    ...countNodes(rows),
    onlyNode: rows.length === 1 ? rows[0]!.node : null,
    invented: tree.call.invented ?? [],
  };
}

/** When each top-level step ran, and how it ended. The tree needs no nodes for this. */
export const stepTimes = (tree: WorkTree): StepsResponse['runs'][number]['steps'] =>
  stepViews(tree).map(({ id, function: name, status, startTime, endTime }) => ({
    id,
    function: name,
    status,
    startTime,
    endTime,
  }));

/** The steps of a run in order, with nested ones inside. */
export function stepViews(tree: WorkTree): StepView[] {
  if (tree.kind === 'job') return tree.children.flatMap(stepViews);
  const unstarted = (tree.unstarted ?? []).filter((step) => neverRan(step, tree));
  return [...mergedSteps(tree), ...unstarted].map((step) => ({
    id: step.id,
    function: step.function,
    target: step.target ?? null,
    status: neverRan(step, tree) ? 'skip' : stepStatus(step),
    expected: step.expected === true && step.waiting && !tree.planned,
    reason: step.verdict?.reason ?? (neverRan(step, tree) ? 'the run stopped before it' : null),
    cause: step.verdict?.cause ?? null,
    outcome: step.verdict?.outcome ?? (neverRan(step, tree) ? 'blocked' : null),
    attempts: stepAttempts(step),
    startTime: step.waiting ? null : toMillis(step.start),
    endTime: step.verdict ? toMillis(step.end) : null,
    usualSeconds: step.usual === undefined ? null : step.usual / 1e6,
    spanId: step.fixed ? step.spanId : null,
    requires: step.requires.map(({ id }) => id),
    steps: step.children.flatMap(stepViews),
  }));
}
