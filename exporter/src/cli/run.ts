import { daemonConfigOf } from '../daemon/config.ts';
import { createDaemon } from '../daemon/daemon.ts';
import { runUntilStopped } from '../daemon/lifecycle.ts';
import { tuneV8 } from '../daemon/v8-flags.ts';
import { lacksCollector, SET_COLLECTOR } from '../settings/collector.ts';
import { unknownVariables } from '../settings/resolve.ts';
import type { Settings } from '../settings/table.ts';
import { VERSION } from '../version.ts';
import { stopSignal } from './stop-signal.ts';

/** `saltscope run`. */
export async function run(settings: Settings): Promise<void> {
  const stopping = stopSignal();
  const config = await daemonConfigOf(settings, process.env);
  const { otel, logs, log } = config;
  log.info(
    `Saltscope ${VERSION} ${otel.enabled ? `sends traces to ${otel.endpoint} (${otel.protocol})` : 'sends no traces'}`,
  );
  if (lacksCollector(settings, process.env)) log.info(`no collector is set. ${SET_COLLECTOR}`);
  if (logs.otel) log.info(`sending logs to ${logs.otel.endpoint} (${logs.otel.protocol})`);
  if (logs.warning) log.warn(logs.warning);
  for (const name of unknownVariables(process.env)) log.warn(`ignoring unknown variable ${name}`);
  tuneV8();
  const isSaved = await runUntilStopped(await createDaemon(config, stopping), stopping);
  await log.flush();
  // A request to a collector that does not respond would keep the process alive.
  process.exit(isSaved ? 0 : 1);
}
