/** The caps on labels whose values come from Salt. The first values keep their names, and later ones fold into one. */
import type { Fields } from '../salt/facts.ts';
import type { Labels } from './catalog.ts';
import type { Page } from './exposition.ts';
import { metadataLabelNames, type MetricsSettings } from './settings.ts';
import { Tally } from './tally.ts';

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
  node: 50_000,
  /** Running orchestrations, and failed ones, that have series with their jid. */
  run: 500,
  /** Of one run, the running steps and the failed steps that have series with its jid. */
  stepsOfRun: 20,
};

/** All orchestrations together may have the step names of this many. */
const FULL_ORCHESTRATIONS = 10;

const FOLDED = ['orchestration', 'step', 'metadata', 'function', 'sls', 'schedule', 'node', 'run'] as const;

/** A label that has a cap. */
export type Capped = (typeof FOLDED)[number];

/** Hands out label values, and counts each time that one does not fit. */
export class Bounds {
  readonly #maxStepNames: number;
  readonly #metadataKeys: Map<string, string>;
  readonly #admitted = new Map<string, Set<string>>();
  readonly #folded = new Tally('saltscope_labels_folded_total');
  readonly #foldedCells = new Map(FOLDED.map((label) => [label, this.#folded.cell({ label })]));

  constructor(settings: MetricsSettings) {
    this.#maxStepNames = settings.maxStepNames;
    this.#metadataKeys = metadataLabelNames(settings.metadataLabels);
  }

  /** The names of the labels that `orchestration` gives. */
  get orchestrationLabels(): string[] {
    return ['master', 'orchestration', ...this.#metadataKeys.keys()];
  }

  /** The chosen metadata as labels, with no cap: for series that are bounded in number. */
  metadata(fields: Fields | undefined): Labels {
    const valueOf = (key: string): string => (fields && Object.hasOwn(fields, key) ? String(fields[key]) : '');
    return Object.fromEntries([...this.#metadataKeys].map(([label, key]) => [label, valueOf(key)]));
  }

  /** An orchestration's labels from before a restart, with the metadata labels that are chosen now. */
  relabel(saved: Labels): Labels {
    return Object.fromEntries(this.orchestrationLabels.map((label) => [label, saved[label] ?? '']));
  }

  /** The labels of an orchestration's counters and histograms. */
  orchestration(master: string, name: string, fields: Fields | undefined): Labels {
    const orchestration = this.value('orchestration', name);
    const metadata = this.metadata(fields);
    const values = Object.values(metadata);
    const fits =
      values.every((value) => value === '') || this.#admit('metadata', JSON.stringify([orchestration, values]));
    const folded = fits ? metadata : Object.fromEntries(Object.keys(metadata).map((label) => [label, OTHER]));
    return { master, orchestration, ...folded };
  }

  /** A step's name, among the series that `orchestration` gave these labels. */
  step(orchestration: Labels, id: string): string {
    const own = this.#pool(`step\0${orchestration.master}\0${orchestration.orchestration}`);
    const all = this.#pool('step');
    const key = JSON.stringify([Object.values(orchestration), id]);
    if (all.has(key)) return id;
    if ((own.size >= this.#maxStepNames && !own.has(id)) || all.size >= this.#maxStepNames * FULL_ORCHESTRATIONS) {
      this.fold('step');
      return OTHER;
    }
    own.add(id);
    all.add(key);
    return id;
  }

  /** A label's value. `within` is the value of another label that it counts together with. */
  value(label: 'orchestration' | 'function' | 'sls' | 'schedule', value: string, within = ''): string {
    return value === '' || this.#admit(label, `${within}\0${value}`) ? value : OTHER;
  }

  /** Counts something that did not fit. */
  fold(label: Capped): void {
    this.#foldedCells.get(label)!.value++;
  }

  collect(page: Page): void {
    this.#folded.collect(page);
  }

  #pool(name: string): Set<string> {
    let pool = this.#admitted.get(name);
    if (!pool) this.#admitted.set(name, (pool = new Set()));
    return pool;
  }

  #admit(label: Exclude<Capped, 'step'>, key: string): boolean {
    const pool = this.#pool(label);
    if (pool.size < CAPS[label]) pool.add(key);
    if (pool.has(key)) return true;
    this.fold(label);
    return false;
  }
}
