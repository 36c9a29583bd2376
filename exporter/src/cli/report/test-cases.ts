/** A run as test cases: one for each step on each node, and one for whatever went wrong on no node. */
import { groupBy } from '../../findings/node-lists.ts';
import type { FailureGroup } from '../../findings/views.ts';
import { describeFailure, joinPath } from '../../findings/wording.ts';
import { isBadStatus } from '../../progress/node-rows.ts';
import type { TimelineBar } from '../../progress/timeline-views.ts';
import type { Status, StepView } from '../../progress/views.ts';
import { STATUS_LOOK } from '../terminal/text.ts';
import { type RunReport, stepPaths } from './run-report.ts';

/** Why a case did not pass. `kind` is the name of its element in JUnit. */
export interface Problem {
  kind: 'failure' | 'error' | 'skipped';
  /** As in `error.type`, or else the status. */
  type: string;
  message: string;
  lines: string[];
}

export interface TestCase {
  /** The run's name, and then the steps from the outermost in. */
  path: string[];
  /** A node, or in brackets what stands in for one. */
  name: string;
  millis: number;
  problem?: Problem;
}

interface Why {
  reason?: string | null;
  cause?: string | null;
}

const isRed = ({ problem }: TestCase): boolean => problem !== undefined && problem.kind !== 'skipped';

const millisOf = ({ start, end }: Pick<TimelineBar, 'start' | 'end'>): number =>
  start === undefined || end === undefined ? 0 : end - start;

function failureLines(failure: FailureGroup): string[] {
  const stderr = failure.stderr?.split('\n').map((line) => `stderr: ${line}`) ?? [];
  return [[failure.state, describeFailure(failure).detail].filter(Boolean).join(': '), ...stderr];
}

/** A failure that its step allowed does not fail the build. A node that gave no result does, whatever Salt says. */
function problemOf(status: Status, why: Why, isTolerated: boolean, lines: string[] = []): Problem | undefined {
  if (status === 'success') return undefined;
  const message = why.reason ?? lines[0] ?? STATUS_LOOK[status].word;
  const problem = { type: why.cause ?? status, message, lines: lines.length > 0 ? lines : [message] };
  if (status === 'failure' && isTolerated) return { ...problem, kind: 'skipped', message: `tolerated: ${message}` };
  return { ...problem, kind: status === 'failure' ? 'failure' : isBadStatus(status) ? 'error' : 'skipped' };
}

const stepsByPath = (steps: readonly StepView[], above: string[] = []): [string, StepView][] =>
  steps.flatMap((step) => [[joinPath(...above, step.id), step], ...stepsByPath(step.steps, [...above, step.id])]);

/** The cases of each step's nodes, by the step's position. Of a retried step, the last attempt counts. */
function nodeCases({ run, rows, timeline }: RunReport, paths: string[][], tolerates: boolean[]): TestCase[][] {
  const rowOf = new Map(rows.map((row) => [row.node, row]));
  const named = run.findings.failures.flatMap((failure) => failure.nodes.map((node) => ({ node, failure })));
  const failuresOf = groupBy(named, ({ node }) => node);
  const cases = timeline.steps.map((): TestCase[] => []);
  for (const { node, bars } of timeline.nodes) {
    const own = [...new Map(bars.flatMap((bar) => (bar.elsewhere ? [] : [[bar.step, bar]]))).values()];
    const row = rowOf.get(node);
    // A row has the reason of the node's first failure.
    const explained = own.find(({ status, step }) => isBadStatus(status) && timeline.steps[step]!.id === row?.step);
    for (const bar of own) {
      const path = paths[bar.step]!;
      const failures = (isBadStatus(bar.status) ? (failuresOf.get(node) ?? []) : [])
        .map(({ failure }) => failure)
        .filter(({ step }) => (step ?? path[0]) === path.at(-1));
      const why: Why = bar === explained && row?.status === bar.status ? row : { cause: failures[0]?.cause };
      const isNotReached = bar.status === 'skip' && bar.start === undefined;
      // Nodes that a failure kept the run from are many, and must not bury that failure.
      const problem = isNotReached
        ? problemOf(
            run.status === 'success' ? 'no_return' : 'skip',
            { reason: 'not reached', cause: 'not_reached' },
            false,
          )
        : problemOf(bar.status, why, tolerates[bar.step]!, failures.flatMap(failureLines));
      cases[bar.step]!.push({ path, name: node, millis: millisOf(bar), problem });
    }
  }
  return cases;
}

/** The positions of the steps that an earlier attempt of a nested run had, and a later attempt has again. */
function repeatedSteps({ timeline: { steps } }: RunReport, paths: string[][]): Set<number> {
  const retriedAbove: (number | undefined)[] = [];
  const latest = new Map<string, number>();
  const repeated = new Set<number>();
  steps.forEach(({ parent }, index) => {
    if (parent !== undefined)
      retriedAbove[index] = retriedAbove[parent] ?? (steps[parent]!.attempts ? parent : undefined);
    if (retriedAbove[index] === undefined) return;
    const key = JSON.stringify([retriedAbove[index], paths[index]]);
    if (latest.has(key)) repeated.add(latest.get(key)!);
    latest.set(key, index);
  });
  return repeated;
}

/** The case of the run itself, where the others would make it look better than it was. */
function runCase({ run, timeline, rows }: RunReport, others: readonly TestCase[]): TestCase[] {
  const own = { path: [run.name], name: '(run)', millis: timeline.end ?? timeline.latest };
  const error = (type: string, message: string): TestCase[] => [
    { ...own, problem: { kind: 'error', type, message, lines: [message] } },
  ];
  if (run.status === 'running') return error('running', 'the run has not ended');
  if (others.some(isRed)) return [];
  if (run.status !== 'success') {
    const problem = problemOf(run.status, run, false, run.findings.failures.flatMap(failureLines))!;
    return [{ ...own, problem: problem.kind === 'skipped' ? { ...problem, kind: 'error' } : problem }];
  }
  const reachedNone = rows.length === 0 && others.some(({ problem }) => problem?.type === 'no_nodes');
  if (reachedNone) return error('no_nodes', 'the run reached no node');
  return others.length > 0 ? [] : [own];
}

/** The cases in the order of the steps. At least one is a failure or an error, unless the run succeeded. */
export function testCasesOf(report: RunReport): TestCase[] {
  const { run, timeline } = report;
  const { steps } = timeline;
  const isLoneJob = run.kind === 'job';
  const stepIds = stepPaths(timeline);
  const paths = stepIds.map((path) => (isLoneJob ? path : [run.name, ...path]));
  const tolerates: boolean[] = [];
  for (const { status, parent } of steps)
    tolerates.push(status === 'success' || (tolerates[parent ?? -1] ?? run.status === 'success'));
  const cases = nodeCases(report, paths, tolerates);
  const repeated = repeatedSteps(report, paths);
  const views = new Map(stepsByPath(run.steps));
  const nesting = new Set(steps.map(({ parent }) => parent));
  const hasRedBelow = new Set<number | undefined>();
  // Printed output lists no node under a step that changed nothing, and events that were missed list none either.
  const knowsNodes = run.invented.length === 0 && !run.gap;
  for (const [index, step] of [...steps.entries()].reverse()) {
    if (repeated.has(index)) cases[index] = [];
    const own = cases[index]!;
    const isEmpty = own.length === 0 && !nesting.has(index);
    const isUnexplained = isBadStatus(step.status) && !hasRedBelow.has(index) && !own.some(isRed);
    if (!repeated.has(index) && (isEmpty || isUnexplained)) {
      const view = views.get(joinPath(...stepIds[index]!.slice(Number(isLoneJob))));
      const why = view ?? (step.parent === undefined && isLoneJob ? run : {});
      const matchedNone = step.status === 'success' && !step.onMaster && knowsNodes;
      const problem = matchedNone
        ? problemOf('skip', { reason: 'its target matched no node', cause: 'no_nodes' }, false)
        : problemOf(step.status, why, tolerates[index]!);
      own.push({ path: paths[index]!, name: step.onMaster ? '(master)' : '(step)', millis: millisOf(step), problem });
    }
    if (hasRedBelow.has(index) || own.some(isRed)) hasRedBelow.add(step.parent);
  }
  const all = cases.flat();
  return [...all, ...runCase(report, all)];
}
