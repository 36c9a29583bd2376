/** Makes the exporter's parts from what its data folder holds. */
import { Baselines } from '../baselines/baselines.ts';
import { Metrics } from '../metrics/metrics.ts';
import { LiveRuns, lastRunKey, viewOf } from '../progress/live-runs.ts';
import { Tracker } from '../runs/tracker.ts';
import { dataDirOf } from '../settings/data-dir.ts';
import { metricsSettingsOf, trackerSettingsOf } from '../settings/parts.ts';
import type { Settings } from '../settings/table.ts';
import { Store, type StoreObserver, type StoreOperation } from '../store/store.ts';
import { VERSION } from '../version.ts';
import type { Log } from './log.ts';
import { listenerOf, type Sinks } from './sinks.ts';

/** After a restart, this many of the latest runs are searched for each node's last run. */
const RUNS_RESTORED = 5000;

const STORE_FAILURES: Record<StoreOperation, string> = {
  write: 'cannot write to the data folder, keeping changes in memory',
  read: 'cannot read unsent spans from the data folder, will retry',
  expire: 'cannot delete expired history from the data folder, will retry',
  reserve: 'cannot reserve space in the data folder, will retry',
  shrink: 'cannot keep the data folder within --max-disk, will retry',
};

function storeObserver(log: Log, metrics: () => Metrics): StoreObserver {
  return {
    dropped(what, count) {
      if (what === 'spans') metrics().spansDropped(count, 'disk');
      else metrics().historyDropped(count);
      const dropped = what === 'spans' ? 'unsent spans' : 'runs of history';
      log.often(what, `dropped ${count} ${dropped} for lack of space. Raise --max-disk, or free disk space.`);
    },
    damaged(count, key, error) {
      metrics().spansDropped(count, 'damaged');
      log.often('damaged', `set aside a damaged batch of ${count} unsent spans (${key}): ${error.message}`);
    },
    failed(operation, error) {
      metrics().storeFailed();
      log.often(`store ${operation}`, `${STORE_FAILURES[operation]}: ${error.message}`);
    },
    recovered: () => log.info('the data folder can be written again'),
  };
}

/** Opens the data folder, and restores what the last exporter saved. */
export async function restore(
  settings: Settings,
  sendsSpans: boolean,
  log: Log,
  clock: () => number,
): Promise<Sinks & { tracker: Tracker }> {
  const { store, work, baselines } = await Store.open(
    { path: dataDirOf(settings), maxBytes: settings.maxDisk, retentionMillis: settings.retention },
    storeObserver(log, () => metrics),
  );
  const tracker = new Tracker(
    trackerSettingsOf(settings),
    listenerOf(() => sinks),
  );
  tracker.state.nowMillis = clock();
  tracker.state.restore(work);
  const liveRuns = new LiveRuns(tracker, new Baselines(baselines, (...change) => store.saveBaseline(...change)), clock);
  const metrics: Metrics = new Metrics(metricsSettingsOf(settings), {
    liveRuns,
    now: Date.now,
    version: VERSION,
    health: () => ({
      spansWaiting: store.outbox.waiting,
      oldestSpanWaitingSince: store.outbox.oldestSince,
      storeBytes: store.bytes,
      storeWritable: store.writable,
      openJobs: tracker.state.graph.jobs.size,
    }),
  });
  const savedMetrics = await store.note('metrics');
  if (savedMetrics !== undefined && !metrics.restore(savedMetrics)) log.warn('the saved metrics cannot be read');
  const sinks: Sinks = { store, liveRuns, metrics, log, budget: sendsSpans ? settings.traceBudget : undefined };
  log.info(
    `keeping data in ${dataDirOf(settings)}: ${work.jobs.length} open jobs, ${store.outbox.waiting} unsent spans`,
  );
  return { ...sinks, tracker };
}

/** Puts each node's last runs back on the live runs. The exporter need not wait for that. */
export async function restoreLastRuns({ store, liveRuns }: Sinks, signal: AbortSignal): Promise<void> {
  for await (const { trace, closedAt } of store.history.lastOfEachNode(() => true, lastRunKey, RUNS_RESTORED)) {
    if (signal.aborted) return;
    liveRuns.remember(viewOf(trace), closedAt);
  }
}
