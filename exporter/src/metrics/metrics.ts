import type { Fleet } from '../fleet/fleet.ts';
import type { LiveRuns, NodeInRun } from '../progress/live-runs.ts';
import type { LateReturn } from '../runs/listener.ts';
import type { Job } from '../runs/state/records.ts';
import type { NodePart } from '../trees/node-part.ts';
import type { StateRun } from '../trees/state-run.ts';
import type { Trace } from '../trees/tree.ts';
import { breather, inTurns } from '../turns.ts';
import { Scrape } from './exposition.ts';
import { collectFleet, collectHealth } from './fleet-series.ts';
import type { Health, HealthGauges, SourceMetrics } from './health.ts';
import { JobTotals } from './job-totals.ts';
import { LabelLimits } from './label-limits.ts';
import { collectNodeProgress } from './node-progress.ts';
import { collectMissedJobs, collectNodes, collectWaits } from './node-series.ts';
import { collectFinishedRuns } from './run-series.ts';
import { RunTotals } from './run-totals.ts';
import { collectRunning } from './running.ts';
import type { MetricsSettings } from './settings.ts';
import { SlsTotals } from './sls-totals.ts';
import type { BriefProblem } from '../history/problems/rows.ts';
import { collectProblems } from './problem-series.ts';

/** What is read at each scrape. */
export interface MetricsSources {
  liveRuns: Pick<LiveRuns, 'refresh' | 'open' | 'nodes' | 'baselines'>;
  /** In milliseconds since the epoch. */
  now(): number;
  health: Health;
  gauges: HealthGauges;
  fleet: Fleet;
  problems?: { open: ReadonlyMap<string, BriefProblem> };
}

/** All that `/metrics` shows. What began on a cluster peer that is not read here adds to no total, since that peer's exporter counts it. */
export class Metrics {
  readonly stage = 'metrics';
  readonly #settings: MetricsSettings;
  readonly #sources: MetricsSources;
  readonly #limits: LabelLimits;
  readonly #runs: RunTotals;
  readonly #jobs: JobTotals;
  readonly #sls: SlsTotals;

  constructor(settings: MetricsSettings, sources: MetricsSources) {
    this.#settings = settings;
    this.#sources = sources;
    this.#limits = new LabelLimits(settings, () => sources.now());
    this.#runs = new RunTotals(this.#limits);
    this.#jobs = new JobTotals(this.#limits);
    this.#sls = new SlsTotals(this.#limits);
  }

  traceClosed({ trace }: { trace: Trace }): void {
    const { tree, root } = trace;
    if (root.peer !== undefined) return;
    this.#jobs.closed(trace);
    if (tree.kind !== 'job' || (tree.children.length > 0 && !tree.batch)) this.#runs.closed(trace);
  }

  jobStarted(job: Job, nodes: number, first: boolean): void {
    if (job.seen.peer === undefined) this.#jobs.started(job, nodes, first);
  }

  nodeReturned(job: Job, part: Readonly<NodePart>): void {
    if (job.seen.peer === undefined) this.#jobs.answered(job, part);
  }

  returnedLate(late: LateReturn): void {
    if (late.root.peer === undefined) this.#jobs.returnedLate(late);
  }

  stateRunEnded(stateRun: StateRun): void {
    if (stateRun.peer === undefined) this.#sls.add(stateRun);
  }

  /** Adds a source, which counts as disconnected until it connects. */
  source(master: string, address: string): SourceMetrics {
    this.#jobs.addMaster(master);
    return this.#sources.health.source(master, address);
  }

  /** The page for a request's `Accept` header: OpenMetrics with exemplars, or the text format. */
  async render(accept: string | undefined): ReturnType<Scrape['render']> {
    const scrape = new Scrape();
    const { liveRuns, health, gauges, fleet } = this.#sources;
    const pki = await fleet.readKeys();
    if (pki) scrape.add('saltscope_pki_readable', { master: pki.master }, Number(pki.isReadable));
    const refresh = (): Promise<void> => inTurns((isTimeUp) => liveRuns.refresh(isTimeUp));
    await refresh();
    const breathe = breather();
    const { nodeMetrics, nodeExpiryMillis, externalUrl, traceUrl } = this.#settings;
    const nowMillis = this.#sources.now();
    const views = liveRuns.open();
    const open = views.map(({ trace }) => trace);
    // No run may close before these two have it as open.
    collectFinishedRuns(scrape, fleet, open, nowMillis, nodeMetrics);
    const missed = fleet.unanswered.current(open, nowMillis);
    await breathe();
    const own = views.filter(({ trace }) => trace.root.peer === undefined);
    collectRunning(scrape, own, {
      baselines: liveRuns.baselines,
      limits: this.#limits,
      masters: fleet.masters,
      nowMillis,
    });
    await breathe();
    this.#runs.begin(open, liveRuns.baselines);
    await breathe().then(refresh);
    const rows = fleet.currentRows();
    await breathe();
    collectHealth(scrape, rows, fleet.masters);
    collectFleet(scrape, fleet, missed, this.#limits);
    if (this.#sources.problems) collectProblems(scrape, this.#sources.problems.open.values(), fleet.masters);
    if (nodeMetrics) {
      collectMissedJobs(scrape, missed);
      collectWaits(scrape, fleet, rows, nowMillis);
      await breathe();
      collectNodes(scrape, fleet, this.#limits, nowMillis);
      await breathe().then(refresh);
      const isShown = ({ row, run }: NodeInRun): boolean =>
        !row.dry && nowMillis - (run.endTime ?? nowMillis) < nodeExpiryMillis;
      collectNodeProgress(scrape, liveRuns.nodes().filter(isShown));
    }
    for (const part of [this.#runs, this.#sls]) part.collect(scrape);
    this.#limits.collect(scrape, fleet.overflow);
    health.collect(scrape, gauges, nowMillis);
    if (externalUrl !== undefined) scrape.add('saltscope_pages_info', { external_url: externalUrl }, 1);
    if (traceUrl !== undefined) scrape.add('saltscope_traces_info', { trace_url: traceUrl }, 1);
    return scrape.render(accept);
  }
}
