import { Fleet } from '../../exporter/src/fleet/fleet.ts';
import { Health, type SourceMetrics } from '../../exporter/src/metrics/health.ts';
import { Metrics } from '../../exporter/src/metrics/metrics.ts';
import { fleetOutput } from '../../exporter/src/pipeline/fleet-output.ts';
import { LiveRuns, viewOf } from '../../exporter/src/progress/live-runs.ts';
import { openMemoryStore } from '../../exporter/src/store/memory.ts';
import { recording } from '../lab/played-bus.ts';
import { Player } from './player.ts';
import { MILLI, SCENE_START } from './scene.ts';

export const DEFAULT_METRICS_SETTINGS = {
  nodeMetrics: true,
  nodeExpiryMillis: 7 * 24 * 3_600_000,
  maxStepNames: 100,
  metadataLabels: [],
};

const EMPTY = { waiting: 0 };
const GAUGES = {
  store: {
    bytes: 0,
    writable: true,
    outboxes: { traces: EMPTY, logs: EMPTY, notifications: EMPTY },
  },
  openJobs: { size: 0 },
};

/** The exporter's metrics behind a `Player`, on its clock. */
export class Metered {
  readonly player: Player;
  readonly liveRuns: LiveRuns;
  readonly store = openMemoryStore();
  fleet: Fleet;
  metrics: Metrics;
  health: Health;
  source: SourceMetrics;
  /** What would be on disk. */
  notes = {};
  readonly #settings;
  readonly #outputs = [{}, new Proxy({}, { get: (_, key) => this.metrics[key]?.bind?.(this.metrics) })];

  constructor(settings = {}, trackerSettings = {}) {
    this.#settings = { ...DEFAULT_METRICS_SETTINGS, ...settings };
    const player = (this.player = new Player(trackerSettings));
    player.now = SCENE_START / MILLI - 60_000;
    const liveRuns = (this.liveRuns = new LiveRuns(player.tracker, player.pipeline.baselines, () => player.now));
    const remember = ({ trace, findings }) => findings && liveRuns.remember(viewOf(trace), player.now);
    player.pipeline.addOutputs(...this.#outputs, {
      stage: 'history',
      traceClosed: remember,
      stateRunEnded: (each) => this.store.history.add(each),
    });
    this.crash();
  }

  /** Writes a batch, as the store does twice a second. */
  write(): this {
    Object.assign(this.notes, JSON.parse(JSON.stringify(this.fleet.dueNotes(false))));
    return this;
  }

  /** Starts the metrics again from what was last written. */
  crash(): this {
    this.health = new Health();
    const sources = {
      liveRuns: this.liveRuns,
      now: () => this.player.now,
      health: this.health,
      gauges: GAUGES,
      history: this.store.history,
    };
    this.fleet = new Fleet(this.#settings, sources);
    this.liveRuns.downNodes = this.fleet.nodes;
    this.metrics = new Metrics(this.#settings, { ...sources, fleet: this.fleet });
    if (!this.fleet.restore(structuredClone(this.notes))) throw new Error('the notes cannot be read');
    this.source = this.metrics.source('salt', 'test');
    this.fleet.addMaster('salt');
    this.connected(true);
    Object.assign(this.#outputs[0], fleetOutput(this.fleet));

    return this;
  }

  connected(isUp: boolean): void {
    this.source.connected.value = Number(isUp);
    this.fleet.listening.connected('salt', 'test', isUp);
  }

  play(events): this {
    this.player.play(events);
    return this;
  }

  /** A recording in `incidents`, shifted to begin a second from now. */
  eventsOf(name: string) {
    return recording(`incidents/${name}`, () => true, this.player.now + 1000);
  }

  /** Plays a recording in `incidents`, and waits until it has closed. */
  incident(name: string): this {
    return this.play(this.eventsOf(name)).wait(10);
  }

  wait(seconds: number): this {
    this.player.wait(seconds * 1000);
    return this;
  }

  /** Lets time pass while the exporter does what it does in the background. */
  async idle(seconds: number): Promise<this> {
    await this.store.commit();
    for (let left = seconds; left > 0; left -= 600) await this.wait(Math.min(left, 600)).fleet.refresh();
    return this.write();
  }

  /** Each series of a metric, as its labels and `value`. */
  async series(name: string) {
    // Open runs are rebuilt at most ten times a second.
    this.wait(0.2);
    const body = String((await this.metrics.render(undefined)).body);
    return [...body.matchAll(new RegExp(`^${name}(?:\\{(.*)\\})? (\\S+)$`, 'gm'))].map(([, labels = '', value]) => ({
      ...Object.fromEntries(
        [...labels.matchAll(/(\w+)=("(?:[^"\\]|\\.)*")/g)].map(([, key, text]) => [key, JSON.parse(text)]),
      ),
      value: Number(value),
    }));
  }

  /** The chosen labels of each series, joined by spaces and sorted. */
  async list(name: string, ...labels: string[]): Promise<string[]> {
    const series = await this.series(name);
    return series.map((each) => labels.map((label) => each[label] ?? '-').join(' ')).sort();
  }
}
