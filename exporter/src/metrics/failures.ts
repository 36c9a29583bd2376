/** Failures as gauges. `increase()` misses a counter's first increment, and a counter names neither run nor trace. */
import { realRuns } from '../baselines/real-runs.ts';
import { isBad } from '../salt/verdict.ts';
import type { Trace, WorkTree } from '../trees/tree.ts';
import type { Scrape } from './exposition.ts';
import { failedSteps } from './failed-steps.ts';
import { type LabelLimits, CAPS } from './label-limits.ts';
import { Reruns } from './reruns.ts';
import type { FailedStep, Failure, Saved } from './saved.ts';

/** After a rerun, a failure stays until it is this old, so that a scrape once a minute cannot miss it. */
const SUPERSEDED_RETENTION_MILLIS = 60_000;
const RETENTION_MILLIS = 24 * 3_600_000;
/** One step can fail in a nested run for each node, and each of those is rerun by itself. */
const MAX_FAILED_STEPS = 100;

const isNested = (step: FailedStep, { labels, node }: Failure): boolean =>
  step.orchestration !== labels.orchestration || (step.node ?? node) !== node;

function collectSteps(scrape: Scrape, labels: Failure['labels'], steps: readonly FailedStep[], age: number): void {
  const shown = new Set<string>();
  for (const { orchestration, step, cause } of steps) {
    const key = `${orchestration}\0${step}`;
    if (shown.has(key) || shown.size >= CAPS.stepsOfRun) continue;
    shown.add(key);
    scrape.add('salt_step_failure_age_seconds', { ...labels, orchestration, step, cause }, age);
  }
}

/** The runs and steps that failed, until a rerun has ended or a day has passed. */
export class Failures {
  readonly #limits: LabelLimits;
  readonly #reruns = new Reruns();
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
    if (outcome.runFailed || outcome.steps.length > 0) this.#failures.push(outcome);
    this.#addReruns(trace.root.master, trace.tree, undefined, false);
    this.#markSuperseded();
    this.#expire(nowMillis);
  }

  /** A step shows as soon as it fails, and a nested rerun counts as soon as it ends, so `open` is searched too. */
  collect(scrape: Scrape, open: readonly Trace[], nowMillis: number): void {
    for (const { root, tree } of open) this.#addReruns(root.master, tree, undefined, false);
    this.#markSuperseded();
    this.#expire(nowMillis);
    const current = open.flatMap((trace) => this.#outcomeOf(trace, nowMillis) ?? []);
    const isOpen = new Set(current.map(({ labels, run }) => `${labels.master}\0${run}`));
    const ended = this.#failures.filter(({ labels, run }) => !isOpen.has(`${labels.master}\0${run}`));
    for (const { labels, run, traceId, result, cause, runFailed, steps, knownMillis } of [...ended, ...current]) {
      const ageMillis = Math.max(0, nowMillis - knownMillis);
      const ofRun = { ...labels, run, trace_id: traceId };
      const step = steps[0]?.step ?? '';
      if (runFailed) scrape.add('salt_run_failure_age_seconds', { ...ofRun, step, result, cause }, ageMillis / 1000);
      const standing = steps.filter(({ superseded }) => !superseded || ageMillis < SUPERSEDED_RETENTION_MILLIS);
      collectSteps(scrape, ofRun, standing, ageMillis / 1000);
    }
  }

  save(): Pick<Saved, 'failures' | 'reruns'> {
    return { failures: this.#failures, reruns: this.#reruns.save() };
  }

  restore({ failures, reruns = [] }: Pick<Saved, 'failures' | 'reruns'>): void {
    this.#failures = failures.map((failure) => ({ ...failure, labels: this.#limits.relabel(failure.labels) }));
    for (const run of reruns) this.#reruns.add({ ...run, labels: this.#limits.relabel(run.labels) });
  }

  /** A nested run whose pillar names no node also counts for the node of the run around it. */
  #addReruns(master: string, work: WorkTree, above: string | undefined, nested: boolean): void {
    if (work.call.dry) return;
    const node = work.call.node ?? above;
    const isRun = work.kind === 'orchestration';
    if (isRun && work.verdict) {
      const labels = { master, orchestration: work.name, ...this.#limits.metadata(work.metadata) };
      for (const each of new Set([work.call.node, node])) {
        this.#reruns.add({ labels, node: each, nested, start: work.start });
      }
    }
    const children = isRun ? work.steps.flatMap((step) => step.children) : work.children;
    for (const child of children) this.#addReruns(master, child, node, nested || isRun);
  }

  #markSuperseded(): void {
    for (const failure of this.#failures) {
      const { labels, node, end } = failure;
      const nested = failure.steps.filter((step) => isNested(step, failure));
      for (const step of nested) {
        const ofStep = { ...labels, orchestration: step.orchestration };
        step.superseded ||= this.#reruns.follows(ofStep, step.node, true, step.end ?? end);
      }
      // A rollout that is rerun without the node that it failed on says nothing of that node.
      const isNodeLeftOut = nested.some((step) => !step.superseded && (step.node ?? node) !== node);
      failure.superseded ||= !isNodeLeftOut && this.#reruns.follows(labels, node, false, end);
    }
  }

  /** Nothing for a dry run, or for a job that started no orchestration. */
  #outcomeOf({ root, traceId, tree }: Trace, nowMillis: number): Failure | undefined {
    const top = realRuns(tree)[0]?.run;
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
      steps: failedSteps(tree).slice(0, MAX_FAILED_STEPS),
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
