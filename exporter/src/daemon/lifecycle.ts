/** Starts the daemon's loops, and stops them in an order that loses nothing. */
import { setTimeout as sleep } from 'node:timers/promises';
import { stepsInTurns } from '../turns.ts';
import { openAnnotator } from './annotator.ts';
import { changeStager, restoreLastRuns } from './data-folder.ts';
import { sendOutboxes } from './export.ts';
import { keepFillingGaps } from './history-backfill.ts';
import { prepareImports } from './import.ts';
import type { DaemonParts } from './parts.ts';
import { serve } from './server.ts';
import { closingOften, keepTicking, whileClosing } from './ticker.ts';

/** Saving so many takes about 40 ms. A final return can change all the slices of a batch. */
const JOBS_STAGED_AT_ONCE = 2000;
const FORGET_MILLIS = 60_000;
const REFRESH_FLEET_MILLIS = 1000;
const SWEEP_LOGS_MILLIS = 1000;
/** At a stop, spans and log records get this long to go out. The rest waits on disk. */
const DRAIN_MILLIS = 2000;

/** Milliseconds since the epoch. It never jumps. */
export const clock = (): number => performance.timeOrigin + performance.now();

/** Reads the gauges that come from history. */
async function refreshGauges({ fleet, problems, config }: DaemonParts): Promise<void> {
  const cannotRead = (what: string) => (error: Error) =>
    config.log.often(what, `cannot read ${what} from history: ${error.message}`);
  await Promise.all([fleet.refresh().catch(cannotRead('drift')), problems.refresh().catch(cannotRead('problems'))]);
}

/** Runs until `stopping` aborts. It gives false if what was open then could not be saved. Throws `Failure`. */
export async function runUntilStopped(parts: DaemonParts, stopping: AbortSignal): Promise<boolean> {
  const { config, connections, activity, liveRuns, store, logRecorder } = parts;
  const { settings, otel, logs, log, webhook } = config;
  const { tracker } = parts.pipeline;
  const { closer } = tracker;
  const { outboxes } = store;
  const notify = webhook && (await import('./notifications.ts')).openNotifications(parts, webhook);
  const annotator = await openAnnotator(config, store.owner);
  const importJobs = prepareImports(parts);
  // If the first scrape lacked these gauges, their alerts would resolve and fire again.
  await refreshGauges(parts);
  const server = await serve(parts);

  // No job is closed while its missed returns are being fetched, or while its spans would outrun the disk.
  const mayClose = (): boolean => !store.isBusy && !connections.some(({ isBackfilling }) => isBackfilling);
  const tick = (isTimeUp: () => boolean): boolean => {
    // The next write waits for a trace that is closing, and has its turn before another begins to.
    if (closer.isClosing) return (closer.finishClosing(isTimeUp), false);
    const closes = mayClose();
    if (closes) {
      // The spans of a scheduled run that are sent before the next write never touch the disk.
      closer.closeCompleteJobs();
      closer.closeDueJobsInLockstep(clock());
    }
    const isDone = !closes || closer.tick(clock(), isTimeUp);
    if (isDone) annotator?.update(tracker.activeNodes());
    return isDone;
  };
  const stopTicking = keepTicking(tick, activity, (error) => parts.faults.onError('close', error));
  if (settings.stateSpans === 'all') parts.pipeline.addOutputs(closingOften(closer, mayClose));
  const forgetting = setInterval(() => liveRuns.forget(Date.now() - settings.retention), FORGET_MILLIS);
  const refreshing = setInterval(() => void refreshGauges(parts), REFRESH_FLEET_MILLIS);
  const sweepLogs = (): void => {
    try {
      if (!closer.isClosing) logRecorder!.sweep(clock());
    } catch (error) {
      parts.faults.onError('logs', error);
    }
  };
  const sweeping = logRecorder && setInterval(sweepLogs, SWEEP_LOGS_MILLIS);
  const closing = new AbortController();
  const stageChanges = changeStager(store, parts.saved, { tracker, connections, fleet: parts.fleet });
  const storing = store.run(stageChanges, closing.signal, {
    whileIdle: () => activity.whileIdle(closing.signal),
    async beforeStage() {
      await whileClosing(closer);
      if (tracker.state.changedJobs <= JOBS_STAGED_AT_ONCE) return;
      closer.closeCompleteJobs();
      await stepsInTurns(store.checkpoint.stageInSteps(tracker.state));
      await whileClosing(closer);
    },
  });
  const sending = sendOutboxes(parts, closing.signal);
  const notifying = Promise.resolve(notify?.(stopping));
  restoreLastRuns(store.runs, liveRuns, stopping).catch((error: Error) =>
    log.warn(`cannot read history: ${error.message}`),
  );

  store.history.gaps.unread = () =>
    connections.flatMap(({ master, gapSince: since }) => (since === undefined ? [] : [{ master, since }]));
  const filling = keepFillingGaps(parts, stopping);
  const reading = Promise.all(connections.map((connection) => connection.run(stopping)));
  try {
    await Promise.race([Promise.all([reading, filling, notifying, importJobs(stopping)]), storing, ...sending]);
  } finally {
    stopTicking();
    clearInterval(forgetting);
    clearInterval(refreshing);
    clearInterval(sweeping);
    server.stop();
    closer.finishClosing();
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
