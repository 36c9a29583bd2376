/** Every setting: its flag, its `SALTSCOPE_*` variable and its key in the YAML file all follow from its name. */
import { DEFAULT_ANNOTATION } from '../kubernetes/annotation.ts';
import { TRACE_JOBS } from '../runs/settings.ts';
import { DEFAULT_POLICY } from '../salt/policy.ts';
import { DEFAULT_SOCKET_URL } from '../sources/socket.ts';
import * as values from './values.ts';
import type { Parse } from './values.ts';

/** The commands. */
export type CommandName = 'run' | 'replay' | 'explain' | 'watch' | 'record' | 'doctor';

/** One setting. */
export interface Setting<T = unknown> {
  group: string;
  commands: readonly CommandName[];
  /** Stands for the value in the help. A switch has none. */
  placeholder?: string;
  help: string;
  /** The default, as a person would write it. */
  preset: readonly string[];
  /** How a variable holds several values, for a setting that may repeat. */
  separator?: RegExp;
  /** It has no flag, since anyone on the machine can read a command line. */
  secret?: boolean;
  read(texts: readonly string[]): T;
}

type Shape<T> = Omit<Setting<T>, 'group' | 'commands'>;

function one<T>(placeholder: string, parse: Parse<T>, help: string, preset: string): Shape<T>;
function one<T>(placeholder: string, parse: Parse<T>, help: string): Shape<T | undefined>;
function one<T>(placeholder: string, parse: Parse<T>, help: string, preset?: string): Shape<T | undefined> {
  const read = ([text]: readonly string[]): T | undefined => (text === undefined ? undefined : parse(text));
  return { placeholder, help, preset: preset === undefined ? [] : [preset], read };
}

function many<T>(placeholder: string, parse: Parse<T>, help: string, preset: readonly string[] = []): Shape<T[]> {
  return { placeholder, help, preset, separator: /\s*[,\n]\s*/, read: (texts) => texts.map(parse) };
}

function toggle(help: string, preset = false): Shape<boolean> {
  return { help, preset: [String(preset)], read: ([text]) => values.flag(text!) };
}

const secret = (help: string): Shape<string | undefined> => ({ ...one('TEXT', values.text, help), secret: true });

function group<T extends Record<string, Shape<unknown>>>(
  name: string,
  commands: readonly CommandName[],
  shapes: T,
): { [Name in keyof T]: Setting<ReturnType<T[Name]['read']>> } {
  const entries = Object.entries(shapes).map(([key, shape]) => [key, { ...shape, group: name, commands }]);
  return Object.fromEntries(entries) as ReturnType<typeof group<T>>;
}

const { address, choice, count, duration, instant, pattern, size, text, url } = values;
const SOURCE_SCHEMES = ['ipc', 'tcp', 'http', 'https', 'zmq', 'etcd', 'etcds', 'cache'];
const LISTENERS = ['run', 'record', 'doctor'] as const;
const TRACERS = ['run', 'replay', 'explain'] as const;

/** The settings by name. `dataDir` is `--data-dir`, `SALTSCOPE_DATA_DIR` and `data-dir:`. */
export const SETTINGS = {
  ...group('Sources', LISTENERS, {
    source: many('URL', url(SOURCE_SCHEMES), 'where to read a master; end it in #NAME to name it', [
      DEFAULT_SOCKET_URL,
    ]),
    apiUser: one('NAME', text, 'the eauth user for salt-api'),
    apiPassword: secret("that user's password"),
    apiPasswordFile: one('FILE', text, "a file with that user's password"),
    apiEauth: one('NAME', text, 'the eauth back end for salt-api', 'pam'),
    caFile: one('FILE', text, 'a PEM file with the CA of salt-api or etcd'),
    zmqServerKey: one('FILE', text, "the public CURVE key of the Salt extension's engine"),
    zmqKey: one('FILE', text, "this exporter's secret CURVE key"),
  }),
  ...group('Sources', ['run', 'doctor'], {
    jobCache: one('DIR', text, "the job cache to mend gaps from (default: the one beside the master's socket)"),
  }),
  ...group('Sources', ['doctor'], {
    saltConfig: one('DIR', text, "the folder with the master's settings (default: SALT_CONFIG_DIR, or /etc/salt)"),
  }),
  ...group('Sources', TRACERS, {
    since: one('TIME', instant, 'read a job cache or etcd from this time on, such as 2030-01-31T09:30Z or 2h'),
  }),
  ...group('Sources', ['replay', 'explain'], {
    until: one('TIME', instant, 'read a job cache or a dump of etcd up to this time'),
    jid: many('JID', text, 'only this run'),
    master: one('NAME', text, 'the master that the saved run is said to come from', 'saved'),
  }),
  ...group('Server', ['run'], {
    listen: one('HOST:PORT', address, 'where to serve metrics and the API', '127.0.0.1:9736'),
    tlsCert: one('FILE', text, 'serve HTTPS with this PEM certificate'),
    tlsKey: one('FILE', text, "that certificate's key"),
  }),
  ...group('Server', ['explain', 'watch', 'doctor'], {
    url: one('URL', url(['http', 'https']), 'the running exporter', 'http://127.0.0.1:9736'),
  }),
  ...group('Server', ['watch'], {
    patience: one('TIME', duration, 'how long to wait for an exporter that is away, or a jid that it lacks', '1m'),
  }),
  ...group('Server', ['run', 'explain', 'watch', 'doctor'], {
    token: secret('the bearer token of /metrics and the API'),
    tokenFile: one('FILE', text, 'a file with the bearer token of /metrics and the API'),
  }),
  ...group('Storage', ['run', 'doctor'], {
    dataDir: one('DIR', text, "where open runs, unsent spans and history are kept (default: the system's place)"),
    maxDisk: one('SIZE', size('32MB'), 'the most that the data folder may take', '1GB'),
    retention: one('TIME', duration, 'how long finished runs are kept', '30d'),
  }),
  ...group('Traces', TRACERS, {
    traceJobs: one(
      'WHICH',
      choice(TRACE_JOBS),
      'what gets a trace outside an orchestration: default (state runs, and jobs that failed or have children), all or none',
      'default',
    ),
    traceBudget: one('SIZE', size('100kB'), 'the most that one trace may take', '4MB'),
    runTimeout: one('TIME', duration, 'how long a run may be silent before it ends as incomplete', '6h'),
    jobTimeout: one('TIME', duration, 'how long a job outside any run waits for a silent node', '1h'),
    nodeKey: many('KEY', text, "a pillar key that names a run's node", DEFAULT_POLICY.nodeKeys),
    includeEvent: many('GLOB', text, 'keep only the custom events with such a tag'),
    excludeEvent: many('GLOB', text, 'leave out the custom events with such a tag'),
  }),
  ...group('Traces', ['run'], {
    grace: one('TIME', duration, 'how long a finished job waits for further returns before it is sent', '2s'),
  }),
  ...group('What is exported', TRACERS, {
    exportArgument: many('KEY', text, 'export this argument of jobs, by its dotted name or its position'),
    exportChange: many('KEY', text, "export this key of states' changes"),
    exportEventData: many('KEY', text, "export this key of custom events' data"),
    scrubPattern: { ...many('REGEX', pattern, 'also redact the text that matches'), separator: /\n/ },
  }),
  ...group('Metrics', ['run'], {
    nodeMetrics: toggle('have a series for each node', true),
    nodeExpiry: one('TIME', duration, "how long a silent node's series are kept", '7d'),
    maxStepNames: one('N', count, 'how many step names one orchestration has before the rest fold into one', '100'),
    pkiDir: one('DIR', text, "the first master's pki_dir, to count its accepted keys"),
    metadataLabel: many('KEY', text, 'make this metadata key a label'),
  }),
  ...group('Kubernetes', ['run'], {
    annotateNodes: toggle("write a run's jid to an annotation on its Kubernetes Node"),
    annotation: one('NAME', text, "that annotation's name", DEFAULT_ANNOTATION),
    kubeconfig: one('FILE', text, "how to reach Kubernetes (default: KUBECONFIG, ~/.kube/config, the pod's account)"),
  }),
  ...group('Limits', [...TRACERS, 'record', 'doctor'], {
    maxEventSize: one('SIZE', size('1kB'), 'larger events are refused', '256MiB'),
  }),
  ...group('Limits', TRACERS, {
    maxOpenJobs: one('N', count, 'how many jobs and runs may be open at once', '50000'),
    maxNodesPerJob: one('N', count, 'how many nodes one job may have', '100000'),
    maxEventsPerSpan: one('N', count, 'how many custom events one span may have', '1000'),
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

/** The settings with their names. */
export const ALL_SETTINGS = Object.entries(SETTINGS) as [SettingName, Setting][];

/** A setting's name as a flag has it without its dashes, and as the YAML file has it. */
export const keyOf = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** A setting's variable. */
export const variableOf = (name: string): string => `SALTSCOPE_${keyOf(name).replaceAll('-', '_').toUpperCase()}`;
