/** A run as a tree. Spans, metrics, the API and the terminal are all made from it, and history keeps it. */
import type { Interval, Micros } from '../salt/clock.ts';
import type { Call, CustomEvent, Fields, TraceParent } from '../salt/facts.ts';
import { isBad, type Verdict } from '../salt/verdict.ts';
import type { NodePart } from './node-part.ts';

/** How sure a job's parent is: the values of `salt.link`. */
export type Link = 'exact' | 'inferred' | 'ambiguous';

/** What every span says of the top-level job of its trace. */
export interface Root {
  jid: string;
  name: string;
  master: string;
  dry: boolean;
  /** The cluster peer on which it began, if another exporter is to count it and to send its spans and logs. */
  peer?: string;
  traceParent?: TraceParent;
}

interface Branch extends Interval {
  /** Absent while it runs or waits; `end` is then the time of its latest event. */
  verdict?: Verdict;
  /** Its own and what it inherits. */
  metadata?: Fields;
  events: CustomEvent[];
  spanId: string;
}

/** What a job and an orchestration have in common. */
export interface WorkBranch extends Branch {
  jid: string;
  /** The SLS of an orchestration or a state run, or else the function. */
  name: string;
  call: Pick<
    Call,
    'client' | 'function' | 'sls' | 'runsStates' | 'user' | 'target' | 'dry' | 'node' | 'arguments' | 'invented'
  > &
    Pick<Call, 'subject' | 'saltenv'>;
  /** Absent at the top of a trace. */
  link?: Link;
  saltSpan?: TraceParent;
  droppedEvents: number;
  gap?: boolean;
  rebuilt?: boolean;
  /** Its spans have gone out ahead of its parent's. */
  sent?: boolean;
  /** At the top of a closed trace: no spans were sent for it. */
  untraced?: boolean;
}

/** A job of minions, or a runner or wheel job. */
export interface JobTree extends WorkBranch {
  kind: 'job';
  origin?: 'schedule' | 'salt-call';
  schedule?: string;
  /** Salt's look at the target of a batch or subset. */
  probe?: boolean;
  /** It is a batch outside any orchestration. Its verdict covers the later slices, which before Salt 3008 are its children. */
  batch?: boolean;
  /** The jid of a batch's opening ping. */
  ping?: string;
  /** The nodes that answered a batch's ping, and have not been sent the job. Once it has a verdict, they never will be. */
  unreached?: string[];
  nodes: NodePart[];
  /** The jobs that it started itself. */
  children: WorkTree[];
}

/** An orchestration. */
export interface RunTree extends WorkBranch {
  kind: 'orchestration';
  steps: StepTree[];
  /** Steps of its plan, or of its last good run, that it had not begun when it failed or stopped. They have no spans. */
  unstarted?: StepTree[];
  /** The extension announced its plan, so its steps to come are known. */
  planned: boolean;
  /** It carries on a run that was given up, and hangs below that run's span. */
  late?: boolean;
}

/** One state of an orchestration. */
export interface StepTree extends Branch {
  kind: 'step';
  /** Its name, where `named` is false. */
  id: string;
  name: string;
  function: string;
  sls?: string;
  target?: string;
  /** Salt or the extension has given its ID and will give, or has given, its verdict. Else its jobs decide. */
  named: boolean;
  /** It has not begun. Its times mean nothing yet. */
  waiting: boolean;
  /** It is only known from the last run of the same orchestration. */
  expected?: boolean;
  /** It runs only on another step's failure or changes. */
  conditional?: boolean;
  timed: boolean;
  /** Whether `spanId` can no longer change. */
  fixed: boolean;
  requires: { id: string; spanId: string }[];
  /** The nodes that it has yet to reach. */
  upcoming: string[];
  /** The nodes that its target matches, where the extension has announced them. A step that never ran keeps them. */
  plannedNodes?: readonly string[];
  /** For a step that never ran: the nodes that it is for, if comparable earlier runs tell. */
  expectedNodes?: readonly string[];
  /** True if other runs show that it has `onfail`, and false if it ran in the last good one. */
  onFailure?: boolean;
  /** `--rollback-step` names it. */
  rollback?: boolean;
  /** It is open, and a failure in it is not final, since Salt may retry it. */
  mayRetry?: boolean;
  /** How often Salt tried it, once the final return says so. Absent if that was once. */
  attempts?: number;
  /** How long it took in earlier runs, at the median. */
  usual?: Micros;
  changes?: Fields;
  children: WorkTree[];
}

/** Whatever has a jid. */
export type WorkTree = JobTree | RunTree;

/** A top-level job or orchestration. */
export interface Trace {
  root: Root;
  traceId: string;
  tree: WorkTree;
}

/** Whether people think of a top-level job as a run, which the API lists and history keeps. */
export const isRun = (tree: WorkTree): boolean =>
  tree.kind === 'orchestration' || tree.call.runsStates || (tree.children.length > 0 && !tree.batch);

/** Who started a job. Nobody started a scheduled one, whatever user its minion runs as. */
export const userOf = ({ call, schedule }: { call: Pick<Call, 'user'>; schedule?: string }): string | undefined =>
  schedule === undefined ? call.user : `schedule:${schedule}`;

/** Every job and orchestration in a tree, parents first. */
export function allWork(tree: WorkTree, found: WorkTree[] = []): WorkTree[] {
  found.push(tree);
  if (tree.kind === 'job') for (const child of tree.children) allWork(child, found);
  else for (const step of tree.steps) for (const child of step.children) allWork(child, found);
  return found;
}

/** A copy of a tree in which each job has other nodes. */
export const mapNodes = (tree: WorkTree, nodesOf: (job: JobTree) => NodePart[]): WorkTree =>
  tree.kind === 'job'
    ? { ...tree, nodes: nodesOf(tree), children: tree.children.map((child) => mapNodes(child, nodesOf)) }
    : {
        ...tree,
        steps: tree.steps.map((step) => ({
          ...step,
          children: step.children.map((child) => mapNodes(child, nodesOf)),
        })),
      };

const mayHaveSteps = (work: WorkTree): boolean => work.kind !== 'job' || work.children.length > 0;

/** Every step in a tree with the orchestration that it belongs to, each before the steps nested in it. */
export function* allSteps(tree: WorkTree): Generator<{ step: StepTree; run: RunTree }> {
  if (tree.kind === 'job') {
    for (const child of tree.children) if (mayHaveSteps(child)) yield* allSteps(child);
    return;
  }
  for (const step of tree.steps) {
    yield { step, run: tree };
    for (const child of step.children) if (mayHaveSteps(child)) yield* allSteps(child);
  }
}

/** The minion jobs directly under a step, without Salt's probes. */
export function minionJobs(step: StepTree): JobTree[] {
  return step.children.filter(
    (child): child is JobTree => child.kind === 'job' && child.call.client === 'minion' && !child.probe,
  );
}

/** Each node's part in a step. Where the step was retried, that is its part in the last attempt. */
export function lastParts(step: StepTree): NodePart[] {
  const jobs = minionJobs(step);
  if (jobs.length === 1) return jobs[0]!.nodes;
  const parts = new Map<string, NodePart>();
  for (const job of jobs) for (const part of job.nodes) parts.set(part.node, part);
  return [...parts.values()];
}

/** The nodes that missed the probe of a batch or subset, and that Salt therefore passed over. */
export function skippedByProbe(step: StepTree): { part: NodePart; job: JobTree }[] {
  const probes = step.children.filter((child): child is JobTree => child.kind === 'job' && child.probe === true);
  const hasMissed = probes.some((job) => job.nodes.some((part) => isBad(part.verdict?.result)));
  if (!hasMissed) return [];
  const reached = new Set(lastParts(step).map(({ node }) => node));
  return probes.flatMap((job) =>
    job.nodes.filter((part) => isBad(part.verdict?.result) && !reached.has(part.node)).map((part) => ({ part, job })),
  );
}

/** Until Salt's final return, each attempt of a retried step looks like a step of its own. */
export const isRetriedBy = (step: StepTree | undefined, later: StepTree | undefined): boolean =>
  step?.named === false &&
  later?.named === false &&
  !later.waiting &&
  later.id === step.id &&
  later.target === step.target;
