/** Adds to a running tree what its last run suggests: the IDs of its steps, the steps to come, and their lengths. */
import type { Micros } from '../salt/clock.ts';
import { allWork, type RunTree, type StepTree, type Trace } from '../trees/tree.ts';
import { type Baseline, type Baselines, median, type UsualStep } from './baselines.ts';

const MAX_NESTING = 8;

/** Runs of one orchestration for different nodes differ in just that node. */
function renamer(baseline: Baseline, node: string | undefined): (name: string) => string {
  return (name) => (node !== undefined && name === baseline.node ? node : name);
}

/** The nodes that a step is going to reach, also through the runs nested in it. */
function nodesOf(
  usual: UsualStep,
  rename: (name: string) => string,
  lookUp: (name: string) => Baseline | undefined,
  depth = 0,
): string[] {
  const nested = usual.nests && depth < MAX_NESTING ? lookUp(usual.nests.name) : undefined;
  if (!nested) return usual.nodes.map(rename);
  const inner = renamer(nested, usual.nests?.node === undefined ? undefined : rename(usual.nests.node));
  return [...new Set(nested.steps.flatMap((step) => (step.skipped ? [] : nodesOf(step, inner, lookUp, depth + 1))))];
}

function expectedStep(usual: UsualStep, run: RunTree, upcoming: string[]): StepTree {
  return {
    kind: 'step',
    id: usual.id,
    name: usual.name,
    function: usual.function,
    start: run.end,
    end: run.end,
    named: true,
    waiting: true,
    expected: true,
    timed: true,
    spanId: '',
    fixed: false,
    requires: [],
    upcoming,
    usual: median(usual.durations),
    events: [],
    children: [],
  };
}

function expect(run: RunTree, baseline: Baseline, lookUp: (name: string) => Baseline | undefined): void {
  const rename = renamer(baseline, run.call.node);
  const matched = new Set<UsualStep>();
  let position = -1;
  let previous: { step: StepTree; usual: UsualStep } | undefined;
  for (const step of run.steps) {
    const nested = step.children.find((child) => child.kind === 'orchestration');
    const fits = (usual: UsualStep): boolean =>
      usual.function === step.function &&
      usual.name === step.name &&
      (step.named ? usual.id === step.id : !nested || !usual.nests || usual.nests.name === nested.name);
    const open = baseline.steps.filter((usual) => !matched.has(usual) && fits(usual));
    const isRetry = previous && fits(previous.usual) && previous.step.verdict?.result === 'failure';
    const sameTarget = open.find((usual) => usual.target !== undefined && rename(usual.target) === step.target);
    const usual = sameTarget ?? (isRetry ? previous!.usual : open.find((each) => !each.skipped || open.length === 1));
    if (!usual) continue;
    previous = { step, usual };
    matched.add(usual);
    if (!step.waiting) position = Math.max(position, baseline.steps.indexOf(usual));
    step.usual = median(usual.durations);
    step.conditional ||= usual.skipped;
    step.id = usual.id;
    // Nothing tells which nodes a nested run will reach before it has started.
    if (step.waiting && step.upcoming.length === 0 && usual.nests) {
      Object.assign(step, { upcoming: nodesOf(usual, rename, lookUp), expected: true });
    }
  }
  // Once something has failed, the last good run no longer says what comes next.
  if (run.planned || run.verdict || run.steps.some((step) => step.verdict && step.verdict.result !== 'success')) return;
  const toCome = baseline.steps.slice(position + 1).filter((usual) => !usual.skipped && !matched.has(usual));
  run.steps.push(...toCome.map((usual) => expectedStep(usual, run, nodesOf(usual, rename, lookUp))));
}

/** Completes a trace in place. That of a finished run only gains the usual lengths of its steps. */
export function addExpectations(trace: Trace, baselines: Baselines): Trace {
  const lookUp = (name: string): Baseline | undefined => baselines.of(trace.root.master, name);
  for (const run of [...allWork(trace.tree)]) {
    const baseline = run.kind === 'orchestration' ? lookUp(run.name) : undefined;
    if (baseline) expect(run as RunTree, baseline, lookUp);
  }
  return trace;
}

/** When a running orchestration should end: once what runs now, and then what is to come, have taken their usual time. */
export function expectedEnd(run: RunTree, master: string, baselines: Baselines, now: Micros): Micros | undefined {
  const baseline = baselines.of(master, run.name);
  const usual = median(baseline?.durations ?? []);
  if (run.verdict || !baseline || usual === undefined || run.call.dry) return undefined;
  if (run.steps.some((step) => step.verdict && step.verdict.result !== 'success' && step.verdict.result !== 'skip'))
    return undefined;
  const begun = run.steps.filter((step) => !step.waiting);
  if (begun.length === 0) return Math.max(now, run.start + usual);

  const endOf = (step: StepTree): Micros => {
    if (step.verdict) return step.end;
    const nested = step.children.find((child) => child.kind === 'orchestration');
    return (nested && expectedEnd(nested, master, baselines, now)) ?? Math.max(now, step.start + (step.usual ?? 0));
  };
  // Parallel steps overlap, so that together they take less than the sum of their lengths.
  const sum = baseline.steps.reduce((total, step) => total + (median(step.durations) ?? 0), 0);
  const overlap = Math.min(1, usual / (sum || 1));
  const toCome = run.steps.reduce(
    (total, step) => total + (step.waiting && !step.conditional ? (step.usual ?? 0) : 0),
    0,
  );
  return Math.max(now, Math.max(...begun.map(endOf)) + toCome * overlap);
}
