import type { LiveRuns } from '../progress/live-runs.ts';
import type { Job } from '../runs/state/records.ts';
import type { Sighted } from '../salt/facts.ts';
import type { NodePart } from '../trees/node-part.ts';
import type { Trace } from '../trees/tree.ts';
import { Accepted } from './accepted.ts';
import { Scrape } from './exposition.ts';
import { Failures } from './failures.ts';
import { Fleet } from './fleet.ts';
import type { Health, HealthGauges, SourceMetrics } from './health.ts';
import { JobTotals } from './job-totals.ts';
import { LabelLimits } from './label-limits.ts';
import { LastRuns } from './last-runs.ts';
import { collectNodeProgress } from './node-progress.ts';
import { acceptedKeys } from './pki.ts';
import { RunTotals } from './run-totals.ts';
import { collectRunning } from './running.ts';
import { SAVED, type Saved } from './saved.ts';
import type { MetricsSettings } from './settings.ts';
import { Unanswered } from './unanswered.ts';

/** Saving costs more with each node, so a fleet of 10,000 is saved at most every 30 seconds. */
const SAVE_PAUSE_MILLIS_PER_NODE = 3;

/** What is read at each scrape. */
export interface MetricsSources {
  liveRuns: Pick<LiveRuns, 'open' | 'nodes' | 'baselines'>;
  /** In milliseconds since the epoch. */
  now(): number;
  health: Health;
  gauges: HealthGauges;
}

/** All that `/metrics` shows. */
export class Metrics {
  readonly #settings: MetricsSettings;
  readonly #sources: MetricsSources;
  readonly #masters = new Set<string>();
  readonly #accepted = new Accepted();
  readonly #limits: LabelLimits;
  readonly #runs: RunTotals;
  readonly #lastRuns: LastRuns;
  readonly #failures: Failures;
  readonly #jobs: JobTotals;
  readonly #fleet: Fleet;
  readonly #unanswered: Unanswered;
  #revision = 0;
  #revisedMillis = -Infinity;
  #fleetChanged = false;

  constructor(settings: MetricsSettings, sources: MetricsSources) {
    this.#settings = settings;
    this.#sources = sources;
    this.#limits = new LabelLimits(settings, () => sources.now());
    this.#runs = new RunTotals(this.#limits);
    this.#lastRuns = new LastRuns(this.#limits);
    this.#failures = new Failures(this.#limits);
    this.#jobs = new JobTotals(this.#limits);
    this.#fleet = new Fleet(settings, this.#limits);
    this.#unanswered = new Unanswered(this.#fleet, this.#limits);
  }

  closed(trace: Trace, traced: boolean): void {
    const { tree } = trace;
    this.#jobs.closed(trace);
    this.#fleet.closed(trace, traced);
    this.#unanswered.closed(trace, traced, this.#sources.now());
    this.#fleetChanged = true;
    if (tree.kind === 'job' && tree.children.length === 0) return;
    this.#runs.closed(trace);
    this.#lastRuns.closed(trace);
    this.#failures.closed(trace, this.#sources.now());
    this.#revision++;
  }

  started(job: Job, nodes: number, first: boolean): void {
    this.#jobs.started(job, nodes, first);
    if (first) this.#accepted.published(job);
  }

  answered(job: Job, part: Readonly<NodePart>): void {
    this.#jobs.answered(job, part);
    // The correlation has just noted the time, which saves a look at the clock for each return.
    this.#fleet.answered(job, part, job.arrivedMillis);
    this.#fleetChanged = true;
  }

  sighted(fact: Sighted, master: string): void {
    this.#fleet.sighted(fact, master, this.#sources.now());
    this.#accepted.sighted(fact, master);
    if (fact.how === 'removed') this.#unanswered.removed(master, fact.nodes);
    this.#fleetChanged = true;
  }

  /** Adds a source, which counts as disconnected until it connects. */
  source(master: string, address: string): SourceMetrics {
    this.#masters.add(master);
    for (const part of [this.#jobs, this.#fleet, this.#accepted]) part.addMaster(master);
    return this.#sources.health.source(master, address);
  }

  /** Changes when `save` is worth calling: at once after a run, and after a pause for what only concerns nodes. */
  get revision(): number {
    const now = this.#sources.now();
    if (this.#fleetChanged && now - this.#revisedMillis >= this.#fleet.size * SAVE_PAUSE_MILLIS_PER_NODE) {
      this.#fleetChanged = false;
      this.#revisedMillis = now;
      this.#revision++;
    }
    return this.#revision;
  }

  /** What has to outlive a restart, as plain JSON. It shares objects with what is live, so it is to be stored at once. */
  save(): Saved {
    return {
      lastRuns: this.#lastRuns.save(),
      failures: this.#failures.save(),
      silences: this.#unanswered.save(),
      nodes: this.#fleet.save(this.#sources.now()),
      accepted: this.#accepted.save(),
    };
  }

  /** Restores what `save` returned, before the first event. Returns false for anything else. */
  restore(saved: unknown): boolean {
    const { data } = SAVED.safeParse(saved);
    if (!data) return false;
    this.#lastRuns.restore(data.lastRuns);
    this.#failures.restore(data.failures);
    this.#unanswered.restore(data.silences);
    this.#fleet.restore(data.nodes);
    this.#accepted.restore(data.accepted);
    return true;
  }

  /** The page for a request's `Accept` header: OpenMetrics with exemplars, or the text format. */
  async render(accept: string | undefined): Promise<{ contentType: string; body: string }> {
    const scrape = new Scrape();
    await this.#readKeys(scrape);
    const { liveRuns, health, gauges } = this.#sources;
    const { nodeMetrics, nodeExpiryMillis } = this.#settings;
    const nowMillis = this.#sources.now();
    const open = liveRuns.open().map(({ trace }) => trace);
    collectRunning(scrape, open, {
      baselines: liveRuns.baselines,
      limits: this.#limits,
      masters: this.#masters,
      nowMillis,
    });
    this.#runs.begin(open, liveRuns.baselines);
    this.#failures.collect(scrape, open, nowMillis);
    this.#unanswered.collect(scrape, open, nodeMetrics, nowMillis);
    this.#fleet.collect(scrape, nowMillis);
    this.#accepted.collect(scrape, nodeMetrics);
    if (nodeMetrics) {
      const current = liveRuns.nodes().filter(({ run }) => nowMillis - (run.endTime ?? nowMillis) < nodeExpiryMillis);
      collectNodeProgress(scrape, current);
    }
    for (const part of [this.#runs, this.#lastRuns, this.#jobs, this.#limits]) part.collect(scrape);
    health.collect(scrape, gauges, nowMillis);
    return scrape.render(accept);
  }

  async #readKeys(scrape: Scrape): Promise<void> {
    const { pkiDir } = this.#settings;
    const [master] = this.#masters;
    if (pkiDir === undefined || master === undefined) return;
    const keys = await acceptedKeys(pkiDir).catch(() => undefined);
    if (keys) this.#accepted.replace(master, keys);
    scrape.add('saltscope_pki_readable', { master }, Number(keys !== undefined));
  }
}
