/** Builds an orchestration's steps: the named ones, and those of which only the dispatch is known so far. */
import type { Interval } from '../../salt/clock.ts';
import type { Fields } from '../../salt/facts.ts';
import { combinedVerdict, isBad, unfinished, type Verdict } from '../../salt/verdict.ts';
import type { RunTree, StepTree, WorkTree } from '../../trees/tree.ts';
import { inherit, type JobGraph } from '../state/graph.ts';
import { type Dispatch, isFinished, type Job, roleOf, type Step, unreachedNodes } from '../state/records.ts';
import { withCauseOf } from './causes.ts';
import { spanIdOfDispatch, spanIdOfStep } from './step-span-ids.ts';

/** The run whose steps are being built. */
export interface RunContext {
  graph: JobGraph;
  run: Job;
  metadata: Fields | undefined;
  buildChild: (job: Job, inherited: Fields | undefined) => WorkTree;
}

const NO_VERDICT = unfinished('Salt gave no verdict on it');

const isProbe = (job: Job): boolean => roleOf(job) === 'probe';
/** The nodes that a batch under one jid stopped short of. */
const leftByBatch = (jobs: readonly Job[]): string[] => [...(jobs.at(-1)?.nodes.unreached ?? [])];
const byStart = (a: Interval, b: Interval): number => a.start - b.start;

/** A parent's time, widened to hold its children's, which may have been exported already. */
export function spanning(own: Interval, children: readonly Interval[]): Interval {
  let { start, end } = own;
  for (const child of children) {
    start = Math.min(start, child.start);
    end = Math.max(end, child.end);
  }
  return { start, end: Math.max(start, end) };
}

function buildNamedStep(context: RunContext, step: Step, spanIds: Map<string, string>): StepTree {
  const { graph, run } = context;
  const metadata = inherit(context.metadata, step.metadata);
  const jobs = graph.jobsOf(step.jobs);
  const children = jobs.map((job) => context.buildChild(job, metadata)).sort(byStart);
  const waiting = step.start === undefined && children.length === 0;
  const start = step.start ?? children[0]?.start ?? run.end;
  const slices = step.nodes?.length ? jobs.filter((job) => !isProbe(job)) : [];
  const reached = new Set(slices.flatMap((job) => [...job.nodes.parts.keys()]));
  // Only a batch goes on to further nodes once it has a job.
  const goesOn = !step.verdict && !run.verdict && jobs.every((job) => job.call.byList || isProbe(job));
  return {
    kind: 'step',
    ...spanning({ start, end: step.end ?? (waiting ? start : run.end) }, children),
    id: step.id,
    name: step.name,
    function: step.function,
    sls: step.sls,
    target: step.target ?? jobs[0]?.call.target,
    verdict: step.verdict
      ? withCauseOf(step.verdict, children.findLast((child) => isBad(child.verdict?.result))?.verdict)
      : run.verdict && !waiting
        ? withCauseOf(NO_VERDICT, run.verdict)
        : undefined,
    named: true,
    waiting,
    conditional: step.conditional,
    timed: step.timed ?? true,
    spanId: spanIds.get(step.key)!,
    fixed: step.verdict !== undefined || jobs.length > 0,
    requires: run.plan.steps
      .filter((other) => step.requires?.includes(other.key))
      .map((other) => ({ id: other.id, spanId: spanIds.get(other.key)! })),
    upcoming: goesOn ? (step.nodes ?? []).filter((node) => !reached.has(node)) : leftByBatch(jobs),
    plannedNodes: step.nodes,
    attempts: step.attempts,
    changes: step.changes,
    metadata,
    events: [],
    children,
  };
}

/** Until Salt gives its verdict on a step, the step's jobs decide it. */
function buildUnnamedStep({ graph, run, metadata, buildChild }: RunContext, dispatch: Dispatch): StepTree {
  const jobs = [...graph.jobsIn(dispatch, 'probe'), ...graph.jobsIn(dispatch, 'job')];
  const children = jobs.map((job) => buildChild(job, metadata)).sort(byStart);
  const judged = children.filter((child) => child.kind !== 'job' || !child.probe);
  const next = graph
    .siblingsOf(dispatch)
    .find((other) => other.index > dispatch.index && other.nestedRun === dispatch.nestedRun);
  const isOver = judged.every((child) => child.verdict);
  const isBatch = dispatch.split === 'batch';
  const upcoming = isBatch && !run.verdict && !(next && isOver) ? unreachedNodes(jobs) : [];
  const stoppedShort = isBatch && run.verdict && !next && unreachedNodes(jobs).length > 0;

  let verdict: Verdict | undefined;
  if (judged.length > 0 && isOver && upcoming.length === 0) {
    verdict = combinedVerdict(
      judged.map((child) => ({ name: child.name, verdict: child.verdict! })),
      `${judged.length} jobs`,
    );
  }
  // A step that matched no minion starts no job, and only the next dispatch shows that it is over.
  const startedNothing = jobs.length === 0 && next && next.jobs.length > 0 && graph.jobsOf(next.jobs).every(isFinished);
  if ((!verdict && (run.verdict || startedNothing)) || (stoppedShort && verdict?.result === 'success')) {
    verdict = withCauseOf(jobs.length === 0 ? unfinished('it started no job') : NO_VERDICT, run.verdict);
  }
  return {
    kind: 'step',
    ...spanning({ start: dispatch.at, end: dispatch.at }, children),
    id: dispatch.name,
    name: dispatch.name,
    function: `salt.${dispatch.type}`,
    target: dispatch.call.target,
    verdict,
    named: false,
    waiting: false,
    timed: true,
    spanId: spanIdOfDispatch(graph, dispatch),
    fixed: dispatch.spanJid !== undefined,
    requires: [],
    upcoming: verdict ? leftByBatch(jobs) : upcoming,
    metadata,
    events: [],
    children,
  };
}

/** A run's steps in the order that they began, and then those that wait. Once it has ended, those are `unstarted`. */
export function buildSteps(context: RunContext): Pick<RunTree, 'steps' | 'unstarted'> {
  const { graph, run } = context;
  const spanIds = new Map(run.plan.steps.map((step) => [step.key, spanIdOfStep(graph, run, step)]));
  const named = run.plan.steps.map((step) => buildNamedStep(context, step, spanIds));
  const hasFinalSteps = run.plan.announced || (run.verdict && run.verdict.result !== 'incomplete');
  const unnamed = (graph.orchestrationJidOf(run)?.dispatches ?? [])
    .filter((dispatch) => !dispatch.claimed && graph.runOf(dispatch) === run)
    .filter((dispatch) => !hasFinalSteps || graph.jobsIn(dispatch, 'job').length > 0)
    .map((dispatch) => buildUnnamedStep(context, dispatch));
  const begun = [...named.filter((step) => !step.waiting), ...unnamed].sort(byStart);
  const waiting = named.filter((step) => step.waiting);
  if (!run.verdict) return { steps: [...begun, ...waiting] };
  return { steps: begun, unstarted: run.plan.announced ? waiting : undefined };
}
