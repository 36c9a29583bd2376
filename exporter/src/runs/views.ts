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
  /** For a waiting node: the step that comes first, or `earlier batches`. */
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

/** Why a run failed or was slow. */
export interface Findings {
  /** The earliest failure that was not itself caused by another. */
  firstFailure: { step: string | null; node: string | null; state: string | null; reason: string } | null;
  /** Nodes that failed the same way, earliest first. `nodes` holds the first few of `count`. */
  failures: { step: string | null; state: string | null; reason: string; count: number; nodes: string[] }[];
  /** The step that ran because of the failure. `certain` is false where only its order and name suggest that. */
  rollback: { step: string; status: Status; certain: boolean } | null;
  /** The IDs of the steps that decided how long the run took. */
  criticalPath: string[];
  /** For each step on that path, the node and states that decided its length, and how long other nodes only waited. */
  criticalSteps: {
    step: string;
    seconds: number;
    node: string | null;
    states: { state: string; seconds: number }[];
    waitedSeconds: number;
  }[];
  /** Nodes much slower than their peers on the same step. */
  stragglers: { node: string; step: string | null; state: string | null; seconds: number; peerSeconds: number }[];
  /** What differs from earlier runs of the same orchestration. */
  differences: {
    kind: 'slower' | 'new_failure';
    step: string | null;
    state: string | null;
    seconds: number | null;
    usualSeconds: number | null;
  }[];
}

/** A run with its steps. */
export interface RunDetail extends RunSummary {
  steps: StepView[];
  findings: Findings;
}
