/** Starts the daemon's loops, and stops them in an order that loses nothing. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Annotator } from '../kubernetes/annotator.ts';
import { takeSteps } from '../lockstep.ts';
import type { LogRecorder } from '../logs/recorder.ts';
import type { Health } from '../metrics/health.ts';
import type { Output } from '../pipeline/outputs.ts';
import type { LiveRuns } from '../progress/live-runs.ts';
import type { Tracker } from '../runs/tracker.ts';
import { trackerSettingsOf } from '../settings/parts.ts';
import type { Store } from '../store/store.ts';
import { inTurns } from '../turns.ts';
import type { BusActivity } from './activity.ts';
import type { DaemonConfig } from './config.ts';
import type { Connection } from './connection.ts';
import { restoreLastRuns } from './data-folder.ts';
import { sendOutboxes } from './export.ts';
import { keepFillingGaps } from './history-backfill.ts';
import type { Faults } from './faults.ts';
import { keepTicking } from './ticker.ts';

/** Saving so many takes about 100 ms. A final return can change all the slices of a batch. */
const JOBS_STAGED_AT_ONCE = 5000;
const FORGET_MILLIS = 60_000;
const REFRESH_FLEET_MILLIS = 1000;
const SWEEP_LOGS_MILLIS = 1000;
/** At a stop, spans and log records get this long to go out. The rest waits on disk. */
const DRAIN_MILLIS = 2000;

/** Milliseconds since the epoch. It never jumps. */
export const clock = (): number => performance.timeOrigin + performance.now();

/** Waits for the tick to finish a large trace. If each that waits took a step too, their steps would add up to a long pause. */
export const whileClosing = (tracker: Tracker): Promise<void> => inTurns(() => !tracker.isClosing);

/** The daemon's parts, wired and not yet running. */
export interface DaemonParts {
  connections: readonly Connection[];
  activity: BusActivity;
  tracker: Tracker;
  liveRuns: LiveRuns;
  store: Store;
  logRecorder: LogRecorder | undefined;
  importOutputs: readonly Output[];
  importJobs: (signal: AbortSignal) => Promise<void>;
  notify: ((signal: AbortSignal) => Promise<unknown>) | undefined;
  stageChanges: (isLast: boolean) => void;
  refreshFleet: () => Promise<void>;
  server: { stop(): void };
  annotator: Annotator | undefined;
  health: Health;
  faults: Faults;
}

/** Runs until `stopping` aborts. It gives false if what was open then could not be saved. */
export async function runUntilStopped(
  config: DaemonConfig,
  parts: DaemonParts,
  stopping: AbortSignal,
): Promise<boolean> {
  const { settings, otel, logs, log } = config;
  const { connections, activity, tracker, liveRuns, store, annotator, logRecorder } = parts;
  const { outboxes } = store;
  const tick = (isTimeUp: () => boolean): boolean => {
    // The next write waits for a trace that is closing, and has its turn before another begins to.
    if (tracker.isClosing) return (tracker.finishClosing(isTimeUp), false);
    // No job is closed while its missed returns are being fetched, or while its spans would outrun the disk.
    const mayClose = !store.isBusy && !connections.some(({ isBackfilling }) => isBackfilling);
    // The spans of a scheduled run that are sent before the next write never touch the disk.
    if (mayClose) tracker.closeCompleteJobs();
    const isDone = !mayClose || tracker.tick(clock(), isTimeUp);
    if (isDone) annotator?.update(tracker.activeNodes());
    return isDone;
  };
  const stopTicking = keepTicking(tick, activity, (error) => parts.faults.onError('close', error));
  const forgetting = setInterval(() => liveRuns.forget(Date.now() - settings.retention), FORGET_MILLIS);
  const refreshing = setInterval(() => void parts.refreshFleet(), REFRESH_FLEET_MILLIS);
  const sweepLogs = (): void => {
    try {
      if (!tracker.isClosing) logRecorder!.sweep(clock());
    } catch (error) {
      parts.faults.onError('logs', error);
    }
  };
  const sweeping = logRecorder && setInterval(sweepLogs, SWEEP_LOGS_MILLIS);
  const closing = new AbortController();
  const storing = store.run(parts.stageChanges, closing.signal, {
    whileIdle: () => activity.whileIdle(closing.signal),
    async beforeStage() {
      if (tracker.state.changedJobs > JOBS_STAGED_AT_ONCE) {
        const steps = store.checkpoint.stageInSteps(tracker.state);
        await inTurns((isTimeUp) => takeSteps(steps, isTimeUp));
      }
      await whileClosing(tracker);
    },
  });
  const sending = sendOutboxes(config, outboxes, parts.health, closing.signal);
  const notifying = Promise.resolve(parts.notify?.(stopping));
  restoreLastRuns(store.runs, liveRuns, stopping).catch((error: Error) =>
    log.warn(`cannot read history: ${error.message}`),
  );

  store.history.gaps.unread = () =>
    connections.flatMap(({ master, gapSince: since }) => (since === undefined ? [] : [{ master, since }]));
  const pipeline = { policy: config.policy, tracker: trackerSettingsOf(settings), onError: parts.faults.onError };
  const openJobs = tracker.state.graph.jobs;
  const filling = keepFillingGaps(
    { store, connections, openJobs, pipeline, outputs: parts.importOutputs, log },
    stopping,
  );

  const reading = Promise.all(connections.map((connection) => connection.run(stopping)));
  try {
    await Promise.race([Promise.all([reading, filling, notifying, parts.importJobs(stopping)]), storing, ...sending]);
  } finally {
    stopTicking();
    clearInterval(forgetting);
    clearInterval(refreshing);
    clearInterval(sweeping);
    parts.server.stop();
    tracker.finishClosing();
    logRecorder?.writePostponed(() => false);
    const deadline = clock() + DRAIN_MILLIS;
    const isSending = (): boolean =>
      [otel, logs.otel].some((each) => each?.enabled && outboxes[each.signal].waiting > 0);
    while (isSending() && clock() < deadline) await sleep(20);
    // The last write has to know whether the last notification was accepted.
    if (stopping.aborted) await notifying;
    closing.abort();
    await Promise.all([storing, annotator?.stop()]);
  }
  const records = logs.otel ? ` and ${outboxes.logs.waiting} log records` : '';
  const kept = `${tracker.state.graph.jobs.size} open jobs and ${outboxes.traces.waiting} unsent spans${records}`;
  if (store.writable) log.info(`stopped, with ${kept} kept for the next start`);
  else log.error(`stopped, and could not save ${kept}`);
  return store.writable;
}
