/**
 * What Saltscope keeps of Salt's events. This is the list of allowed fields: whatever is exported or stored comes from
 * these types, and their text is already scrubbed.
 *
 * A fact's functions read from the event's payload, so they work only until the source delivers its next event.
 */
import type { Interval, Micros } from './clock.ts';
import type { Invented } from './saved-notes.ts';
import type { StateCounts, Verdict } from './verdict.ts';

/** Flat, scrubbed keys and values. */
export type Fields = Record<string, string | number | boolean>;

/** A span of someone else's trace, from a W3C `traceparent`. */
export interface TraceParent {
  traceId: string;
  spanId: string;
}

/** Who does a job: minions, or the master itself. */
export type Client = 'minion' | 'runner' | 'wheel';

/** What a job was asked to do. */
export interface Call {
  client: Client;
  function: string;
  /** The SLS files of a state run or an orchestration. */
  sls?: string;
  /** The packages or the service that a `pkg.*` or `service.*` job is for, between commas. */
  subject?: string;
  /** The environment that a state job's call names. */
  saltenv?: string;
  runsStates: boolean;
  isOrchestration: boolean;
  user?: string;
  target?: string;
  /** The call asks for a dry run. Nothing else makes one: a state with its own `test: True` leaves the run real. */
  dry: boolean;
  /** It leaves some states out, by `exclude` or `whitelist`. */
  excludes?: boolean;
  /** With `terse`, a return leaves out the states that changed nothing. */
  terse?: boolean;
  /** A state job was given a pillar in its arguments. */
  inlinePillar?: boolean;
  /** A private digest of the function and its arguments. Compare calls with `hasSameArguments`. */
  digest: string;
  targetDigest?: string;
  /** Targeted by a list of minions, as the slices of a batch are. */
  byList?: boolean;
  /** The jid under which an orchestration's steps will be dispatched, if its caller chose one. */
  orchestrationJid?: string;
  /** Started by a step of another orchestration. */
  nested?: boolean;
  /** The node that an orchestration's pillar names. */
  node?: string;
  /** Private digests of the values in an orchestration's pillar, among which its targets may be. */
  hints?: string[];
  /** Functions that the arguments name, and that this job may therefore start. */
  mentions?: string[];
  /** The tag that an `event.send` runner fires. */
  sends?: string;
  metadata?: Fields;
  traceParent?: TraceParent;
  /** The arguments that the settings opt in. */
  arguments?: Fields;
  invented?: Invented;
}

/** One state on one node. */
export interface State extends Interval {
  id: string;
  name: string;
  function: string;
  sls?: string;
  order: number;
  /** False if Salt gave no duration. The state then has no length, which does not mean that it took no time. */
  timed: boolean;
  verdict: Verdict;
  /** The changes that the settings opt in. */
  changes?: Fields;
  /** It is one of several that `names:` makes of one ID, so only its name tells it from the others. */
  sharesId?: boolean;
  /** How often Salt tried it. Absent if that was once. */
  attempts?: number;
}

/** What a state is known by in history. */
export interface StateKey {
  /** A digest of its SLS, ID and function, and of its name if it shares those. See `withKeys`. */
  key: string;
  sls?: string;
  id: string;
  function: string;
  name: string;
  /** Other states of its return have the same SLS, ID and function, as those that `names:` makes do. */
  sharesId?: boolean;
}

/** The states of a return, in the order that they ran. Returns with the same states mostly share one object. */
export interface StateList {
  /** A digest of the keys and names, in order. */
  digest: string;
  states: readonly StateKey[];
}

/** `pkg` is the system's own. */
export type PackageManager = 'pkg' | 'pip' | 'chocolatey';

/** A package that was changed or listed. A version is empty where the package was not installed. */
export interface PackageChange {
  name: string;
  /** Null where Salt does not say. */
  old: string | null;
  new: string;
  /** Absent for `pkg`. */
  manager?: Exclude<PackageManager, 'pkg'>;
}

/** What one node calls a state, where the list says otherwise. */
export interface OwnName {
  index: number;
  /** The name in Salt's key for the state. */
  name: string;
  /** The ID and name in the state's return, if it rewrote either. */
  returned?: { id: string; name: string };
}

/** What more there is to say of a state that is not `unchanged`, or that was retried. */
export interface StateDetail {
  index: number;
  verdict: Verdict;
  /** The top-level keys of Salt's `changes`. A state that failed can have some too. */
  changed: string[];
  packages: PackageChange[];
  /** The changes that the settings opt in. */
  changes?: Fields;
  /** How often Salt tried it. Absent if that was once. */
  attempts?: number;
}

/**
 * Every state of one return, and the time that they took up. It is plain data, which outlives the event and can be posted
 * to another thread.
 */
export interface StateColumns extends Interval {
  /** Its names may be those of another node. `keyAt` and `stateAt` give this node's. */
  list: StateList;
  /** Positions in `STATE_OUTCOMES`. */
  outcomes: Uint8Array;
  /** On the master's clock. A minion's clock can put a state outside its job, which `intervalAt` corrects. */
  starts: Float64Array;
  /** In microseconds. NaN where Salt gave none. */
  durations: Float64Array;
  /** In the list's order. */
  names: OwnName[];
  /** In the list's order. */
  details: StateDetail[];
  /** The first few that its states returned, scrubbed. History does not keep them: a run's findings do. */
  warnings?: { index: number; text: string }[];
  /** The return or the saved output leaves some states out. */
  partial: boolean;
}

/** What is kept of the value that a plain job returned. It is plain data. */
export interface ReturnContents {
  /** The packages that it changed, or all that are installed. */
  packages?: { list: PackageChange[]; isListing: boolean };
}

/** One node's return to a job. */
export interface MinionReturn {
  verdict: Verdict;
  contents?: ReturnContents;
  counts?: StateCounts;
  /** All of its states, placed on the master's clock between the instants that it is first given. */
  columns?: (notBefore: Micros | undefined, end: Micros) => StateColumns;
  /** The first state's own start time, which tells this return from the node's return to an identical job. */
  fingerprint?: () => Micros | undefined;
}

/** What is known of a step before it runs. */
export interface StepIdentity {
  /** It is the same in the extension's events and in the final return. */
  key: string;
  id: string;
  name: string;
  /** The state function, such as `salt.state` or `cmd.run`. */
  function: string;
}

/** A step, as an orchestration's final return has it. */
export interface StepReport extends State, StepIdentity {
  jid?: string;
  /** The copies of its nodes' returns. */
  returns: () => Map<string, MinionReturn>;
  /** The copy of its nested orchestration's return. */
  nested: () => RunReport | undefined;
}

/** The return of a runner or wheel job. An orchestration's has steps. */
export interface RunReport {
  verdict: Verdict;
  steps: (notBefore: Micros | undefined, end: Micros) => StepReport[];
}

/** An event that a user's state, runner or reactor fired. */
export interface CustomEvent {
  tag: string;
  at: Micros;
  /** The minion that sent it, or the node that an event of the master says it is about. */
  node?: string;
  /** The ID of the state whose `fire_event` it is. */
  state?: string;
  /** A milestone's message. */
  message?: string;
  /** The data that the settings opt in. */
  data?: Fields;
}

interface About {
  jid: string;
  at: Micros;
}

/** A job was published, or a runner or wheel job began. */
export interface Started extends About {
  kind: 'started';
  call: Call;
  nodes: string[];
  /** Salt's own span for the publish, where its tracing is on. */
  saltSpan?: TraceParent;
}

/** A minion returned. */
export interface Returned extends About {
  kind: 'returned';
  node: string;
  result: MinionReturn;
  /** The minion's account of the call, for a job whose start was not seen. */
  call: () => Call;
  /** How the minion came to run it, if no publish did. */
  origin?: 'schedule' | 'salt-call';
  schedule?: string;
  /** The process on the minion that ran a scheduled job. */
  pid?: number;
  metadata?: () => Pick<Call, 'metadata' | 'traceParent'>;
  /** It only says that this very job is already running. */
  echo: boolean;
  /** The jids of the jobs that it says it has killed. */
  killed?: string[];
  grains?: Sighted['grains'];
}

/** A runner or wheel job returned. */
export interface Ended extends About {
  kind: 'ended';
  call: Call;
  report: RunReport;
}

/** A step is about to start a job. `jid` is the outermost orchestration's, or one made up for it. */
export interface Dispatched extends About {
  kind: 'dispatched';
  type: 'state' | 'function' | 'runner' | 'wheel';
  /** The step's name for `state`, and the function for the rest. */
  name: string;
  call: Call;
  /** Salt first probes the target, then sends the job to lists of minions. */
  split?: 'batch' | 'subset';
  /** A cluster peer repeated it. */
  relayed: boolean;
}

/** A minion finished one state. */
export interface Progressed extends About {
  kind: 'progressed';
  node: string;
  /** The state's position and ID, and whether it failed. */
  order: number;
  id: string;
  failed: boolean;
  state: () => State;
  total?: number;
  event?: CustomEvent;
}

/** Salt asked these nodes whether a job still runs, or one said that it does. */
export interface Polled extends About {
  kind: 'asked' | 'alive';
  nodes: string[];
}

/** A batch that keeps one jid for all of its slices began, with these nodes, or ended. */
export interface Batched extends About {
  kind: 'batched';
  nodes: string[];
  over: boolean;
  /** What the whole batch is for. */
  target: Pick<Call, 'target' | 'targetDigest'>;
}

/** A syndic named the minions behind it that a job is for. */
export interface Listed extends About {
  kind: 'listed';
  nodes: string[];
}

/** A custom event was fired. */
export interface Fired {
  kind: 'fired';
  at: Micros;
  event: CustomEvent;
  /** The jids in its tag and its data. */
  jids: string[];
  fromMinion: boolean;
}

/** A step that the extension says will run. */
export interface PlannedStep extends StepIdentity {
  target?: string;
  nodes: string[];
  /** The keys of the steps that it waits for. */
  requires: string[];
  /** It runs only on another's failure or changes. */
  conditional: boolean;
}

/** The extension announced an orchestration's plan, a step's start or end, or the job that a step started. */
export type Announced = About & { kind: 'announced' } & (
    | { what: 'plan'; steps: PlannedStep[]; metadata?: Fields; traceParent?: TraceParent }
    | { what: 'start'; step: StepIdentity; metadata?: Fields }
    | { what: 'job'; step: StepIdentity; job: string }
    | { what: 'end'; step: StepIdentity; verdict: Verdict }
  );

/** A sign of life from minions, or a change to their keys. */
export interface Sighted {
  kind: 'sighted';
  at: Micros;
  nodes: string[];
  how: 'beacon' | 'presence' | 'start' | 'grains' | 'accepted' | 'pending' | 'denied' | 'rejected' | 'removed';
  /** The minion has just authenticated with its accepted key. `salt-key` can also accept that of a minion that is down. */
  isLogin?: boolean;
  grains?: { saltVersion?: string; os?: string };
}

/** Everything that an event can mean. */
export type Fact = (
  Started | Returned | Ended | Dispatched | Progressed | Polled | Batched | Listed | Fired | Announced | Sighted
) & {
  /** The master of a cluster on which the event was fired, if that is another than the one that was read. */
  peer?: string;
};
