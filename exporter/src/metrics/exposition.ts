/** Renders `/metrics`. No other module imports prom-client. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Histogram, type Metric, Registry, type RegistryContentType } from 'prom-client';
import { type Bytes, Pieces } from '../pieces.ts';
import { CATALOG, type Labels, type MetricName } from './catalog.ts';
import { deleteMatching, labelsKey } from './label-pool.ts';

/** From a quarter of a second to six hours, in round times. */
const BUCKET_SECONDS = [0.25, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21_600];

/** A histogram of durations, with spans as exemplars. */
export class DurationHistogram {
  readonly name: MetricName;
  readonly histogram: Histogram;
  readonly #series = new Map<string, { labels: Labels }>();

  constructor(name: MetricName, labelNames: readonly string[]) {
    this.name = name;
    const { help } = CATALOG[name];
    const settings = { buckets: BUCKET_SECONDS, enableExemplars: true, registers: [] };
    this.histogram = new Histogram({ name, help, labelNames, ...settings });
  }

  /** Creates the series with these labels at 0, unless they exist. */
  initialize(labels: Labels): void {
    const key = labelsKey(labels);
    if (this.#series.has(key)) return;
    this.histogram.zero(labels);
    this.#series.set(key, { labels });
  }

  removeMatching(wanted: Labels): void {
    for (const { labels } of deleteMatching(this.#series, wanted)) this.histogram.remove(labels);
  }

  observe(labels: Labels, value: number, traceId: string, spanId: string): void {
    this.initialize(labels);
    this.histogram.observe({ labels, value, exemplarLabels: { trace_id: traceId, span_id: spanId } });
  }
}

const ESCAPED = /[\\"\n]/;

/** A label's value between its quotes. */
export const quotedLabel = (value: string): string =>
  ESCAPED.test(value) ? `"${value.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"` : `"${value}"`;

/** Writing the series of so many nodes takes some milliseconds. */
const NODES_PER_SLICE = 500;
const TURN_MILLIS = 25;

/** The samples of one metric as text. They become bytes after each slice, since a large fleet has tens of megabytes. */
class Lines {
  readonly chunks: Buffer[] = [];
  text = '';

  flush(): void {
    if (this.text) this.chunks.push(Buffer.from(this.text));
    this.text = '';
  }
}

/** A rendered scrape. */
export interface Exposition {
  contentType: string;
  body: Bytes;
}

const asksForOpenMetrics = (accept: string | undefined): boolean =>
  /application\/openmetrics-text(?![^,]*;\s*q=0(?:\.0*)?\s*(?:[,;]|$))/i.test(accept ?? '');

const MAX_GATHER_MILLIS = 200;

/**
 * Lets scrapes that wait at the same time share one rendering of their format. None joins one that has begun, so each
 * shows all that happened before it was asked for.
 */
export function shareRendering<T>(
  render: (accept: string | undefined) => Promise<T>,
): (accept: string | undefined) => Promise<T> {
  const waiting = new Map<boolean, Promise<T>>();
  let rendering: Promise<unknown> = Promise.resolve();
  let asked = 0;
  // Node accepts one connection in each turn of its loop, so scrapes that were sent together arrive one by one.
  const gather = async (): Promise<void> => {
    const end = performance.now() + MAX_GATHER_MILLIS;
    for (let before = -1; asked > before && performance.now() < end; await nextTurn()) {
      before = asked;
      await nextTurn();
    }
  };
  return (accept) => {
    asked++;
    const format = asksForOpenMetrics(accept);
    let shared = waiting.get(format);
    if (shared) return shared;
    shared = rendering.then(gather).then(() => {
      waiting.delete(format);
      return render(accept);
    });
    waiting.set(format, shared);
    // This must not keep the result in memory.
    rendering = shared.then(
      () => undefined,
      () => undefined,
    );
    return shared;
  };
}

/** The samples of one scrape. */
export class Scrape {
  readonly #samples = new Map<MetricName, { labels: Labels; value: number }[]>();
  readonly #lines = new Map<MetricName, Lines>();
  readonly #slices: (() => void)[] = [];
  readonly #histograms = new Map<MetricName, Histogram>();

  /** Adds a sample, unless its value is unknown. */
  add(name: MetricName, labels: Labels, value: number | undefined): void {
    if (value === undefined) return;
    if (!this.#samples.get(name)?.push({ labels, value })) this.#samples.set(name, [{ labels, value }]);
  }

  addHistogram({ name, histogram }: DurationHistogram): void {
    this.#histograms.set(name, histogram);
  }

  /**
   * Adds a sample whose labels are already text. It is for per-node metrics: prom-client takes a second
   * over the series of ten thousand nodes, and the socket is not read meanwhile.
   */
  write(name: MetricName, labels: string, value: number | null | undefined): void {
    if (value === undefined || value === null) return;
    const lines = this.#lines.get(name) ?? this.#lines.set(name, new Lines()).get(name)!;
    lines.text += `${name}{${labels}} ${value}\n`;
  }

  /** Has `render` call `write` for each of these nodes, and let the socket be read in between. */
  forEachNode<T>(nodes: readonly T[], write: (node: T) => void): void {
    for (let from = 0; from < nodes.length; from += NODES_PER_SLICE) {
      this.#slices.push(() => nodes.slice(from, from + NODES_PER_SLICE).forEach(write));
    }
  }

  /** OpenMetrics if the `Accept` header asks for it, or else plain text. Only OpenMetrics has exemplars. */
  async render(accept: string | undefined): Promise<Exposition> {
    const isOpenMetrics = asksForOpenMetrics(accept);
    const registry = new Registry<RegistryContentType>();
    if (isOpenMetrics) registry.setContentType(Registry.OPENMETRICS_CONTENT_TYPE);
    const parts: Buffer[] = [];
    await this.#writeNodes();
    for (const name of Object.keys(CATALOG) as MetricName[]) {
      const lines = this.#lines.get(name)?.chunks ?? [];
      const values = this.#samples.get(name) ?? [];
      const histogram = this.#histograms.get(name);
      if (!histogram && lines.length + values.length === 0) continue;
      // OpenMetrics names a counter's family without the suffix, and prom-client puts that back on each sample.
      const family = isOpenMetrics && CATALOG[name].type === 'counter' ? name.replace(/_total$/, '') : name;
      const collected = { name, get: () => ({ ...CATALOG[name], name: family, values }) };
      registry.registerMetric(histogram ?? (collected as unknown as Metric));
      parts.push(Buffer.from(`${await registry.getSingleMetricAsString(name)}\n`), ...lines);
    }
    if (isOpenMetrics) parts.push(Buffer.from('# EOF\n'));
    return { contentType: registry.contentType, body: new Pieces(parts) };
  }

  async #writeNodes(): Promise<void> {
    let turnEnd = performance.now() + TURN_MILLIS;
    for (const write of [...this.#slices, () => undefined]) {
      write();
      for (const lines of this.#lines.values()) lines.flush();
      if (performance.now() < turnEnd) continue;
      await nextTurn();
      turnEnd = performance.now() + TURN_MILLIS;
    }
  }
}
