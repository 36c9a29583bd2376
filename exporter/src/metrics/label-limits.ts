/**
 * Caps the labels whose values come from Salt. At a cap, a new value replaces the least recently used one if that has
 * been unused for a day, and otherwise becomes `__other__`. Below the cap nothing is evicted, however rarely it is used.
 */
import { entryOf } from '../contract/lists.ts';
import { FLEET_LIMITS } from '../fleet/limits.ts';
import { RunLabeller } from '../fleet/run-labels.ts';
import type { Fields } from '../salt/facts.ts';
import type { Labels } from './catalog.ts';
import type { Scrape } from './exposition.ts';
import { LabelPool } from './label-pool.ts';
import { SeriesMap } from './series-map.ts';
import type { MetricsSettings } from './settings.ts';

/** What a label's value becomes past its cap. */
export const OTHER = '__other__';

/** The most values of each kind, over all masters. */
export const CAPS = {
  orchestration: 200,
  /** Combinations of an orchestration and its metadata. */
  metadata: 200,
  function: 300,
  /** Combinations of a function and its SLS. */
  sls: 500,
  schedule: 200,
  ...FLEET_LIMITS,
  /** Of one run, the running steps and the failed steps that have series with its jid. */
  stepsOfRun: 20,
};

/** The cap on all steps together, as a multiple of the cap for one orchestration. */
const TOTAL_STEPS_FACTOR = 10;

const CAPPED_LABELS = ['orchestration', 'step', 'metadata', 'function', 'sls', 'schedule', 'node', 'run'] as const;

/** A label that has a cap. */
export type CappedLabel = (typeof CAPPED_LABELS)[number];

type PooledLabel = Exclude<CappedLabel, 'node' | 'run'>;

/** Hands out label values, and counts each time that one does not fit. */
export class LabelLimits {
  /** In milliseconds since the epoch. */
  readonly now: () => number;
  readonly labeller: RunLabeller;
  readonly #maxStepNames: number;
  readonly #pools: Record<PooledLabel, LabelPool>;
  /** Each orchestration's own step names, by orchestration and then master. */
  readonly #stepPools = new Map<string, Map<string, LabelPool>>();
  /** The counters. Those that have a value are removed when it is evicted. */
  readonly series = new SeriesMap();
  /** These are told of each eviction, and remove whatever else has all of its labels. */
  readonly onEvicted: ((labels: Labels) => unknown)[] = [];
  readonly #folded: Partial<Record<CappedLabel, number>> = {};

  constructor(settings: MetricsSettings, now: () => number = Date.now) {
    this.now = now;
    this.#maxStepNames = settings.maxStepNames;
    this.labeller = new RunLabeller(settings.metadataLabels);
    this.#pools = {
      orchestration: new LabelPool(CAPS.orchestration, (labels) => {
        this.#stepPools.delete(labels.orchestration!);
        this.#removeSeries(labels);
      }),
      step: this.#newPool(settings.maxStepNames * TOTAL_STEPS_FACTOR),
      metadata: this.#newPool(CAPS.metadata),
      function: this.#newPool(CAPS.function),
      sls: this.#newPool(CAPS.sls),
      schedule: this.#newPool(CAPS.schedule),
    };
  }

  /** The labels of an orchestration's counters and histograms. */
  orchestration(master: string, name: string, fields: Fields | undefined): Labels {
    const orchestration = this.value('orchestration', name);
    const metadata = this.labeller.metadata(fields);
    const fits =
      Object.values(metadata).every((value) => value === '') || this.#use('metadata', { orchestration, ...metadata });
    const folded = fits ? metadata : Object.fromEntries(Object.keys(metadata).map((label) => [label, OTHER]));
    return { master, orchestration, ...folded };
  }

  /** The `step` label for a step of the orchestration that `orchestration` gave these labels. */
  step(ofRun: Labels, step: string): string {
    const { master = '', orchestration = '' } = ofRun;
    const [own, all] = [this.#stepPool(master, orchestration), this.#pools.step];
    const [inOwn, inAll] = [
      { master, orchestration, step },
      { ...ofRun, step },
    ];
    const now = this.now();
    // Both are asked first, so that a step which one refuses takes no place in the other.
    if (own.accepts(inOwn, now) && all.accepts(inAll, now)) {
      own.use(inOwn, now);
      all.use(inAll, now);
      return step;
    }
    this.fold('step');
    return OTHER;
  }

  /** A label's value, or `__other__`. It counts against the cap once for each combination with `within`. */
  value(label: 'orchestration' | 'function' | 'sls' | 'schedule', value: string, within?: Labels): string {
    return value === '' || this.#use(label, { ...within, [label]: value }) ? value : OTHER;
  }

  /** Counts something that did not fit. */
  fold(label: CappedLabel): void {
    this.#folded[label] = (this.#folded[label] ?? 0) + 1;
  }

  /** Adds the counters. `overflow` is what the fleet's state left out before any label was made. */
  collect(scrape: Scrape, overflow: Partial<Record<CappedLabel, number>> = {}): void {
    this.series.collect(scrape);
    for (const label of CAPPED_LABELS) {
      scrape.add('saltscope_labels_folded_total', { label }, (this.#folded[label] ?? 0) + (overflow[label] ?? 0));
    }
  }

  #use(label: PooledLabel, labels: Labels): boolean {
    const fits = this.#pools[label].use(labels, this.now());
    if (!fits) this.fold(label);
    return fits;
  }

  #stepPool(master: string, orchestration: string): LabelPool {
    const byMaster = entryOf(this.#stepPools, orchestration, () => new Map<string, LabelPool>());
    return entryOf(byMaster, master, () => this.#newPool(this.#maxStepNames));
  }

  #newPool(cap: number): LabelPool {
    return new LabelPool(cap, (labels) => this.#removeSeries(labels));
  }

  #removeSeries(labels: Labels): void {
    this.series.removeMatching(labels);
    for (const remove of this.onEvicted) remove(labels);
  }
}
