/** The gauges of the orchestrations and steps that run now. */
import { median } from '../contract/lists.ts';
import type { Baselines } from '../baselines/baselines.ts';
import { realRuns } from '../baselines/real-runs.ts';
import { NOW_STEP_MILLIS, type RunView } from '../progress/live-runs.ts';
import { stepStatus } from '../progress/node-rows.ts';
import { type Micros, toSeconds } from '../salt/clock.ts';
import { isAnnounced } from '../salt/steps.ts';
import { allWork, type RunTree, type StepTree } from '../trees/tree.ts';
import type { Labels } from './catalog.ts';
import type { Scrape } from './exposition.ts';
import { type LabelLimits, CAPS } from './label-limits.ts';
import { SeriesMap } from './series-map.ts';

/** The seconds from a timestamp to `nowMillis`. A master's clock may be ahead of ours. */
const secondsSince = (at: Micros, nowMillis: number): number => Math.max(0, toSeconds(nowMillis * 1000 - at));

/** A step that runs now. */
export interface RunningStep {
  orchestration: string;
  step: string;
  start: Micros;
  usual: Micros | undefined;
}

/** Steps on the master fire no event. If no step is seen running and the last run had such steps next, it is in one. */
function unannouncedStep(run: RunTree): RunningStep | undefined {
  const upcoming = run.planned ? [] : run.steps.filter((step) => step.waiting && step.expected);
  const announced = upcoming.findIndex((step) => isAnnounced(step.function));
  const unannounced = announced < 0 ? upcoming : upcoming.slice(0, announced);
  if (!unannounced[0]) return undefined;
  const start = run.steps.reduce((latest, step) => (step.waiting ? latest : Math.max(latest, step.end)), run.start);
  const known = unannounced.every((step) => step.usual !== undefined);
  const usual = known ? unannounced.reduce((sum, step) => sum + step.usual!, 0) : undefined;
  return { orchestration: run.name, step: unannounced[0].id, start, usual };
}

/** The innermost steps that run. One that waits for a nested step would only be slow along with it. */
export function runningSteps(run: RunTree): RunningStep[] {
  if (run.verdict || run.call.dry) return [];
  const running = run.steps.filter((step) => stepStatus(step) === 'running');
  if (running.length === 0) return [unannouncedStep(run) ?? []].flat();
  return running.flatMap((step) => {
    const inner = step.children.flatMap((child) => (child.kind === 'orchestration' ? runningSteps(child) : []));
    return inner.length > 0 ? inner : { orchestration: run.name, step: step.id, start: step.start, usual: step.usual };
  });
}

/** When something last began or finished. A tree's own end will not do: Salt's polls of a hanging job move it. */
function lastProgress(top: RunTree): Micros {
  let latest = top.start;
  const note = (at: Micros | undefined): void => void (latest = Math.max(latest, at ?? 0));
  const noteBranch = (branch: Pick<StepTree, 'start' | 'end' | 'verdict' | 'events'>): void => {
    note(branch.verdict ? branch.end : branch.start);
    for (const event of branch.events) note(event.at);
  };
  for (const work of allWork(top)) {
    noteBranch(work);
    if (work.kind === 'orchestration') {
      work.steps.filter((step) => !step.waiting).forEach(noteBranch);
      continue;
    }
    for (const part of work.nodes) {
      note(part.end ?? part.progress?.at ?? part.start);
      note(part.events?.at(-1)?.at);
    }
  }
  return latest;
}

function collectSteps(scrape: Scrape, ofRun: Labels, steps: RunningStep[], nowMillis: number): void {
  const shown = new Set<string>();
  // Among same-named steps of parallel nested runs, and past the cap, those that started first are kept.
  for (const { orchestration, step, start, usual } of steps) {
    const key = `${orchestration}\0${step}`;
    if (shown.has(key) || shown.size >= CAPS.stepsOfRun) continue;
    shown.add(key);
    const labels = { ...ofRun, orchestration, step };
    scrape.add('salt_step_elapsed_seconds', labels, secondsSince(start, nowMillis));
    scrape.add('salt_step_usual_seconds', labels, usual && toSeconds(usual));
  }
}

/** Adds the series of what runs now. Dry runs have none. */
export function collectRunning(
  scrape: Scrape,
  open: readonly RunView[],
  context: { baselines: Baselines; limits: LabelLimits; masters: Iterable<string>; nowMillis: number },
): void {
  const { baselines, limits } = context;
  const counts = new SeriesMap();
  for (const master of context.masters) counts.of('salt_runs_running', { master });
  let shown = 0;
  for (const { trace, summary, now = Infinity } of open) {
    const { root, traceId, tree } = trace;
    const run = realRuns(tree).find((each) => !each.run.verdict)?.run;
    if (!run) continue;
    const { master } = root;
    counts.of('salt_runs_running', { master }).value++;
    if (++shown > CAPS.run) continue;
    // While old events are being read, or if the master's clock is behind, ours would make any step look slow.
    const nowMillis = Math.min(context.nowMillis, now / 1000 + NOW_STEP_MILLIS);
    const metadata = limits.labeller.metadata(run.metadata);
    const labels = { master, orchestration: run.name, ...metadata, run: root.jid, trace_id: traceId };
    const steps = runningSteps(run).sort((a, b) => a.start - b.start);
    const usual = median(baselines.of(master, run.name)?.durations ?? []);
    const step = steps[0]?.step ?? run.steps.findLast((each) => !each.waiting)?.id ?? '';
    scrape.add('salt_run_elapsed_seconds', labels, secondsSince(run.start, nowMillis));
    scrape.add('salt_run_usual_seconds', labels, usual && toSeconds(usual));
    scrape.add('salt_run_idle_seconds', { ...labels, step }, secondsSince(lastProgress(run), nowMillis));
    if (summary.stalledSince !== null) {
      scrape.add('salt_run_stalled_seconds', { ...labels, step }, secondsSince(summary.stalledSince * 1000, nowMillis));
    }
    collectSteps(scrape, labels, steps, nowMillis);
  }
  counts.collect(scrape);
}
