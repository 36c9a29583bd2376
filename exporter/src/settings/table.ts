/** The definition of every setting: its type, default and help. Its flag, variable and YAML key derive from its name. */
import { DEFAULT_ANNOTATION } from '../kubernetes/annotation.ts';
import { NOTIFY_EVENTS, NOTIFY_FORMATS } from '../notifications/settings.ts';
import { CLUSTER_JOBS, TRACE_JOBS } from '../runs/settings.ts';
import { DEFAULT_POLICY } from '../salt/policy.ts';
import { DEFAULT_SOCKET_URL } from '../sources/socket.ts';
import * as values from './values.ts';
import type { Parse } from './values.ts';

/** The name of a subcommand. `history` stands for the command of every question. */
export type CommandName = 'run' | 'replay' | 'explain' | 'history' | 'watch' | 'record' | 'doctor' | 'backup';

/** The definition of one setting. */
export interface Setting<T = unknown> {
  group: string;
  commands: readonly CommandName[];
  /** The value's name in `--help`, such as FILE. A boolean flag has none. */
  placeholder?: string;
  help: string;
  /** The default, as a user would type it. */
  defaults: readonly string[];
  /** Splits the environment variable into values. Only repeatable settings have one. */
  separator?: RegExp;
  /** A secret has no flag, because every user on the machine can read a command line. */
  secret?: boolean;
  read(texts: readonly string[]): T;
}

type Definition<T> = Omit<Setting<T>, 'group' | 'commands'>;

function one<T>(placeholder: string, parse: Parse<T>, help: string, byDefault: string): Definition<T>;
function one<T>(placeholder: string, parse: Parse<T>, help: string): Definition<T | undefined>;
function one<T>(placeholder: string, parse: Parse<T>, help: string, byDefault?: string): Definition<T | undefined> {
  const read = ([text]: readonly string[]): T | undefined => (text === undefined ? undefined : parse(text));
  return { placeholder, help, defaults: byDefault === undefined ? [] : [byDefault], read };
}

function many<T>(
  placeholder: string,
  parse: Parse<T>,
  help: string,
  defaults: readonly string[] = [],
): Definition<T[]> {
  return { placeholder, help, defaults, separator: /\s*[,\n]\s*/, read: (texts) => texts.map(parse) };
}

function toggle(help: string, byDefault = false): Definition<boolean> {
  return { help, defaults: [String(byDefault)], read: ([text]) => values.flag(text!) };
}

const secret = (help: string): Definition<string | undefined> => ({ ...one('TEXT', values.text, help), secret: true });

function group<T extends Record<string, Definition<unknown>>>(
  name: string,
  commands: readonly CommandName[],
  definitions: T,
): { [Name in keyof T]: Setting<ReturnType<T[Name]['read']>> } {
  const entries = Object.entries(definitions).map(([key, definition]) => [
    key,
    { ...definition, group: name, commands },
  ]);
  return Object.fromEntries(entries) as ReturnType<typeof group<T>>;
}

const { address, choice, count, duration, instant, pattern, size, text, url } = values;
const SOURCE_SCHEMES = ['ipc', 'tcp', 'http', 'https', 'zmq', 'etcd', 'etcds', 'cache'];
const LIVE_COMMANDS = ['run', 'record', 'doctor'] as const;
const TRACING_COMMANDS = ['run', 'replay', 'explain'] as const;
const READING_COMMANDS = [...TRACING_COMMANDS, 'history'] as const;

/** The settings by name. `dataDir` is `--data-dir`, `SALTSCOPE_DATA_DIR` and `data-dir:`. */
export const SETTINGS = {
  ...group('Sources', LIVE_COMMANDS, {
    source: many('URL', url(SOURCE_SCHEMES), "where to read a master's events; append #NAME to name the master", [
      DEFAULT_SOCKET_URL,
    ]),
    apiUser: one('NAME', text, 'the eauth user for salt-api'),
    apiPassword: secret('the password for salt-api'),
    apiPasswordFile: one('FILE', text, 'a file with the password for salt-api'),
    apiEauth: one('NAME', text, 'the eauth back end for salt-api', 'pam'),
    caFile: one('FILE', text, 'a PEM file with the CA certificate for salt-api or etcd'),
    zmqServerKey: one('FILE', text, "a file with the public CURVE key of the Salt extension's engine"),
    zmqKey: one('FILE', text, "a file with this exporter's secret CURVE key"),
  }),
  ...group('Sources', ['run', 'doctor'], {
    jobCache: many(
      'DIR',
      text,
      "the job cache to import and backfill from; with several masters, append #NAME (default: the master's, if its socket is at the default path)",
    ),
  }),
  ...group('Sources', ['run'], {
    clusterJobs: one(
      'WHICH',
      choice(CLUSTER_JOBS),
      'in a Salt cluster, which jobs to count, trace and log: own (those that began on a master that this exporter reads) or all',
      'own',
    ),
  }),
  ...group('Sources', ['doctor'], {
    saltConfig: one('DIR', text, "the master's configuration folder (default: SALT_CONFIG_DIR, or /etc/salt)"),
  }),
  ...group('Sources', TRACING_COMMANDS, {
    since: one(
      'TIME',
      instant,
      'read or import jobs in a job cache or etcd from this time, such as 2030-01-31T09:30Z, or 2h for two hours ago',
    ),
  }),
  ...group('Sources', ['replay', 'explain'], {
    until: one('TIME', instant, 'read jobs in a job cache or etcd dump up to this time'),
    jid: many('JID', text, 'select only the run with this jid'),
    master: one('NAME', text, 'the master name to give a saved run', 'saved'),
  }),
  ...group('Server', ['run'], {
    listen: one('HOST:PORT', address, 'the address to serve metrics and the API on', '127.0.0.1:9736'),
    externalUrl: one('URL', values.baseUrl, 'the URL at which people open the pages, for links to them'),
    traceUrl: one('URL', values.traceUrl, 'the URL at which people open a trace, with {traceId} in place of its id'),
    allowAnonymous: toggle('serve the pages and the API to other hosts with no token'),
    tlsCert: one('FILE', text, 'serve HTTPS with this PEM certificate'),
    tlsKey: one('FILE', text, 'the PEM private key for --tls-cert'),
  }),
  ...group('Server', ['explain', 'history', 'watch', 'doctor'], {
    url: one(
      'URL',
      url(['http', 'https']),
      'the URL of the running exporter; follows listen, if that is set',
      'http://127.0.0.1:9736',
    ),
  }),
  ...group('Server', ['watch'], {
    patience: one('TIME', duration, 'how long to retry if the exporter is unreachable or does not have the jid', '1m'),
  }),
  ...group('Server', ['run', 'explain', 'history', 'watch', 'doctor'], {
    token: secret('the bearer token for /metrics and the API'),
    tokenFile: one('FILE', text, 'a file with the bearer token for /metrics and the API'),
  }),
  ...group('Storage', ['run', 'doctor', 'backup'], {
    dataDir: one(
      'DIR',
      text,
      "where to store unfinished runs, unsent spans and history (default: systemd's state directory, /var/lib/saltscope for root, or the user's data folder)",
    ),
  }),
  ...group('Storage', ['run', 'doctor'], {
    maxDisk: one('SIZE', size('32MB'), 'the maximum size of the data folder', '1GB'),
    retention: one('TIME', duration, 'how long to keep finished runs and the results of states', '30d'),
  }),
  ...group('Traces', TRACING_COMMANDS, {
    traceJobs: one(
      'WHICH',
      choice(TRACE_JOBS),
      'which jobs outside an orchestration to trace: default (state runs, and jobs that failed or have children), all or none',
      'default',
    ),
    stateSpans: one(
      'WHICH',
      choice(['notable', 'all']),
      'which states of a scheduled run get spans: notable (failed, changed and slow ones) or all',
      'notable',
    ),
    // Tempo refuses a trace of more than 5 MB. The rest is left for the few spans that are never held back.
    traceBudget: one('SIZE', size('100kB'), 'the maximum size of one trace', '4MB'),
  }),
  ...group('Traces', READING_COMMANDS, {
    runTimeout: one('TIME', duration, 'end a run as incomplete after this long with no events', '6h'),
    jobTimeout: one(
      'TIME',
      duration,
      'stop waiting for the nodes of a standalone job after this long with no events',
      '1h',
    ),
    nodeKey: many('KEY', text, 'a pillar key that names the node that a run deploys', DEFAULT_POLICY.nodeKeys),
    rollbackStep: many('GLOB', text, 'count a step with this ID as a rollback when it runs after a failure'),
  }),
  ...group('Traces', TRACING_COMMANDS, {
    includeEvent: many('GLOB', text, 'keep only custom events whose tag matches'),
    excludeEvent: many('GLOB', text, 'drop custom events whose tag matches'),
  }),
  ...group('Traces', ['run'], {
    grace: one('TIME', duration, 'how long to wait for more returns before exporting a finished job', '2s'),
  }),
  ...group('Traces', ['run', 'doctor'], {
    defaultCollector: toggle('send traces to localhost if no OTLP endpoint is set', true),
  }),
  ...group('Exported data', [...READING_COMMANDS, 'doctor'], {
    exportChange: many('KEY', text, "export this key from each state's changes"),
  }),
  ...group('Exported data', READING_COMMANDS, {
    exportArgument: many('KEY', text, 'export this job argument, by dotted name or position'),
    exportCommands: toggle('export whole command lines, with known secrets redacted'),
    exportEventData: many('KEY', text, "export this key from each custom event's data"),
    scrubPattern: {
      ...many('REGEX', pattern, 'also redact text that matches this regular expression'),
      separator: /\n/,
    },
  }),
  ...group('Metrics', ['run'], {
    nodeMetrics: toggle('export per-node series', true),
    nodeExpiry: one('TIME', duration, 'how long to keep the series of an inactive node', '7d'),
    maxStepNames: one(
      'N',
      count,
      'the maximum step label values per orchestration; further steps become __other__',
      '100',
    ),
    pkiDir: one('DIR', text, "the first master's pki_dir, to list its keys, if not /etc/salt/pki/master"),
    metadataLabel: many('KEY', text, 'add this metadata key as a label'),
  }),
  ...group('Notifications', ['run', 'doctor'], {
    notifyUrl: secret('the address of a webhook to send notifications to'),
    notifyUrlFile: one('FILE', text, 'a file with the address of a webhook to send notifications to'),
    notifyFormat: one('FORMAT', choice(NOTIFY_FORMATS), 'json, or slack for Slack, Mattermost and Rocket.Chat', 'json'),
  }),
  ...group('Notifications', ['run'], {
    notifyOn: many('EVENT', choice(NOTIFY_EVENTS), 'an event to send a notification for', NOTIFY_EVENTS),
  }),
  ...group('Kubernetes', ['run'], {
    annotateNodes: toggle("write a run's jid to an annotation on its Kubernetes Node"),
    annotation: one('NAME', text, 'the annotation to write', DEFAULT_ANNOTATION),
    kubeconfig: one(
      'FILE',
      text,
      "the kubeconfig file (default: KUBECONFIG, ~/.kube/config, or the pod's service account)",
    ),
  }),
  ...group('Limits', [...READING_COMMANDS, 'record', 'doctor'], {
    maxEventSize: one('SIZE', size('1kB'), 'the maximum size of one event', '256MiB'),
  }),
  ...group('Limits', READING_COMMANDS, {
    maxOpenJobs: one('N', count, 'the maximum number of unfinished jobs and runs', '50000'),
    maxNodesPerJob: one('N', count, 'the maximum number of nodes in one job', '100000'),
    maxEventsPerSpan: one('N', count, 'the maximum number of custom events on one span', '1000'),
  }),
  ...group('Logs', ['run'], {
    logLevel: one('LEVEL', choice(['debug', 'info', 'warn', 'error']), 'debug, info, warn or error', 'info'),
    logFormat: one('FORMAT', choice(['text', 'json']), 'text or json', 'text'),
  }),
};

/** The name of a setting. */
export type SettingName = keyof typeof SETTINGS;

/** The value of every setting. */
export type Settings = { [Name in SettingName]: ReturnType<(typeof SETTINGS)[Name]['read']> };

/** Every setting, as a pair of name and definition. */
export const ALL_SETTINGS = Object.entries(SETTINGS) as [SettingName, Setting][];

/** A setting's YAML key, which is also its flag without the leading dashes: `data-dir`. */
export const keyOf = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** A setting's environment variable: `SALTSCOPE_DATA_DIR`. */
export const variableOf = (name: string): string => `SALTSCOPE_${keyOf(name).replaceAll('-', '_').toUpperCase()}`;
