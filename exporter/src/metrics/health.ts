/** The exporter's own metrics. Its counters start at 0, so that `increase()` sees their first step. */
import { recordFrom } from '../contract/lists.ts';
import type { Limit } from '../runs/settings.ts';
import type { BadEventKind } from '../salt/values.ts';
import { VERSION } from '../version.ts';
import type { Scrape } from './exposition.ts';
import type { SavedFleet } from '../fleet/saved.ts';
import { type Sample, SeriesMap } from './series-map.ts';

const QUEUES = {
  traces: { items: 'saltscope_spans', failures: 'saltscope_export_failures_total' },
  logs: { items: 'saltscope_log_records', failures: 'saltscope_log_export_failures_total' },
  notifications: { items: 'saltscope_notifications', failures: 'saltscope_notification_failures_total' },
} as const;
type Queue = keyof typeof QUEUES;

/** What the gauges are read from at each scrape. */
export interface HealthGauges {
  store: { bytes: number; writable: boolean; outboxes: Record<Queue, { waiting: number; oldestSince?: number }> };
  openJobs: { size: number };
}

/** Why spans or log records were dropped. */
const DROP_REASONS = ['refused', 'rejected', 'disk', 'expired', 'damaged', 'internal'] as const;

const HTTP_REFUSALS = [
  'host',
  'anonymous',
  'connections',
  'unsent_bytes',
  'pipelining',
  'timeout',
  'header_size',
] as const;
/** Why a request was refused, or a connection closed. */
export type HttpRefusal = (typeof HTTP_REFUSALS)[number];

const ERROR_STAGES = ['close', 'spans', 'logs', 'history', 'metrics', 'notifications'] as const;

/** What the exporter was doing with a job when it hit a bug. */
export type ErrorStage = (typeof ERROR_STAGES)[number];

const HISTORY_DROP_REASONS = ['max_disk', 'disk_full', 'not_backfilled', 'internal'] as const;

/** Why history lost something before its retention was over. */
export type HistoryDropReason = (typeof HISTORY_DROP_REASONS)[number];

const SKIP_REASONS: (BadEventKind | 'internal')[] = [
  'bad_frame',
  'too_large',
  'too_deep',
  'bad_data',
  'no_tag',
  'not_a_map',
  'forged',
  'internal',
];

const LIMITS: (Limit | 'event_values')[] = ['open_jobs', 'nodes_per_job', 'events_per_span', 'event_values'];

/** The series of one source. */
export interface SourceMetrics extends Record<
  'connected' | 'disconnects' | 'events' | 'missed' | 'backfillPending' | 'backfillFailures',
  Sample
> {
  skipped: Record<(typeof SKIP_REASONS)[number], Sample>;
}
/** The series of one signal's way to its collector, or of notifications. */
export type DeliveryHealth = Health[Queue];

type SavedHealth = NonNullable<SavedFleet['health']>;

/** The counters that the other parts add to. */
export class Health {
  readonly #series = new SeriesMap();
  readonly errors = this.#series.each('saltscope_internal_errors_total', 'stage', ERROR_STAGES);
  readonly refused = this.#series.each('saltscope_refused_total', 'limit', LIMITS);
  readonly httpRefused = this.#series.each('saltscope_http_refused_total', 'reason', HTTP_REFUSALS);
  readonly historyDropped = this.#series.each('saltscope_history_dropped_total', 'reason', HISTORY_DROP_REASONS);
  readonly storeFailures = this.#series.of('saltscope_store_failures_total');
  readonly traces = this.#delivery('traces');
  readonly logs = this.#delivery('logs');
  readonly notifications = this.#delivery('notifications');
  /** The counters that alerts use. Otherwise, an increment between the last scrape and a restart would go unseen. */
  readonly #saved: [keyof SavedHealth, Record<string, Sample>][] = [
    ['dropped', this.traces.dropped],
    ['droppedLogs', this.logs.dropped],
    ['droppedHistory', this.historyDropped],
    ['errors', this.errors],
  ];
  #lastSaved = JSON.stringify(this.save());

  source(master: string, source: string): SourceMetrics {
    const [series, labels] = [this.#series, { master, source }];
    return {
      connected: series.of('saltscope_source_connected', labels),
      disconnects: series.of('saltscope_source_disconnects_total', labels),
      events: series.of('saltscope_events_total', labels),
      skipped: series.each('saltscope_events_skipped_total', 'reason', SKIP_REASONS, labels),
      missed: series.of('saltscope_events_missed_total', labels),
      backfillPending: series.of('saltscope_backfill_pending', labels),
      backfillFailures: series.of('saltscope_backfill_failures_total', labels),
    };
  }

  #delivery(queue: Queue) {
    const { items, failures } = QUEUES[queue];
    const dropped = this.#series.each(`${items}_dropped_total`, 'reason', DROP_REASONS);
    return { dropped, sent: this.#series.of(`${items}_sent_total`), failures: this.#series.of(failures) };
  }

  /** Whether what `save` gives has changed since the last call. */
  takeChanged(): boolean {
    return this.#lastSaved !== (this.#lastSaved = JSON.stringify(this.save()));
  }

  save(): SavedHealth {
    const saved: SavedHealth = { dropped: {}, errors: {} };
    for (const [key, samples] of this.#saved)
      saved[key] = recordFrom(Object.keys(samples), (label) => samples[label]!.value);
    return saved;
  }

  restore(saved: SavedHealth | undefined): void {
    for (const [key, samples] of this.#saved)
      for (const [label, sample] of Object.entries(samples)) sample.value += saved?.[key]?.[label] ?? 0;
  }

  collect(scrape: Scrape, { store, openJobs }: HealthGauges, nowMillis: number): void {
    this.#series.collect(scrape);
    for (const [queue, { items }] of Object.entries(QUEUES)) {
      const { waiting, oldestSince = nowMillis } = store.outboxes[queue as Queue];
      scrape.add(`${items}_waiting`, {}, waiting);
      scrape.add(`${items}_waiting_seconds`, {}, Math.max(0, nowMillis - oldestSince) / 1000);
    }
    const { user, system } = process.cpuUsage();
    scrape.add('saltscope_build_info', { version: VERSION }, 1);
    scrape.add('saltscope_open_jobs', {}, openJobs.size);
    scrape.add('saltscope_store_bytes', {}, store.bytes);
    scrape.add('saltscope_store_writable', {}, Number(store.writable));

    // prom-client's default collectors would add timers, and names that promtool refuses.
    scrape.add('process_cpu_seconds_total', {}, (user + system) / 1e6);
    scrape.add('process_resident_memory_bytes', {}, process.memoryUsage.rss());
    scrape.add('process_start_time_seconds', {}, Math.round(performance.timeOrigin / 1000));
  }
}
