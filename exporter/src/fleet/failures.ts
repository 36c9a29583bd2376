import { realRuns } from '../baselines/real-runs.ts';
import type { Micros } from '../salt/clock.ts';
import { isBad } from '../salt/verdict.ts';
import { allWork, type Trace, type WorkTree } from '../trees/tree.ts';
import { failedSteps } from './failed-steps.ts';
import { FLEET_LIMITS, type Overflow } from './limits.ts';
import { Reruns } from './reruns.ts';
import type { RunLabeller } from './run-labels.ts';
import type { FailedStep, FailedRun, SavedFleet } from './saved.ts';

/** After a rerun, a failure stays until it is this old, so that a scrape once a minute cannot miss it. */
const SUPERSEDED_RETENTION_MILLIS = 60_000;
const RETENTION_MILLIS = 24 * 3_600_000;

const isNested = (step: FailedStep, { labels, node }: FailedRun): boolean =>
  step.orchestration !== labels.orchestration || (step.node ?? node) !== node;

/** A quick look, since thousands of open runs can be asked at each scrape. */
const hasFailure = (tree: WorkTree): boolean =>
  allWork(tree).some(
    (run) => run.kind === 'orchestration' && [run, ...run.steps].some(({ verdict }) => isBad(verdict?.result)),
  );

/** The runs and steps that failed, until a rerun has ended or a day has passed. */
export class Failures {
  readonly #labeller: RunLabeller;
  readonly #overflow: Overflow;
  readonly #reruns = new Reruns();
  #failures: FailedRun[] = [];

  constructor(labeller: RunLabeller, overflow: Overflow) {
    this.#labeller = labeller;
    this.#overflow = overflow;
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
  current(open: readonly Trace[], nowMillis: number): (FailedRun & { firstStep: string })[] {
    for (const { root, tree } of open) this.#addReruns(root.master, tree, undefined, false);
    this.#markSuperseded();
    this.#expire(nowMillis);
    const current = open.flatMap((trace) => (hasFailure(trace.tree) && this.#outcomeOf(trace, nowMillis)) || []);
    const failed = new Set(this.#failures.map(({ run }) => run));
    const reopened = open.filter(({ root, tree }) => failed.has(root.jid) && realRuns(tree).length > 0);
    const isOpen = new Set(reopened.map(({ root }) => `${root.master}\0${root.jid}`));
    const ended = this.#failures.filter(({ labels, run }) => !isOpen.has(`${labels.master}\0${run}`));
    return [...ended, ...current].map((failure) => {
      const isRecent = nowMillis - failure.knownMillis < SUPERSEDED_RETENTION_MILLIS;
      const steps = failure.steps.filter(({ superseded }) => !superseded || isRecent);
      return { ...failure, steps, firstStep: failure.steps[0]?.step ?? '' };
    });
  }

  /** Corrects when a master's failures ended, and when its reruns began. */
  correctTimes(master: string, correct: (time: Micros) => Micros): void {
    for (const failure of this.#failures) {
      if (failure.labels.master !== master) continue;
      for (const each of [failure, ...failure.steps]) each.end &&= correct(each.end);
    }
    this.#reruns.correctTimes(master, correct);
  }

  save(): Pick<SavedFleet, 'failures' | 'reruns'> {
    return { failures: this.#failures, reruns: this.#reruns.save() };
  }

  restore({ failures, reruns = [] }: Pick<SavedFleet, 'failures' | 'reruns'>): void {
    this.#failures = failures.map((failure) => ({ ...failure, labels: this.#labeller.relabel(failure.labels) }));
    for (const run of reruns) this.#reruns.add({ ...run, labels: this.#labeller.relabel(run.labels) });
  }

  /** A nested run whose pillar names no node also counts for the node of the run around it. */
  #addReruns(master: string, work: WorkTree, above: string | undefined, nested: boolean): void {
    if (work.call.dry) return;
    const node = work.call.node ?? above;
    const isRun = work.kind === 'orchestration';
    if (isRun && work.verdict) {
      const labels = this.#labeller.of(master, work);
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
  #outcomeOf({ root, traceId, tree }: Trace, nowMillis: number): FailedRun | undefined {
    const top = realRuns(tree)[0]?.run;
    if (!top) return undefined;
    const { verdict } = top;
    return {
      labels: this.#labeller.of(root.master, top),
      run: root.jid,
      traceId,
      node: top.call.node,
      result: verdict?.result ?? '',
      cause: verdict?.cause ?? 'error',
      runFailed: isBad(verdict?.result),
      user: tree.call.user,
      ...failedSteps(tree),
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
    while (kept.length > FLEET_LIMITS.run) {
      const superseded = kept.findIndex((failure) => failure.superseded);
      kept.splice(Math.max(0, superseded), 1);
      this.#overflow.run++;
    }
    this.#failures = kept;
  }
}
