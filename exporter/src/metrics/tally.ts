import type { Labels, MetricName } from './catalog.ts';
import type { Page } from './exposition.ts';
import { deleteMatching, labelsKey } from './label-pool.ts';

/** One series' value. Whoever holds it can count without a look-up. */
export interface Cell {
  readonly labels: Labels;
  value: number;
}

/** The series of one metric as plain numbers, which prom-client sees only at a scrape. */
export class Tally {
  readonly #name: MetricName;
  readonly #cells = new Map<string, Cell>();

  constructor(name: MetricName) {
    this.#name = name;
  }

  /** The series with these labels, which always come in one order. A new one is 0. */
  cell(labels: Labels): Cell {
    const key = labelsKey(labels);
    let cell = this.#cells.get(key);
    if (!cell) this.#cells.set(key, (cell = { labels, value: 0 }));
    return cell;
  }

  removeMatching(labels: Labels): void {
    deleteMatching(this.#cells, labels);
  }

  collect(page: Page): void {
    for (const { labels, value } of this.#cells.values()) page.add(this.#name, labels, value);
  }
}
