/** What the pipeline hands on, and to whom. */
import type { Findings } from '../contract/findings.ts';
import type { Steps } from '../lockstep.ts';
import type { ErrorStage } from '../metrics/health.ts';
import type { NodeRow } from '../contract/runs.ts';
import type { LateReturn, TraceChunk } from '../runs/listener.ts';
import type { Arrival, Job } from '../runs/state/records.ts';
import type { CustomEvent, Sighted } from '../salt/facts.ts';
import type { SharedTraces } from '../traces/shared-traces.ts';
import type { Span } from '../traces/span.ts';
import type { PlainReturn } from '../trees/job-results.ts';
import type { NodePart } from '../trees/node-part.ts';
import type { StateRun } from '../trees/state-run.ts';
import type { Trace } from '../trees/tree.ts';

/** A top-level job or run that is over. */
export interface ClosedTrace {
  trace: Trace;
  arrival: Arrival;
  /** False where `--trace-jobs` gives it no spans. */
  traced: boolean;
  /** As `StateRun.imported`. */
  imported?: boolean;
  /** Only an orchestration, a state run or a job with children has findings, and a row for each node. */
  findings?: Findings;
  rows?: NodeRow[];
}

/** A consumer of the pipeline's results. If one of its methods throws, the other outputs are not affected. */
export interface Output {
  /** What its errors are counted under. */
  stage: ErrorStage;
  /** A job was published to so many more nodes, or began on the master. `first` is false for a further slice. */
  jobStarted?(job: Job, nodes: number, first: boolean): void;
  nodeReturned?(job: Job, part: NodePart): void;
  /** A node returned after Salt, or Saltscope, had stopped waiting for it. `spans` are those that it got at once. */
  returnedLate?(late: LateReturn, spans: readonly Span[]): void;
  /** A node's return had states. It comes at once, and whatever the trace budget and `--trace-jobs` say. */
  stateRunEnded?(stateRun: StateRun): void;
  /** A node's return had no states. It too comes at once. */
  plainReturned?(returned: PlainReturn): void;
  minionsSeen?(fact: Sighted, master: string): void;
  /** A custom event was fired, in a run or not. A repeated event comes again. */
  eventFired?(event: CustomEvent, master: string): void;
  traceClosed?(closed: ClosedTrace): void;
  /**
   * A part of a trace can no longer change, and these are its spans, if it has any. The last follows `traceClosed`.
   * The steps that it gives are all taken before the next write.
   */
  chunkExported?(chunk: TraceChunk, spans: readonly Span[], findings: Findings | undefined): Steps | undefined;
}

/** Where spans go. */
export interface SpanOutput {
  /** The size limit of one trace. */
  budgetBytes: number;
  /** What has been sent to callers' traces. Without it, that is only kept in memory. */
  sharedTraces?: SharedTraces;
  /** Takes spans of one trace. It tells `onError` of each that a bug makes it lose. */
  write(spans: Span[], onError: (error: unknown) => void): void;
}
