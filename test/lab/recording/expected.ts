import type { BusEvent } from '../bus.ts';

// What a trace must show, read off Salt's own returns. A step that names no jid gets the jobs that match its `args`,
// which is exact only because no scenario applies the same SLS beside or after such a step.

/** The outcome of a run, a step or a node. */
export type Result = 'success' | 'failure' | 'skip' | 'no_return' | 'incomplete';

/** The contents of an `.expected.json` file, without its `input`. */
export interface Expected {
  runs: Record<string, { parent: string | null; result: Result; steps: Record<string, ExpectedStep> }>;
  trace_of: Record<string, string>;
  nodes: Record<string, Record<string, Result>>;
  failed_states: [jid: string, node: string, state: string][];
  alone: string[];
  never_alone: string[];
  no_span: string[];
  events: Record<string, string[]>;
  metadata: Record<string, unknown>;
  secrets: string[];
}

interface ExpectedStep {
  result: Result;
  jobs: string[];
}

interface StateReturn {
  __id__: string;
  __jid__?: string;
  __state_ran__?: boolean;
  result: boolean | null;
  comment: unknown;
}

interface JobEvent {
  /** The event's position on the bus. */
  at: number;
  jid: string;
  data: BusEvent['data'];
}

const SALTS_OWN_TAG = /^(salt\/(?!state_result\/)|minion[/_]|\d{20}|\w+\.\w+$)/;

const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const statesOf = (value: unknown): StateReturn[] => (isMap(value) ? (Object.values(value) as StateReturn[]) : []);

function stateResult({ result, comment, __state_ran__: ran }: StateReturn): Result {
  if (ran === false || String(comment).startsWith('One or more requisite failed')) return 'skip';
  return result === false ? 'failure' : 'success';
}

function highstateResult(value: unknown): Result {
  return isMap(value) && statesOf(value).every(({ result }) => result !== false) ? 'success' : 'failure';
}

const isStateJob = ({ fun }: BusEvent['data']): boolean => String(fun).startsWith('state.');

function nodeResult(data: BusEvent['data']): Result {
  if (isStateJob(data)) return highstateResult(data.return);
  return data.retcode || data.success === false ? 'failure' : 'success';
}

function matching(events: BusEvent[], pattern: RegExp): JobEvent[] {
  return events.flatMap(({ tag, data }, at) => {
    const jid = pattern.exec(tag)?.[1];
    return jid ? [{ at, jid, data }] : [];
  });
}

/** Batches and subsets first ask which minions are there: with the first job after their step's `args`. */
function probesOf(dispatches: JobEvent[], jobs: JobEvent[]): string[] {
  return dispatches
    .filter(({ data: { args } }) => isMap(args) && (args.batch || args.subset))
    .flatMap(({ at }) => jobs.find((job) => job.at > at) ?? [])
    .filter(({ data }) => data.fun === 'test.ping' || data.fun === 'sys.list_functions')
    .map(({ jid }) => jid);
}

function jobsOfStep(step: StateReturn, dispatches: JobEvent[], jobs: JobEvent[]): string[] {
  const first = dispatches.find(({ data }) => data.type === 'state' && data.name === step.__id__);
  const args = first?.data.args as { arg: string[]; batch?: string } | undefined;
  const wasRetried = String(step.comment).startsWith('Attempt 1');
  if (!first || !args || !(args.batch || wasRetried)) return step.__jid__ ? [step.__jid__] : [];
  const applied = jobs.filter(
    ({ at, data }) => at > first.at && isStateJob(data) && (data.arg as unknown[])[0] === args.arg[0],
  );
  return [...new Set(applied.map(({ jid }) => jid))];
}

function runsOf(events: BusEvent[], dispatches: JobEvent[], jobs: JobEvent[]): Expected['runs'] {
  const runs: Expected['runs'] = {};
  for (const { jid, data } of matching(events, /^salt\/run\/([^/]+)\/new$/)) {
    if (data.fun !== 'runner.state.orchestrate') continue;
    const returned = events.find(({ tag }) => tag === `salt/run/${jid}/ret`)?.data.return;
    const highstate = isMap(returned) && isMap(returned.data) ? Object.values(returned.data)[0] : returned;
    const steps = statesOf(highstate).map((step): [string, ExpectedStep] => [
      step.__id__,
      { result: stateResult(step), jobs: jobsOfStep(step, dispatches, jobs) },
    ]);
    const result = returned === undefined ? 'incomplete' : highstateResult(highstate);
    runs[jid] = { parent: null, result, steps: Object.fromEntries(steps) };
  }
  return runs;
}

function metadataOf(events: BusEvent[], jid: string): unknown {
  const started = events.find(({ tag }) => tag === `salt/run/${jid}/new`);
  if (!started) return events.find(({ tag }) => tag.startsWith(`salt/job/${jid}/ret/`))?.data.metadata;
  const pillar = (started.data.fun_args as unknown[]).find(isMap)?.pillar;
  return isMap(pillar) ? pillar.metadata : undefined;
}

/** Works out what the traces of these events must hold. */
export function expectedOf(events: BusEvent[]): Expected {
  const dispatches = matching(events, /^salt\/run\/([^/]+)\/args$/);
  const jobs = matching(events, /^salt\/job\/([^/]+)\/new$/);
  const returns = matching(events, /^salt\/job\/([^/]+)\/ret\//);
  const runs = runsOf(events, dispatches, jobs);

  const parents = new Map<string, string>();
  for (const [jid, run] of Object.entries(runs)) {
    for (const job of Object.values(run.steps).flatMap((step) => step.jobs)) parents.set(job, jid);
  }
  for (const [jid, run] of Object.entries(runs)) run.parent = parents.get(jid) ?? null;
  const rootOf = (jid: string): string => {
    const parent = parents.get(jid);
    return parent ? rootOf(parent) : jid;
  };
  const endOf = (run: string | undefined): number => {
    const at = events.findIndex(({ tag }) => tag === `salt/run/${run}/ret`);
    return at < 0 ? Infinity : at;
  };

  const known = new Set([...jobs, ...returns].map(({ jid }) => jid));
  const heartbeats = jobs.filter(({ data }) => data.fun === 'saltutil.find_job').map(({ jid }) => jid);
  const progressOnly = matching(events, /^salt\/job\/([^/]+)\/prog\//).filter(({ jid }) => !known.has(jid));
  const probes = probesOf(dispatches, jobs);
  const expected: Expected = {
    runs,
    trace_of: Object.fromEntries([...parents.keys()].map((jid) => [jid, rootOf(jid)])),
    nodes: {},
    failed_states: [],
    alone: [],
    never_alone: probes,
    no_span: [...new Set([...heartbeats, ...progressOnly.map(({ jid }) => jid)])],
    events: {},
    metadata: {},
    secrets: [],
  };

  for (const jid of known) {
    if (heartbeats.includes(jid) || probes.includes(jid)) continue;
    if (!parents.has(jid)) expected.alone.push(jid);
    const nodes: Record<string, Result> = (expected.nodes[jid] = {});
    const targeted = jobs.filter((job) => job.jid === jid).flatMap(({ data }) => data.minions as string[]);
    for (const node of targeted) nodes[node] = 'no_return';
    for (const { data } of returns.filter((ret) => ret.jid === jid && ret.at < endOf(parents.get(jid)))) {
      const node = String(data.id);
      nodes[node] = nodeResult(data);
      for (const state of isStateJob(data) ? statesOf(data.return) : []) {
        if (stateResult(state) === 'failure') expected.failed_states.push([jid, node, state.__id__]);
      }
    }
  }

  const roots = Object.keys(runs).filter((jid) => !parents.has(jid));
  for (const jid of [...roots, ...expected.alone]) {
    const metadata = metadataOf(events, jid);
    if (metadata) expected.metadata[jid] = metadata;
  }
  const [root] = roots;
  if (root && roots.length === 1) {
    const start = events.findIndex(({ tag }) => tag === `salt/run/${root}/new`);
    const tags = events.slice(start, endOf(root)).flatMap(({ tag }) => (SALTS_OWN_TAG.test(tag) ? [] : tag));
    if (tags.length > 0) expected.events[root] = tags;
  }
  return expected;
}
