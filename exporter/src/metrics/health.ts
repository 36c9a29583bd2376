/** The exporter's own metrics. Its counters start at 0, so that `increase()` sees their first step. */
import type { Limit } from '../runs/settings.ts';
import type { BadEventKind } from '../salt/values.ts';
import type { Page } from './exposition.ts';
import { Tally } from './tally.ts';

/** The current state of delivery, the store and the correlation. */
export interface HealthReading {
  spansWaiting: number;
  /** In milliseconds since the epoch. */
  oldestSpanWaitingSince: number | undefined;
  storeBytes: number;
  storeWritable: boolean;
  openJobs: number;
}

/** Where one source reports. */
export interface SourceMetrics {
  event(): void;
  badEvent(kind: BadEventKind | 'internal'): void;
  missed(count: number): void;
  connected(up: boolean): void;
  backfillPending(pending: boolean): void;
  backfillFailed(): void;
}

const DROP_REASONS = ['refused', 'rejected', 'disk', 'damaged', 'internal'] as const;
const ERROR_STAGES = ['close', 'spans', 'history', 'metrics'] as const;

/** Why spans were dropped. */
export type DropReason = (typeof DROP_REASONS)[number];

/** What the exporter was doing with a job when it hit a bug. */
export type ErrorStage = (typeof ERROR_STAGES)[number];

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
const LIMITS: Limit[] = ['open_jobs', 'nodes_per_job', 'events_per_span'];

/** The counters that the other parts report to. */
export class Health {
  readonly #connected = new Tally('saltscope_source_connected');
  readonly #disconnects = new Tally('saltscope_source_disconnects_total');
  readonly #events = new Tally('saltscope_events_total');
  readonly #skipped = new Tally('saltscope_events_skipped_total');
  readonly #missed = new Tally('saltscope_events_missed_total');
  readonly #backfillPending = new Tally('saltscope_backfill_pending');
  readonly #backfillFailures = new Tally('saltscope_backfill_failures_total');
  readonly #errors = new Tally('saltscope_internal_errors_total');
  readonly #refused = new Tally('saltscope_refused_total');
  readonly #dropped = new Tally('saltscope_spans_dropped_total');
  spansSent = 0;
  exportFailures = 0;
  storeFailures = 0;
  historyDropped = 0;

  constructor() {
    for (const limit of LIMITS) this.#refused.cell({ limit });
    for (const reason of DROP_REASONS) this.#dropped.cell({ reason });
    for (const stage of ERROR_STAGES) this.#errors.cell({ stage });
  }

  source(master: string, source: string): SourceMetrics {
    const labels = { master, source };
    const connected = this.#connected.cell(labels);
    const disconnects = this.#disconnects.cell(labels);
    const events = this.#events.cell(labels);
    const missed = this.#missed.cell(labels);
    const backfillPending = this.#backfillPending.cell(labels);
    const backfillFailures = this.#backfillFailures.cell(labels);
    const skipped = new Map(SKIP_REASONS.map((reason) => [reason, this.#skipped.cell({ ...labels, reason })]));
    return {
      event: () => void events.value++,
      badEvent: (kind) => void skipped.get(kind)!.value++,
      missed: (count) => void (missed.value += count),
      backfillPending: (pending) => void (backfillPending.value = Number(pending)),
      backfillFailed: () => void backfillFailures.value++,
      connected: (up) => {
        if (connected.value === 1 && !up) disconnects.value++;
        connected.value = Number(up);
      },
    };
  }

  refused(limit: Limit): void {
    this.#refused.cell({ limit }).value++;
  }

  internalError(stage: ErrorStage): void {
    this.#errors.cell({ stage }).value++;
  }

  spansDropped(count: number, reason: DropReason): void {
    this.#dropped.cell({ reason }).value += count;
  }

  collect(page: Page, reading: HealthReading, version: string, nowMillis: number): void {
    const ofSources = [this.#connected, this.#disconnects, this.#events, this.#skipped, this.#missed];
    const ofBackfills = [this.#backfillPending, this.#backfillFailures];
    for (const tally of [...ofSources, ...ofBackfills, this.#refused, this.#dropped, this.#errors]) tally.collect(page);
    const waitedMillis = Math.max(0, nowMillis - (reading.oldestSpanWaitingSince ?? nowMillis));
    const { user, system } = process.cpuUsage();
    page.add('saltscope_build_info', { version }, 1);
    page.add('saltscope_open_jobs', {}, reading.openJobs);
    page.add('saltscope_spans_waiting', {}, reading.spansWaiting);
    page.add('saltscope_spans_waiting_seconds', {}, waitedMillis / 1000);
    page.add('saltscope_spans_sent_total', {}, this.spansSent);
    page.add('saltscope_export_failures_total', {}, this.exportFailures);
    page.add('saltscope_store_bytes', {}, reading.storeBytes);
    page.add('saltscope_store_writable', {}, Number(reading.storeWritable));
    page.add('saltscope_store_failures_total', {}, this.storeFailures);
    page.add('saltscope_history_dropped_total', {}, this.historyDropped);
    // prom-client's default collectors would add timers, and names that promtool refuses.
    page.add('process_cpu_seconds_total', {}, (user + system) / 1e6);
    page.add('process_resident_memory_bytes', {}, process.memoryUsage.rss());
    page.add('process_start_time_seconds', {}, Math.round(performance.timeOrigin / 1000));
  }
}
