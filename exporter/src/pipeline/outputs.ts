/** What the pipeline hands on, and to whom. */
import type { Findings } from '../findings/views.ts';
import type { ErrorStage } from '../metrics/health.ts';
import type { LateReturn } from '../runs/listener.ts';
import type { Job } from '../runs/state/records.ts';
import type { Sighted } from '../salt/facts.ts';
import type { Span } from '../traces/span.ts';
import type { NodePart } from '../trees/node-part.ts';
import type { StateRun } from '../trees/state-run.ts';
import type { Trace } from '../trees/tree.ts';

/** A top-level job or run that is over. */
export interface ClosedTrace {
  trace: Trace;
  /** False where `--trace-jobs` gives it no spans. */
  traced: boolean;
  /** Only an orchestration, a state run or a job with children has findings. */
  findings?: Findings;
}

/** A consumer of the pipeline's results. If one of its methods throws, the other outputs are not affected. */
export interface Output {
  /** What its errors are counted under. */
  stage: ErrorStage;
  /** A job was published to so many more nodes, or began on the master. `first` is false for a further slice. */
  jobStarted?(job: Job, nodes: number, first: boolean): void;
  nodeReturned?(job: Job, part: NodePart): void;
  /** A node returned after Salt, or Saltscope, had stopped waiting for it. */
  returnedLate?(late: LateReturn): void;
  /** A node's return had states. It comes at once, and whatever the trace budget and `--trace-jobs` say. */
  stateRunEnded?(stateRun: StateRun): void;
  minionsSeen?(fact: Sighted, master: string): void;
  traceClosed?(closed: ClosedTrace): void;
}

/** Where spans go. */
export interface SpanOutput {
  /** The size limit of one trace. */
  budgetBytes: number;
  /** Takes spans of one trace. */
  write(spans: Span[]): void;
  /** Lets a trace's last spans be built a little later. Closing a large trace and building them each take long. */
  defer?(build: () => void): void;
}
