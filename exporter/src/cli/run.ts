/** `saltscope run`: wires the parts of the exporter together, and takes them apart in an order that loses nothing. */
import { setTimeout as sleep } from 'node:timers/promises';
import { RunFinder } from '../api/run-finder.ts';
import { type GapJids, gapJidsOf, openConnections, type Positions, positionsOf } from '../daemon/connections.ts';
import { sendSpans } from '../daemon/export.ts';
import { type Log, openLog } from '../daemon/log.ts';
import { restore, restoreLastRuns } from '../daemon/restore.ts';
import { serve, serverSettingsOf } from '../daemon/server.ts';
import { reportInternalError } from '../daemon/sinks.ts';
import { keepTicking } from '../daemon/ticker.ts';
import { BAD_USAGE, Failure } from '../failure.ts';
import type { Annotator } from '../kubernetes/annotator.ts';
import { acceptedKeys } from '../metrics/pki.ts';
import { FactReader } from '../salt/reader.ts';
import { policyOf, tokenOf } from '../settings/parts.ts';
import { unknownVariables } from '../settings/resolve.ts';
import type { Settings } from '../settings/table.ts';
import { readOtelSettings } from '../traces/otel-settings.ts';
import { VERSION } from '../version.ts';
import { stopSignal } from './stop-signal.ts';

const FORGET_MILLIS = 60_000;
const SAVE_METRICS_MILLIS = 5000;
/** At a stop, spans get this long to go out. The rest waits on disk. */
const DRAIN_MILLIS = 2000;

const clock = (): number => performance.timeOrigin + performance.now();

async function annotatorOf(settings: Settings, owner: string, log: Log): Promise<Annotator | undefined> {
  if (!settings.annotateNodes) return undefined;
  const { startAnnotator } = await import('../kubernetes/annotator.ts');
  const { annotation, kubeconfig } = settings;
  return startAnnotator({ annotation, kubeconfig, owner, log }).catch((error: Error) => {
    throw new Failure(`--annotate-nodes: ${error.message}`, undefined, BAD_USAGE);
  });
}

/** Runs the exporter until it is told to stop. */
export async function run(settings: Settings): Promise<void> {
  const otel = readOtelSettings(process.env);
  const [token, serverSettings, reader] = [
    tokenOf(settings),
    serverSettingsOf(settings),
    new FactReader(policyOf(settings)),
  ];
  const log = openLog(settings);
  const stopping = stopSignal();
  log.info(
    `Saltscope ${VERSION} ${otel.enabled ? `sends traces to ${otel.endpoint} (${otel.protocol})` : 'sends no traces'}`,
  );
  for (const name of unknownVariables(process.env)) log.warn(`ignoring unknown variable ${name}`);

  if (settings.pkiDir !== undefined) {
    await acceptedKeys(settings.pkiDir).catch((error: Error) => {
      throw new Failure(`--pki-dir: ${error.message}`, undefined, BAD_USAGE);
    });
  }

  const parts = await restore(settings, otel.enabled, log, clock);
  const { store, liveRuns, metrics, tracker } = parts;
  let positions = (await store.note<Positions>('positions')) ?? {};
  let gapJids = (await store.note<GapJids>('gap-jids')) ?? {};
  const connections = await openConnections(settings, { positions, gapJids }, { tracker, reader, metrics, log, clock });
  const annotator = await annotatorOf(settings, store.owner, log);
  const server = await serve(
    serverSettings,
    {
      token,
      runFinder: new RunFinder(liveRuns, store.history),
      metrics: (accept) => metrics.render(accept),
      status: () => ({ version: VERSION, sources: connections.map(({ status }) => status) }),
      failed: (error) => log.often('server', `HTTP request failed: ${error.stack}`),
    },
    log,
  );

  const saved = { revision: metrics.revision, at: 0 };
  const stage = (isLast: boolean): void => {
    store.checkpoint.stage(tracker.state);
    const read = { ...positions, ...positionsOf(connections) };
    if (JSON.stringify(read) !== JSON.stringify(positions)) store.saveNote('positions', (positions = read));
    const inGaps = gapJidsOf(connections);
    if (JSON.stringify(inGaps) !== JSON.stringify(gapJids)) store.saveNote('gap-jids', (gapJids = inGaps));
    if (!isLast && (metrics.revision === saved.revision || clock() - saved.at < SAVE_METRICS_MILLIS)) return;
    store.saveNote('metrics', metrics.save());
    Object.assign(saved, { revision: metrics.revision, at: clock() });
  };
  const tick = (isTimeUp: () => boolean): boolean => {
    const isDone = connections.some(({ isBackfilling }) => isBackfilling) || tracker.tick(clock(), isTimeUp);
    if (isDone) annotator?.update(tracker.activeNodes());
    return isDone;
  };
  const stopTicking = keepTicking(tick, (error) => reportInternalError(parts, 'close', error));
  const forgetting = setInterval(() => liveRuns.forget(Date.now() - settings.retention), FORGET_MILLIS);
  const closing = new AbortController();
  const storing = store.run(stage, closing.signal);
  const sending = otel.enabled ? sendSpans(store.outbox, otel, metrics, log, closing.signal) : undefined;
  restoreLastRuns(parts, stopping).catch((error: Error) => log.warn(`cannot read history: ${error.message}`));

  const reading = Promise.all(connections.map((connection) => connection.run(stopping)));
  try {
    await Promise.race([reading, storing, ...(sending ? [sending] : [])]);
  } finally {
    stopTicking();
    clearInterval(forgetting);
    server.stop();
    const deadline = clock() + DRAIN_MILLIS;
    while (otel.enabled && store.outbox.waiting > 0 && clock() < deadline) await sleep(20);
    closing.abort();
    await Promise.all([storing, annotator?.stop()]);
  }
  const kept = `${tracker.state.graph.jobs.size} open jobs and ${store.outbox.waiting} unsent spans`;
  if (store.writable) log.info(`stopped, with ${kept} kept for the next start`);
  else log.error(`stopped, and could not save ${kept}`);
  await log.flush();
  // A request to a collector that does not respond would keep the process alive.
  process.exit(store.writable ? 0 : 1);
}
