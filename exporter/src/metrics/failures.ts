/** Failures as gauges. `increase()` misses a counter's first increment, and a counter names neither run nor trace. */
import { isBad } from '../salt/verdict.ts';
import { isRetriedBy, type RunTree, type StepTree, type Trace } from '../trees/tree.ts';
import { realRuns } from './dry.ts';
import type { Scrape } from './exposition.ts';
import { type LabelLimits, CAPS } from './label-limits.ts';
import type { Failure } from './saved.ts';

/** After a rerun, a failure stays until it is this old, so that a scrape once a minute cannot miss it. */
const SUPERSEDED_RETENTION_MILLIS = 60_000;
const RETENTION_MILLIS = 24 * 3_600_000;

const wasRetried = (step: StepTree, run: RunTree): boolean =>
  run.steps.some((other) => other !== step && other.start >= step.end && isRetriedBy(step, other));

/** The failed steps, earliest first, without those that failed only because a nested step did. */
function failedSteps(runs: RunTree[]): Failure['steps'] {
  const failedIn = new Map(
    runs.map((run) => [run, run.steps.filter((step) => isBad(step.verdict?.result) && !wasRetried(step, run))]),
  );
  const hasNestedFailure = (step: StepTree): boolean =>
    step.children.some((child) => child.kind === 'orchestration' && failedIn.get(child)?.length);
  const found = [...failedIn]
    .flatMap(([run, steps]) => steps.filter((step) => !hasNestedFailure(step)).map((step) => ({ run, step })))
    .sort((a, b) => a.step.end - b.step.end);
  const distinct = new Map<string, Failure['steps'][number]>();
  for (const { run, step } of found) {
    const key = `${run.name}\0${step.id}`;
    if (distinct.has(key) || distinct.size >= CAPS.stepsOfRun) continue;
    distinct.set(key, { orchestration: run.name, step: step.id, cause: step.verdict?.cause ?? 'error' });
  }
  return [...distinct.values()];
}

/** The runs and steps that failed, until a later run of the same orchestration has ended or a day has passed. */
export class Failures {
  readonly #limits: LabelLimits;
  #failures: Failure[] = [];

  constructor(limits: LabelLimits) {
    this.#limits = limits;
  }

  closed(trace: Trace, nowMillis: number): void {
    const outcome = this.#outcomeOf(trace, nowMillis);
    if (!outcome) return;
    const key = JSON.stringify(outcome.labels);
    // A run that timed out may still return, and then closes a second time.
    this.#failures = this.#failures.filter((each) => each.run !== outcome.run || JSON.stringify(each.labels) !== key);
    for (const earlier of this.#failures) {
      // A run that overlapped the failed one, or was for another node, is not a rerun.
      const follows = earlier.end <= trace.tree.start && earlier.node === outcome.node;
      if (follows && JSON.stringify(earlier.labels) === key) earlier.superseded = true;
    }
    if (outcome.runFailed || outcome.steps.length > 0) this.#failures.push(outcome);
    this.#expire(nowMillis);
  }

  /** A step shows as soon as it fails, so `open` is searched too. */
  collect(scrape: Scrape, open: readonly Trace[], nowMillis: number): void {
    this.#expire(nowMillis);
    const current = open.flatMap((trace) => this.#outcomeOf(trace, nowMillis) ?? []);
    const isOpen = new Set(current.map(({ labels, run }) => `${labels.master}\0${run}`));
    const ended = this.#failures.filter(({ labels, run }) => !isOpen.has(`${labels.master}\0${run}`));
    for (const { labels, run, traceId, result, cause, runFailed, steps, knownMillis } of [...ended, ...current]) {
      const age = Math.max(0, nowMillis - knownMillis) / 1000;
      const ofRun = { ...labels, run, trace_id: traceId };
      if (runFailed) {
        scrape.add('salt_run_failure_age_seconds', { ...ofRun, step: steps[0]?.step ?? '', result, cause }, age);
      }
      for (const step of steps) scrape.add('salt_step_failure_age_seconds', { ...ofRun, ...step }, age);
    }
  }

  save(): Failure[] {
    return this.#failures;
  }

  restore(saved: readonly Failure[]): void {
    this.#failures = saved.map((failure) => ({ ...failure, labels: this.#limits.relabel(failure.labels) }));
  }

  /** Nothing for a dry run, or for a job that started no orchestration. */
  #outcomeOf({ root, traceId, tree }: Trace, nowMillis: number): Failure | undefined {
    const runs = realRuns(tree);
    const [top] = runs;
    if (!top) return undefined;
    const { verdict } = top;
    return {
      labels: { master: root.master, orchestration: top.name, ...this.#limits.metadata(top.metadata) },
      run: root.jid,
      traceId,
      node: top.call.node,
      result: verdict?.result ?? '',
      cause: verdict?.cause ?? 'error',
      runFailed: isBad(verdict?.result),
      steps: failedSteps(runs),
      end: top.end,
      knownMillis: nowMillis,
      superseded: false,
    };
  }

  #expire(nowMillis: number): void {
    const kept = this.#failures.filter(
      ({ knownMillis, superseded }) =>
        nowMillis - knownMillis < (superseded ? SUPERSEDED_RETENTION_MILLIS : RETENTION_MILLIS),
    );
    while (kept.length > CAPS.run) {
      const superseded = kept.findIndex((failure) => failure.superseded);
      kept.splice(Math.max(0, superseded), 1);
      this.#limits.fold('run');
    }
    this.#failures = kept;
  }
}
