import type { ServerSettings } from '../api/server.ts';
import { badUsage } from '../failure.ts';
import { listKeys } from '../fleet/pki.ts';
import type { Webhook } from '../notifications/settings.ts';
import type { Policy } from '../salt/policy.ts';
import { otelSettingsOf } from '../settings/collector.ts';
import { policyOf, tokenOf, webhookOf } from '../settings/parts.ts';
import { readSettingFile } from '../settings/resolve.ts';
import type { Settings } from '../settings/table.ts';
import { type LogsSettings, type OtelSettings, readLogsSettings } from '../otlp/settings.ts';
import { jobCachesOf } from './job-caches.ts';
import { type Log, openLog } from './log.ts';

/** The daemon's settings, checked, and its log. */
export interface DaemonConfig {
  settings: Settings;
  otel: OtelSettings;
  logs: LogsSettings;
  policy: Policy;
  server: ServerSettings;
  token: string | undefined;
  webhook: Webhook | undefined;
  log: Log;
}

/** Checks all that can be checked before the data folder is touched. Throws `Failure`. */
export async function daemonConfigOf(settings: Settings, env: NodeJS.ProcessEnv): Promise<DaemonConfig> {
  const otel = otelSettingsOf(settings, env);
  const logs = readLogsSettings(env);
  const checked = {
    token: tokenOf(settings),
    webhook: webhookOf(settings),
    server: serverSettingsOf(settings),
    policy: policyOf(settings),
  };
  jobCachesOf(settings);
  if (settings.pkiDir !== undefined) {
    await listKeys(settings.pkiDir).catch((error: Error) => {
      throw badUsage(`--pki-dir: ${error.message}`);
    });
  }
  // With no traces there is none to link to, also for open runs and for alerts.
  const traceUrl = otel.enabled ? settings.traceUrl : undefined;
  return { settings: { ...settings, traceUrl }, otel, logs, ...checked, log: openLog(settings) };
}

/** Where and how to listen. Throws `Failure`. */
function serverSettingsOf({ listen, tlsCert, tlsKey }: Settings): ServerSettings {
  if (tlsCert === undefined && tlsKey === undefined) return listen;
  if (tlsCert === undefined || tlsKey === undefined) {
    throw badUsage('--tls-cert and --tls-key go together');
  }
  return {
    ...listen,
    tls: { cert: readSettingFile('--tls-cert', tlsCert), key: readSettingFile('--tls-key', tlsKey) },
  };
}
