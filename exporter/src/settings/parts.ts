/** The settings as each part of the exporter takes them. */
import { hostname } from 'node:os';
import { BAD_USAGE, Failure } from '../failure.ts';
import { metadataLabelNames, type MetricsSettings } from '../metrics/settings.ts';
import { DEFAULT_TRACKER_SETTINGS, type Limit, type TrackerSettings } from '../runs/settings.ts';
import { Policy } from '../salt/policy.ts';
import type { SourceSettings } from '../sources/source.ts';
import { readSettingFile } from './resolve.ts';
import { keyOf, type SettingName, type Settings } from './table.ts';

/** Whether a host is this machine, and out of others' reach. */
export const isLoopback = (host: string): boolean => /^(?:localhost|127(?:\.\d+){3}|\[?::1\]?)$/.test(host);

/** The name of a source's master: what follows `#`, or else its host. */
export function masterOf(source: URL): string {
  if (source.hash.length > 1) return source.hash.slice(1);
  const isLocal = source.protocol === 'ipc:' || source.protocol === 'cache:' || isLoopback(source.hostname);
  return isLocal ? hostname() : source.hostname;
}

function readSecret(flag: string, path: string): string {
  const secret = readSettingFile(flag, path).replace(/\r?\n$/, '');
  if (secret === '') throw new Failure(`${flag}: ${path} is empty`, undefined, BAD_USAGE);
  return secret;
}

/** The bearer token, if one is set. */
export const tokenOf = ({ token, tokenFile }: Settings): string | undefined =>
  tokenFile === undefined ? token : readSecret('--token-file', tokenFile).trim();

/** The settings of the metrics. */
export function metricsSettingsOf(settings: Settings): MetricsSettings {
  const { nodeMetrics, maxStepNames, metadataLabel, pkiDir } = settings;
  try {
    metadataLabelNames(metadataLabel);
  } catch (error) {
    throw new Failure(`--metadata-label: ${(error as Error).message}`, undefined, BAD_USAGE);
  }
  return { nodeMetrics, maxStepNames, pkiDir, nodeExpiryMillis: settings.nodeExpiry, metadataLabels: metadataLabel };
}

const LIMITS: Record<Limit, [string, SettingName]> = {
  open_jobs: ['a job', 'maxOpenJobs'],
  nodes_per_job: ['a node', 'maxNodesPerJob'],
  events_per_span: ['a custom event', 'maxEventsPerSpan'],
};

/** Says what a limit has refused, and which setting it is. */
export const limitMessage = (limit: Limit): string => `left out ${LIMITS[limit][0]} past --${keyOf(LIMITS[limit][1])}`;

/** What may be kept of an event. */
export function policyOf(settings: Settings): Policy {
  return new Policy({
    nodeKeys: settings.nodeKey,
    includeEvents: settings.includeEvent,
    excludeEvents: settings.excludeEvent,
    exportArguments: settings.exportArgument,
    exportChanges: settings.exportChange,
    exportEventData: settings.exportEventData,
    scrubPatterns: settings.scrubPattern,
  });
}

/** A span takes about this much, and a job that runs alone may fill half of its trace with states. */
const BYTES_PER_STATE = 800;

/** The settings of the correlation. */
export function trackerSettingsOf(settings: Settings): TrackerSettings {
  const { traceJobs, maxOpenJobs, maxNodesPerJob, maxEventsPerSpan } = settings;
  return {
    ...DEFAULT_TRACKER_SETTINGS,
    traceJobs,
    maxOpenJobs,
    maxNodesPerJob,
    maxEventsPerSpan,
    graceMillis: settings.grace,
    runTimeoutMillis: settings.runTimeout,
    jobTimeoutMillis: settings.jobTimeout,
    statesPerJob: Math.ceil(settings.traceBudget / BYTES_PER_STATE),
  };
}

/** What sources take beside their URL. */
export function sourceSettingsOf(settings: Settings): SourceSettings {
  const { apiUser, apiEauth, apiPassword, apiPasswordFile, caFile, since } = settings;
  const fromFile = apiPasswordFile === undefined ? undefined : () => readSecret('--api-password-file', apiPasswordFile);
  fromFile?.();
  return {
    apiUser,
    apiEauth,
    caFile,
    since,
    maxEventBytes: settings.maxEventSize,
    apiPassword: fromFile ?? (apiPassword === undefined ? undefined : () => apiPassword),
    zmqServerKeyFile: settings.zmqServerKey,
    zmqKeyFile: settings.zmqKey,
  };
}
