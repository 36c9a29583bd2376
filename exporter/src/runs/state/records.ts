/**
 * The records of what is still open. They are read-only to all but their owners, the classes in this folder.
 * Each comment names the owner.
 */
import { type Micros, SECOND } from '../../salt/clock.ts';
import type { Call, CustomEvent, Dispatched, Fields, StepIdentity, TraceParent } from '../../salt/facts.ts';
import type { Verdict } from '../../salt/verdict.ts';
import type { NodePart } from '../../trees/node-part.ts';
import type { JobInRun } from '../../trees/state-run.ts';
import type { Link, Root } from '../../trees/tree.ts';

/** One jid: a job of minions, a runner or wheel job, or an orchestration. Owner: `Jobs`. */
export interface Job {
  readonly jid: string;
  readonly master: string;
  readonly call: Readonly<Call>;
  readonly start: Micros;
  /** The stamp of its latest event. */
  readonly end: Micros;
  /** When its latest event arrived, on the exporter's clock. */
  readonly arrivedMillis: number;
  /** A restart sets `arrivedMillis` anew. This is how long earlier exporters had seen no event of it by then. */
  readonly silentBeforeMillis?: number;
  /** Of a runner or wheel job, or an orchestration. A minion job's verdict comes from its nodes. */
  readonly verdict?: Verdict;
  readonly seen: JobSeen;
  readonly nodes: JobNodes;
  readonly links: JobLinks;
  readonly plan: JobSteps;
  readonly events: JobEvents;
  readonly exported: JobExport;
  /** The jid that an orchestration's steps are dispatched under, which may be a guess. Owner: `OrchestrationJids`. */
  readonly orchestrationJid?: string;
}

/** How the exporter learnt of a job, and what it missed of it. Owner: `Jobs`. */
export interface JobSeen {
  /** Its `new` event was seen. */
  readonly published: boolean;
  /** How a minion came to run it, if the master did not publish it. */
  readonly origin?: 'schedule' | 'salt-call';
  readonly schedule?: string;
  /** As `Root.peer`. */
  readonly peer?: string;
  /** Its start or a return was read from one of Salt's stores, and so perhaps out of order. */
  readonly stored?: boolean;
  readonly saltSpan?: TraceParent;
  /** It is only known from the copy in a final return. */
  readonly rebuilt?: boolean;
  /** Some of its events were missed. */
  readonly gap?: boolean;
  /** Jobs that began before this time may belong to this run, although no dispatch of them was seen. */
  readonly dispatchesMissedUntil?: Micros;
  /** It continues a run that had timed out, for the nth time. */
  readonly resumed?: { readonly count: number; readonly root: Root };
}

/** The minions of a job. Owner: `NodeParts`. */
export interface JobNodes {
  readonly parts: ReadonlyMap<string, NodePart>;
  /** How many have no verdict. */
  readonly pending: number;
  /** A node returned that the publish did not list, as behind a syndic, so more may come. */
  readonly hasUnlisted?: boolean;
  /** A node returned after it had long ignored `find_job`. Only the final return can tell if that was in time. */
  readonly maybeLate?: boolean;
  /** The nodes of a batch that uses this jid for all of its slices, until the batch ends. */
  readonly batch?: readonly string[];
  /** Those of them that it had not reached when it ended. */
  readonly unreached?: readonly string[];
  /** A syndic has listed some of the nodes, and another may list more. */
  readonly hasSyndic?: boolean;
  /** On the first slice of a batch outside any orchestration, or of what may turn out to be one. */
  readonly commandBatch?: CommandBatch;
}

/** A batch outside any orchestration. */
export interface CommandBatch {
  /** What the whole batch is for. */
  readonly target?: string;
  /** The jid of its opening ping. */
  readonly ping?: string;
  /** How many nodes it has, over all slices. */
  readonly size: number;
  /** The nodes that missed its ping. Once it is certain, they are among the job's own. */
  readonly silent: readonly string[];
  /** Where each slice has its own jid: the nodes that answered the ping, and that no slice has reached. */
  readonly left: ReadonlySet<string>;
  /** The longest that it was idle before a slice, which is about its `--batch-wait`. */
  readonly pause: Micros;
  /** It began the moment that Salt was done with the ping. Any other is only certain once it has reached every node. */
  readonly prompt?: boolean;
  /** Until it is, the job is shown as any other. */
  readonly certain?: boolean;
  /** No further slice is waited for. */
  readonly ended?: boolean;
}

/** A job's parent and children. Owner: `Links`. */
export interface JobLinks {
  readonly parent?: ParentRef;
  /** The jobs that it started itself, as a runner may. */
  readonly calls: readonly string[];
}

/** An orchestration's steps. Owner: `Steps`. */
export interface JobSteps {
  readonly steps: readonly Step[];
  /** The Salt extension announces them. */
  readonly announced?: boolean;
}

/** The custom events of a job. Owner: `CustomEvents`. */
export interface JobEvents {
  readonly list: readonly CustomEvent[];
  /** How many came past the limit. */
  readonly dropped: number;
}

/** What has been exported of an open job. Owner: `Exports`. */
export interface JobExport {
  /** Its spans went ahead of its parent's. */
  readonly sent?: boolean;
  /** On a top-level job: the bytes of its trace so far. */
  readonly traceBytes?: number;
}

/** A job's part in a dispatch. A `probe` is Salt's ping before a batch. A `spare` matches too, but came second. */
export type Role = 'job' | 'probe' | 'spare';

/** A job's parent. It is a dispatch until the final return or the extension says which step that was. */
export type ParentRef = Readonly<
  | { by: 'dispatch'; orchestrationJid: string; dispatch: number; link: Link; role: Role }
  | { by: 'step'; run: string; step: string; link: Link; role: 'job' | 'probe' }
  | { by: 'caller'; job: string; link: Link }
>;

/** A step that the extension or the final return has named. Owner: `Steps`. */
export interface Step extends Readonly<StepIdentity> {
  readonly sls?: string;
  readonly target?: string;
  readonly start?: Micros;
  readonly end?: Micros;
  readonly timed?: boolean;
  readonly verdict?: Verdict;
  /** The nodes that it is going to reach. */
  readonly nodes?: readonly string[];
  readonly requires?: readonly string[];
  readonly conditional?: boolean;
  readonly metadata?: Fields;
  readonly changes?: Fields;
  readonly attempts?: number;
  /** The jid that its span id derives from. It is fixed once a job of the step has been exported. */
  readonly spanJid?: string;
  /** Owner: `Links`. */
  readonly jobs: readonly string[];
}

/** What a dispatch's event says. */
export type DispatchEvent = Readonly<Pick<Dispatched, 'at' | 'type' | 'name' | 'call' | 'split' | 'relayed'>>;

/** The `args` event that a step fires just before it starts a job. Owner: `Dispatches`. */
export interface Dispatch extends DispatchEvent {
  readonly orchestrationJid: string;
  /** Its position among the dispatches under that jid. */
  readonly index: number;
  readonly masters: readonly string[];
  /** The nested orchestration that most likely fired it, if the outermost did not. */
  readonly nestedRun?: string;
  /** It may be another attempt of the step before, and not a step of its own. */
  readonly maybeRetry: boolean;
  /** Nested runs with different metadata could each have fired it. */
  readonly metadataUnclear: boolean;
  /** A named step has taken over its jobs. */
  readonly claimed: boolean;
  /** As `Step.spanJid`. */
  readonly spanJid?: string;
  /** Owner: `Links`. */
  readonly jobs: readonly string[];
}

/** All that a top-level run and its nested runs fire under Salt's `orchestration_jid`. Owner: `OrchestrationJids`. */
export interface OrchestrationJid {
  readonly id: string;
  /** The run that it belongs to, or most likely does. */
  readonly owner: string;
  /** The other runs that it could belong to. */
  readonly candidates: readonly string[];
  /** The run's start was not seen, so `owner` is a placeholder until the final return. */
  readonly hasPlaceholder: boolean;
  readonly nestedRuns: readonly string[];
  /** Owner: `Dispatches`. */
  readonly dispatches: readonly Dispatch[];
  /** Owner: `CustomEvents`. */
  readonly events: readonly CustomEvent[];
}

/** What was said of a jid in the moment before its `new` event. Owner: `UpcomingJobs`. */
export interface UpcomingJob {
  readonly batch?: readonly string[];
  /** What the whole batch is for. */
  readonly target?: string;
  readonly targetDigest?: string;
  readonly run?: string;
  readonly step?: string;
}

/** What is kept of a job after its trace has closed, to know repeats and to place late returns. Owner: `Exports`. */
export interface ClosedJob {
  readonly jid: string;
  readonly root: Root;
  /** Whether it got a span. */
  readonly traced: boolean;
  readonly name: string;
  readonly start: Micros;
  readonly end: Micros;
  readonly metadata?: Fields;
  /** The nodes that returned, between newlines. */
  readonly returned: string;
  /** Only on a state job that some nodes have not returned to: where it lay in its run. */
  readonly place?: Readonly<Pick<JobInRun, 'orchestrations' | 'steps' | 'user'>>;
  /** Only on an orchestration that timed out: how often it had been resumed before. */
  readonly timesResumed?: number;
  /** If this jid is only an `orchestration_jid`: the run that it belonged to. */
  readonly run?: string;
}

/** How the events of a run's jobs reached the exporter. */
export interface Arrival {
  /** When the last came, on the exporter's clock. */
  lastMillis: number;
  /** As `JobSeen.stored`, of the run itself. */
  stored: boolean;
}

/** `jobs` are those of a run, itself first. */
export const arrivalOf = (jobs: readonly Job[]): Arrival => ({
  lastMillis: jobs.reduce((latest, job) => Math.max(latest, job.arrivedMillis - (job.silentBeforeMillis ?? 0)), 0),
  stored: jobs[0]?.seen.stored === true,
});

/** Whether a job has all its returns. */
export const isFinished = ({ call, nodes, verdict }: Job): boolean =>
  call.client === 'minion' ? nodes.pending === 0 && !nodes.batch : verdict !== undefined;

/** The batch that a job is the first slice of, unless an orchestration's step has since claimed the job. */
export const batchOf = ({ links, nodes }: Job): CommandBatch | undefined =>
  links.parent ? undefined : nodes.commandBatch;

/** The nodes that a batch has not reached. */
export const unreachedByBatch = ({ nodes }: Job): string[] =>
  [...(nodes.batch ?? nodes.unreached ?? nodes.commandBatch?.left ?? [])].filter((node) => !nodes.parts.has(node));

/** How long an idle batch may take to send its next slice. Before Salt 3008, nothing says that it has stopped. */
export const sliceWait = ({ pause }: CommandBatch): Micros => 65 * SECOND + 2 * pause;

/** Whether a job has started others that are not just its own further slices. */
export const hasCalls = (job: Job): boolean => job.links.calls.length > 0 && !batchOf(job);

/** Whether a node's return to a closed job has been seen. */
export const hasReturned = (closed: ClosedJob | undefined, node: string): boolean =>
  closed?.returned.includes(`\n${node}\n`) === true;

/** A job's part in its step or dispatch. */
export const roleOf = ({ links: { parent } }: Job): Role | undefined =>
  parent?.by === 'caller' ? undefined : parent?.role;

/** How sure a job's parent is. */
export const linkOf = (job: Job): Link | undefined => job.links.parent?.link;

/** The name that people know a job by. */
export const slsOrFunction = ({ call }: Job): string => call.sls ?? call.function;

/** Among the jobs of a batch: the nodes that its probe found, and that no slice has reached yet. */
export function unreachedNodes(jobs: readonly Job[]): string[] {
  const probes = jobs.filter((job) => roleOf(job) === 'probe');
  const slices = jobs.filter((job) => roleOf(job) !== 'probe');
  const replied = (probe: Job): string[] =>
    [...probe.nodes.parts.values()].filter((part) => part.verdict?.result !== 'no_return').map((part) => part.node);
  const fleet = slices.find((job) => job.nodes.batch)?.nodes.batch ?? probes.flatMap(replied);
  if (fleet.length === 0) return [];
  const reached = new Set(slices.flatMap((job) => [...job.nodes.parts.keys()]));
  return [...new Set(fleet)].filter((node) => !reached.has(node));
}
