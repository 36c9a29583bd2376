/** What people and programs are shown of a run. Times are milliseconds since the epoch, and what is unknown is null. */

/** Where a run, step or node stands: not begun, under way, or its result. */
export type Status = 'waiting' | 'running' | 'success' | 'failure' | 'skip' | 'no_return' | 'incomplete';

/** A top-level orchestration, or a state run outside one. */
export interface RunSummary {
  /** The jid that its caller got. */
  jid: string;
  traceId: string;
  kind: 'orchestration' | 'job';
  /** Its SLS, or else its function. */
  name: string;
  master: string;
  user: string | null;
  /** The node that its pillar names. */
  node: string | null;
  metadata: Record<string, string | number | boolean>;
  dry: boolean;
  /** Some of its events were missed. */
  gap: boolean;
  status: Status;
  reason: string | null;
  startTime: number;
  endTime: number | null;
  /** When earlier runs suggest that it will end. Null with no history, and once it has ended. */
  expectedEndTime: number | null;
  currentStep: string | null;
  nodeCounts: Record<Status, number>;
}

/** A step, with the steps of its nested orchestration inside. */
export interface StepView {
  /** Its ID. Until stock Salt's final return, that is taken from the last run, or else is its name. */
  id: string;
  /** The state function, such as `salt.state`. */
  function: string;
  target: string | null;
  status: Status;
  /** It is yet to come, and is only known from the last run of the same orchestration. */
  expected: boolean;
  reason: string | null;
  startTime: number | null;
  endTime: number | null;
  /** How long it took in earlier runs, at the median. */
  usualSeconds: number | null;
  /** Null until it is certain. */
  spanId: string | null;
  /** The IDs of the steps that it waits for. Only the Salt extension tells. */
  requires: string[];
  steps: StepView[];
}

/** One node in one run. */
export interface NodeRow {
  node: string;
  /** The jid of the top-level run. */
  run: string;
  orchestration: string;
  master: string;
  traceId: string;
  spanId: string | null;
  /** A node that failed stays failed, even while a later step runs on it. */
  status: Status;
  /** The step that failed on it, or that it is in, waits to start, or did last. */
  step: string | null;
  /** In that step. Both are null when Salt does not say: for a running state job, without `state_events`. */
  statesDone: number | null;
  statesTotal: number | null;
  /** The state that it finished last, while it runs. */
  lastState: string | null;
  /** It runs states, and Salt has reported none of them so far. */
  silent: boolean;
  reason: string | null;
  /** For a waiting node: the step that comes first, `earlier batches`, or `its job` in a step that has sent none. */
  waitingFor: string | null;
  /** That it waits is only known from the last run of the same orchestration. */
  expected: boolean;
  /** Each step that reaches this node, in order. */
  segments: { step: string; status: Status }[];
  /** Its latest high-level event. */
  event: { name: string; time: number } | null;
  startTime: number | null;
  endTime: number | null;
}

/** Something that happened on a node. Steps and custom events are high-level; jobs and states are low-level. */
export interface NodeEvent {
  level: 'high' | 'low';
  kind: 'step' | 'event' | 'job' | 'state';
  name: string;
  time: number | null;
  /** Null if it still runs, has no length, or Salt gave none. */
  seconds: number | null;
  /** Null for a custom event. */
  status: Status | null;
  /** `changed`, `unchanged`, `would_change`, `blocked`, `answered_late` and so on. */
  outcome: string | null;
  reason: string | null;
  spanId: string | null;
}

/** Says where in a run a finding lies. */
export interface Nested {
  /** The IDs of the steps that nest its step, outermost first. Absent at the top. */
  within?: string[];
}

/** The earliest failure that was not itself caused by another. */
export interface FirstFailure extends Nested {
  step: string | null;
  node: string | null;
  state: string | null;
  reason: string;
}

/** Nodes that failed the same way. */
export interface FailureGroup extends Nested {
  step: string | null;
  state: string | null;
  /** In the words of the node that failed first. */
  reason: string;
  /** `failure`, `no_return` or `incomplete`. */
  result: Status;
  /** Its step passed all the same, as with `allow_fail`. */
  tolerated: boolean;
  /** How many nodes. It is 0 for a failure on the master. */
  count: number;
  /** The first few of them. */
  nodes: string[];
}

/** The step that was to answer the first failure. */
export interface Rollback extends Nested {
  step: string;
  /** `skip` if it did not run. */
  status: Status;
  /** False where only its name and order, or an earlier run, suggest that it is a rollback. */
  certain: boolean;
}

/** A step on the critical path that nests no other. */
export interface CriticalStep extends Nested {
  step: string;
  seconds: number;
  /** The node that took longest. */
  node: string | null;
  /** How many nodes it ran on. */
  nodes: number;
  /** That node's slowest states. */
  states: { state: string; seconds: number }[];
  /** How long the other nodes only waited, at the median. */
  waitedSeconds: number;
}

/** A node much slower than its peers on the same step. */
export interface Straggler extends Nested {
  node: string;
  step: string | null;
  /** The state in which it lost the time, if one stands out. */
  state: string | null;
  seconds: number;
  /** How long its peers took, at the median. */
  peerSeconds: number;
}

/** A step or state that went otherwise than in earlier runs of the same orchestration. */
export interface Difference extends Nested {
  kind: 'slower' | 'new_failure';
  step: string | null;
  state: string | null;
  /** Null for a new failure. */
  seconds: number | null;
  /** Null also for a state that is new, or was too quick to be remembered. */
  usualSeconds: number | null;
}

/** Why a run failed or was slow. */
export interface Findings {
  firstFailure: FirstFailure | null;
  /** Earliest first, and the tolerated ones last. */
  failures: FailureGroup[];
  rollback: Rollback | null;
  /** The IDs of the steps that decided how long the run took, each before those nested in it. */
  criticalPath: string[];
  criticalSteps: CriticalStep[];
  stragglers: Straggler[];
  differences: Difference[];
}

/** A run with its steps. */
export interface RunDetail extends RunSummary {
  steps: StepView[];
  findings: Findings;
}
