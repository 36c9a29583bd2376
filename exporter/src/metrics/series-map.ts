import { entryOf, recordFrom } from '../contract/lists.ts';
import type { Labels, MetricName } from './catalog.ts';
import type { Scrape } from './exposition.ts';
import { deleteMatching, labelsKey } from './label-pool.ts';

/** One series' value. Whoever holds it can count without a look-up. */
export interface Sample {
  readonly labels: Labels;
  value: number;
}

/** The series of some metrics as plain numbers, which prom-client sees only at a scrape. */
export class SeriesMap {
  readonly #byName = new Map<MetricName, Map<string, Sample>>();

  /** The series with these labels, which always come in one order. A new one is 0. */
  of(name: MetricName, labels: Labels = {}): Sample {
    const byLabels = entryOf(this.#byName, name, () => new Map<string, Sample>());
    return entryOf(byLabels, labelsKey(labels), () => ({ labels, value: 0 }));
  }

  /** A series for each value of one label, after the `others`. */
  each<Value extends string>(
    name: MetricName,
    label: string,
    values: readonly Value[],
    others?: Labels,
  ): Record<Value, Sample> {
    return recordFrom(values, (value) => this.of(name, { ...others, [label]: value }));
  }

  removeMatching(labels: Labels): void {
    for (const byLabels of this.#byName.values()) deleteMatching(byLabels, labels);
  }

  collect(scrape: Scrape): void {
    for (const [name, byLabels] of this.#byName)
      for (const { labels, value } of byLabels.values()) scrape.add(name, labels, value);
  }
}
