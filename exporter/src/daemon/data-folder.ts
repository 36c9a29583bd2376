/** Restores the daemon's parts from the data folder, and saves what changes in them. */
import { Baselines } from '../baselines/baselines.ts';
import type { Fleet } from '../fleet/fleet.ts';
import type { FleetNotes } from '../fleet/notes.ts';
import type { LiveRuns } from '../progress/live-runs.ts';
import type { Snapshot } from '../runs/state/correlation-state.ts';
import type { Tracker } from '../runs/tracker.ts';
import { dataDirOf } from '../settings/data-dir.ts';
import type { Settings } from '../settings/table.ts';
import { FLEET_ROWS_NOTE, packFleetRows } from '../store/fleet-view.ts';
import type { StoreObserver } from '../store/observer.ts';
import type { PastRuns } from '../store/past-runs.ts';
import { Store } from '../store/store.ts';
import type { Connection } from './connection.ts';
import { type GapJids, gapJidsOf, type Positions, positionsOf } from './connections.ts';
import type { Log } from './log.ts';

/** While jobs are open, the time is noted this often, so that after a crash it is known how long they had been silent. */
const RAN_UNTIL_MILLIS = 10_000;

const NOTES = { ranUntil: 'ran-until', gapJids: 'gap-jids', fleet: 'metrics', recentFleet: 'metrics-recent' };

/** What the last exporter saved. */
export interface Saved {
  openJobs: Snapshot;
  baselines: Baselines;
  positions: Positions;
  gapJids: GapJids;
  stoppedMillis: number | undefined;
  fleet: FleetNotes<unknown>;
}

/** Opens the data folder. Throws `Failure`. */
export async function openDataFolder(
  settings: Settings,
  observer: StoreObserver,
  log: Log,
  stopping: AbortSignal,
): Promise<{ store: Store; saved: Saved }> {
  const path = dataDirOf(settings);
  const limits = { maxBytes: settings.maxDisk, retentionMillis: settings.retention };
  const { store, work, baselines, positions } = await Store.open({ path, ...limits }, observer, stopping);
  log.info(`keeping data in ${path}: ${work.jobs.length} open jobs, ${store.outboxes.traces.waiting} unsent spans`);
  const saved = {
    openJobs: work,
    baselines: new Baselines(baselines, (...change) => store.saveBaseline(...change)),
    positions,
    gapJids: store.note<GapJids>(NOTES.gapJids) ?? {},
    stoppedMillis: store.note<number>(NOTES.ranUntil),
    fleet: { all: store.note(NOTES.fleet), recent: store.note(NOTES.recentFleet) },
  };
  return { store, saved };
}

/** Loads each node's last runs from history. The exporter need not wait for that. */
export async function restoreLastRuns(runs: PastRuns, liveRuns: LiveRuns, signal: AbortSignal): Promise<void> {
  for await (const run of runs.lastRuns()) {
    if (signal.aborted) return;
    liveRuns.remember(run, run.closedAt);
  }
}

/** Gives the function that hands the store what has changed, before each of its writes. */
export function changeStager(
  store: Store,
  saved: Pick<Saved, 'positions' | 'gapJids'>,
  live: { tracker: Tracker; connections: readonly Connection[]; fleet: Fleet },
): (isLast: boolean) => void {
  const { tracker, connections, fleet } = live;
  const positions = new Map(Object.entries(saved.positions));
  let gapJids = JSON.stringify(saved.gapJids);
  let ranUntil = 0;
  const saveRows = (): void => store.saveNote(FLEET_ROWS_NOTE, packFleetRows(fleet.rows()));
  return (isLast) => {
    tracker.closer.closeCompleteJobs();
    store.checkpoint.stage(tracker.state);
    const { graph, nowMillis } = tracker.state;
    if (graph.jobs.size > 0 && (isLast || nowMillis - ranUntil >= RAN_UNTIL_MILLIS))
      store.saveNote(NOTES.ranUntil, (ranUntil = nowMillis));
    for (const [master, position] of Object.entries(positionsOf(connections))) {
      if (positions.get(master) !== position) store.savePosition(master, position);
      positions.set(master, position);
    }
    const gaps = gapJidsOf(connections);
    if (JSON.stringify(gaps) !== gapJids) store.saveNote(NOTES.gapJids, gaps);
    gapJids = JSON.stringify(gaps);
    const { all, recent } = fleet.dueNotes(isLast);
    if (all) store.saveNote(NOTES.fleet, all);
    // Only the SQL view reads the rows. For a large fleet they take as long again, so they go with the next write.
    if (all && isLast) saveRows();
    else if (all) setImmediate(saveRows);
    if (recent) store.saveNote(NOTES.recentFleet, recent);
  };
}
