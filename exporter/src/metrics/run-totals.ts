/** The counters and histograms of orchestrations and their steps. */
import type { Baselines } from '../baselines/baselines.ts';
import { realRuns } from '../baselines/real-runs.ts';
import { toSeconds } from '../salt/clock.ts';
import { allWork, type RunTree, type Trace } from '../trees/tree.ts';
import type { Labels } from './catalog.ts';
import { DurationHistogram, type Scrape } from './exposition.ts';
import type { LabelLimits } from './label-limits.ts';
import { labelsKey } from './label-pool.ts';
import { SeriesMap } from './series-map.ts';

/** With both there from the start, `increase()` sees the first failure after a success. */
const USUAL_RESULTS = ['success', 'failure'];
/** Initializing a run's series again marks its labels as in use, so that a run of several days keeps them. */
const REINITIALIZE_MILLIS = 3_600_000;

/** Counts orchestrations when their top-level run ends: only then does Salt give their steps' IDs and results. */
export class RunTotals {
  readonly #limits: LabelLimits;
  readonly #series: SeriesMap;
  readonly #runDurations: DurationHistogram;
  readonly #stepDurations: DurationHistogram;
  /** When each open run's series were last initialized, by its jid. */
  #initializedMillis = new Map<string, number>();

  constructor(limits: LabelLimits) {
    this.#limits = limits;
    this.#series = limits.series;
    this.#runDurations = new DurationHistogram('salt_run_duration_seconds', [...limits.labeller.names, 'result']);
    this.#stepDurations = new DurationHistogram('salt_step_duration_seconds', [...limits.labeller.names, 'step']);
    for (const each of [this.#runDurations, this.#stepDurations])
      limits.onEvicted.push((labels) => each.removeMatching(labels));
  }

  closed({ root, traceId, tree }: Trace): void {
    const real = new Set(realRuns(tree).map(({ run }) => run));
    for (const run of allWork(tree)) {
      if (run.kind !== 'orchestration' || !run.verdict) continue;
      const labels = this.#limits.orchestration(root.master, run.name, run.metadata);
      if (!real.has(run)) {
        this.#series.of('salt_dry_runs_total', labels).value++;
        continue;
      }
      const { result } = run.verdict;
      const nested = String(run !== tree);
      for (const each of USUAL_RESULTS) this.#series.of('salt_runs_total', { ...labels, nested, result: each });
      this.#series.of('salt_runs_total', { ...labels, nested, result }).value++;
      this.#runDurations.observe({ ...labels, result }, toSeconds(run.end - run.start), traceId, run.spanId);
      this.#countSteps(run, labels, traceId);
    }
  }

  /** Starts the series that open runs will increment at 0, since `increase()` misses a series' first value. */
  begin(open: readonly Trace[], baselines: Baselines): void {
    const runs = open.flatMap(({ root, tree }) =>
      realRuns(tree).map(({ run }) => ({ root, run, nested: run !== tree })),
    );
    const [before, now] = [this.#initializedMillis, this.#limits.now()];
    this.#initializedMillis = new Map();
    const initialized = new Set<string>();
    for (const { root, run, nested } of runs) {
      const last = before.get(run.jid) ?? -Infinity;
      const isDue = now - last >= REINITIALIZE_MILLIS;
      this.#initializedMillis.set(run.jid, isDue ? now : last);
      if (!isDue) continue;
      const labels = this.#limits.orchestration(root.master, run.name, run.metadata);
      const key = `${nested} ${run.name} ${labelsKey(labels)}`;
      if (initialized.has(key)) continue;
      initialized.add(key);
      for (const result of USUAL_RESULTS)
        this.#series.of('salt_runs_total', { ...labels, nested: String(nested), result });
      this.#runDurations.initialize({ ...labels, result: 'success' });
      for (const { id, skipped } of baselines.of(root.master, run.name)?.steps ?? []) {
        const step = this.#limits.step(labels, id);
        for (const result of USUAL_RESULTS) this.#series.of('salt_steps_total', { ...labels, step, result });
        if (!skipped) this.#stepDurations.initialize({ ...labels, step });
      }
    }
  }

  collect(scrape: Scrape): void {
    scrape.addHistogram(this.#runDurations);
    scrape.addHistogram(this.#stepDurations);
  }

  #countSteps(run: RunTree, orchestration: Labels, traceId: string): void {
    for (const { id, verdict, timed, start, end, spanId } of run.steps) {
      if (!verdict) continue;
      const labels = { ...orchestration, step: this.#limits.step(orchestration, id) };
      for (const result of USUAL_RESULTS) this.#series.of('salt_steps_total', { ...labels, result });
      this.#series.of('salt_steps_total', { ...labels, result: verdict.result }).value++;
      if (verdict.result === 'skip' || !timed) continue;
      const seconds = toSeconds(end - start);
      this.#stepDurations.observe(labels, seconds, traceId, spanId);
      this.#series.of('salt_step_last_duration_seconds', labels).value = seconds;
    }
  }
}
