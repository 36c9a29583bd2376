/** Restores the daemon's parts from the data folder, and saves what changes in them. */
import { Baselines } from '../baselines/baselines.ts';
import type { Metrics } from '../metrics/metrics.ts';
import type { Notes } from '../metrics/notes.ts';
import { lastRunKey, type LiveRuns, viewOf } from '../progress/live-runs.ts';
import type { CorrelationState, Snapshot } from '../runs/state/correlation-state.ts';
import { dataDirOf } from '../settings/data-dir.ts';
import type { Settings } from '../settings/table.ts';
import type { History } from '../store/history.ts';
import { Store, type StoreObserver } from '../store/store.ts';
import type { Connection } from './connection.ts';
import { type GapJids, gapJidsOf, type Positions, positionsOf } from './connections.ts';
import type { Log } from './log.ts';

/** After a restart, this many of the latest runs are searched for each node's last run. */
const RUNS_RESTORED = 5000;
const NOTES = { positions: 'positions', gapJids: 'gap-jids', metrics: 'metrics', recentMetrics: 'metrics-recent' };

/** What the last exporter saved. */
export interface Saved {
  openJobs: Snapshot;
  baselines: Baselines;
  positions: Positions;
  gapJids: GapJids;
  metrics: Notes<unknown>;
}

/** Opens the data folder. Throws `Failure`. */
export async function openDataFolder(
  settings: Settings,
  observer: StoreObserver,
  log: Log,
): Promise<{ store: Store; saved: Saved }> {
  const path = dataDirOf(settings);
  const limits = { maxBytes: settings.maxDisk, retentionMillis: settings.retention };
  const { store, work, baselines } = await Store.open({ path, ...limits }, observer);
  log.info(`keeping data in ${path}: ${work.jobs.length} open jobs, ${store.outbox.waiting} unsent spans`);
  const saved = {
    openJobs: work,
    baselines: new Baselines(baselines, (...change) => store.saveBaseline(...change)),
    positions: (await store.note<Positions>(NOTES.positions)) ?? {},
    gapJids: (await store.note<GapJids>(NOTES.gapJids)) ?? {},
    metrics: { all: await store.note(NOTES.metrics), recent: await store.note(NOTES.recentMetrics) },
  };
  return { store, saved };
}

/** Loads each node's last runs from history. The exporter need not wait for that. */
export async function restoreLastRuns(history: History, liveRuns: LiveRuns, signal: AbortSignal): Promise<void> {
  for await (const { trace, closedAt } of history.lastOfEachNode(() => true, lastRunKey, RUNS_RESTORED)) {
    if (signal.aborted) return;
    liveRuns.remember(viewOf(trace), closedAt);
  }
}

/** Gives the function that hands the store what has changed, before each of its writes. */
export function changeStager(
  store: Store,
  saved: Pick<Saved, 'positions' | 'gapJids'>,
  live: { state: CorrelationState; connections: readonly Connection[]; metrics: Metrics },
): (isLast: boolean) => void {
  const { state, connections, metrics } = live;
  const notes = { positions: saved.positions, gapJids: saved.gapJids };
  const note = <K extends keyof typeof notes>(name: K, value: (typeof notes)[K]): void => {
    if (JSON.stringify(value) !== JSON.stringify(notes[name])) store.saveNote(NOTES[name], (notes[name] = value));
  };
  return (isLast) => {
    store.checkpoint.stage(state);
    note('positions', { ...notes.positions, ...positionsOf(connections) });
    note('gapJids', gapJidsOf(connections));
    const { all, recent } = metrics.dueNotes(isLast);
    if (all) store.saveNote(NOTES.metrics, all);
    if (recent) store.saveNote(NOTES.recentMetrics, recent);
  };
}
