/** Checks what `saltscope run` would need with these settings, and the one that may be running. */
import { Failure } from '../../failure.ts';
import { choosesCollector, lacksCollector, otelSettingsOf, SET_COLLECTOR } from '../../settings/collector.ts';
import { dataDirOf } from '../../settings/data-dir.ts';
import { ENV_FILE, isEnvFileUnreadable } from '../../settings/env-file.ts';
import { policyOf, sourceSettingsOf } from '../../settings/parts.ts';
import type { Settings } from '../../settings/table.ts';
import { openSource } from '../../sources/open.ts';
import { SourceError } from '../../sources/source.ts';
import { inspectDataDir } from '../../store/folder.ts';
import { type OtelSettings, readLogsSettings } from '../../otlp/settings.ts';
import { SIGNALS } from '../../otlp/signals.ts';
import { tlsFix } from '../../otlp/tls.ts';
import { ExporterUnavailable, ExporterClient } from '../exporter-client.ts';
import { type Check, passed, warned } from './check.ts';

const CONNECT_MILLIS = 15_000;

const megabytes = (bytes: number): string => `${Math.round(bytes / 1e6).toLocaleString('en')} MB`;

/** Turns the errors that are meant for a person into the check's finding. */
export async function checking(subject: string, look: () => Promise<Omit<Check, 'subject'>>): Promise<Check> {
  try {
    return { subject, ...(await look()) };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return {
      subject,
      level: error instanceof ExporterUnavailable ? 'note' : 'error',
      found: error.message,
      fix: error.fix,
    };
  }
}

/** Connects to a source once. */
export const checkSource = (url: URL, settings: Settings): Promise<Check> =>
  checking('Source', async () => {
    const source = await openSource(url, { ...sourceSettingsOf(settings), since: Date.now() * 1000 });
    const done = new AbortController();
    let failure: SourceError | undefined = new SourceError(
      `${source.address} does not respond`,
      'Check its address, and any firewall on the way.',
    );
    const settle = (error?: SourceError): void => {
      if (!done.signal.aborted) failure = error;
      done.abort();
    };

    const timer = setTimeout(() => done.abort(), CONNECT_MILLIS);
    const ignore = (): void => undefined;
    const sink = { event: ignore, badEvent: ignore, missed: ignore, connected: settle, disconnected: settle };
    await source.run(sink, done.signal).finally(() => clearTimeout(timer));
    if (failure) throw failure;
    return { level: 'ok', found: `${source.address} can be read` };
  });

/** Sends a request with nothing in it. */
async function probe(otel: OtelSettings, otherwise: string): Promise<Omit<Check, 'subject'>> {
  const { signal, endpoint, protocol } = otel;
  const { kind, reason } = await (await import('../../otlp/collector.ts')).openCollector(otel)([]);
  // Loki refuses an empty request, but only once it has read it.
  const isLoki = reason.includes('at least one valid stream is required');
  const fix = tlsFix(reason) ?? otherwise;
  if (kind === 'accepted' || isLoki) return { level: 'ok', found: `${endpoint} accepts ${protocol}` };
  const isDenied = /^HTTP 40[13]\b|UNAUTHENTICATED|PERMISSION_DENIED/.test(reason);
  const found = `${endpoint} does not accept ${protocol}: ${reason}`;
  return { level: 'error', found, fix: isDenied ? `Give its credentials in ${SIGNALS[signal].headers}.` : fix };
}

/** Checks where spans go. */
export const checkCollector = (settings: Settings): Promise<Check> =>
  checking('Collector', async () => {
    const otel = otelSettingsOf(settings, process.env);
    if (!choosesCollector(process.env) && isEnvFileUnreadable()) {
      return { level: 'note', found: `not checked: this user may not read ${ENV_FILE}`, fix: 'Run doctor as root.' };
    }
    if (lacksCollector(settings, process.env)) {
      return {
        level: 'note',
        found: 'none is set, so no traces are sent. History and metrics work without one',
        fix: SET_COLLECTOR,
      };
    }
    if (!otel.enabled) {
      return { level: 'note', found: 'no traces are sent', fix: 'Unset OTEL_SDK_DISABLED and OTEL_TRACES_EXPORTER.' };
    }
    const fix =
      'Start it, or name it in OTEL_EXPORTER_OTLP_ENDPOINT. Port 4318 takes HTTP, and 4317 OTEL_EXPORTER_OTLP_PROTOCOL=grpc.';
    return probe(otel, fix);
  });

/** Checks where log records go. */
export const checkLogStore = (): Promise<Check> =>
  checking('Logs', async () => {
    const { otel, warning } = readLogsSettings(process.env);
    if (!otel) {
      return warning
        ? { level: 'note', found: warning }
        : { level: 'ok', found: 'off; OTEL_LOGS_EXPORTER=otlp sends them' };
    }
    const fix =
      'Start it, or give its whole URL in OTEL_EXPORTER_OTLP_LOGS_ENDPOINT. A Collector needs a logs pipeline, and Jaeger and Tempo take no logs.';
    const check = await probe(otel, fix);
    return warning && check.level === 'ok' ? { level: 'note', found: `${check.found}; ${warning}` } : check;
  });

/** Looks at the data folder without changing it. */
export const checkDataFolder = (settings: Settings): Promise<Check> =>
  checking('Data folder', async () => {
    const path = dataDirOf(settings);
    const { format, bytes, freeBytes } = await inspectDataDir(path);
    const holds = format === undefined ? 'can be made' : `holds ${megabytes(bytes)}`;
    const found = `${path} ${holds}, with ${megabytes(freeBytes)} free`;
    if (bytes + freeBytes >= settings.maxDisk) return { level: 'ok', found };
    return { level: 'note', found, fix: `Free some space, or lower --max-disk from ${megabytes(settings.maxDisk)}.` };
  });

/** Asks the running exporter whether it reads its sources. */
export const checkExporter = (settings: Settings): Promise<Check> =>
  checking('Exporter', async () => {
    const client = new ExporterClient(settings);
    const { version, sources } = await client.status();
    const disconnected = sources.find(({ connected }) => !connected);
    if (!disconnected) return { level: 'ok', found: `${version} runs at ${client.address}, and reads its sources` };
    const found = `it runs at ${client.address}, but a source is disconnected: ${disconnected.error ?? disconnected.address}`;
    return { level: 'error', found, fix: 'Its log has the fix. It may run as another user than this check.' };
  });

/** Says if a failed command's stderr is not kept, so that nobody finds that out during an incident. */
export const checkStderr = (settings: Settings): Check =>
  policyOf(settings).keepsStderr
    ? passed('stderr', "the last lines of a failed command's stderr are kept")
    : warned(
        'stderr',
        "a failed command's stderr is not kept, since it may hold a secret",
        'To keep its last lines from now on, put "export-change: stderr" in /etc/saltscope/config.yaml, or give --export-change stderr, and restart Saltscope.',
      );
