import type { Steps } from '../lockstep.ts';
import type { Call, CustomEvent, Fields, Sighted } from '../salt/facts.ts';
import type { PlainReturn } from '../trees/job-results.ts';
import type { LateResult } from '../trees/late-returns.ts';
import type { NodePart } from '../trees/node-part.ts';
import type { StateRun } from '../trees/state-run.ts';
import type { Root, Trace } from '../trees/tree.ts';
import type { Limit } from './settings.ts';
import type { Arrival, Job } from './state/records.ts';

/** A finished part of a trace. Its branches that are marked as sent have been exported before. */
export interface TraceChunk extends Trace {
  parentSpanId?: string;
  /** The bytes of this trace that have been exported so far. */
  bytesSent: number;
  /** It comes after its run had timed out. */
  late: boolean;
  /** It holds the top of the trace, and nothing follows it. */
  last?: boolean;
}

/** The rest of a trace whose jobs have left the tracker. */
export interface LastChunk extends TraceChunk {
  arrival: Arrival;
}

/** A return that came after Salt, or Saltscope, had stopped waiting for it. */
export interface LateReturn extends LateResult {
  root: Root;
  call: Readonly<Call>;
  metadata?: Fields;
  /** Its job's spans were exported without it, and it gets one of its own. */
  needsSpan: boolean;
  /** Its run has closed, so no tree has it yet. */
  closed: boolean;
}

/** Receives the results of the correlation. A repeated event never reaches it. */
export interface Listener {
  /** A job was published to so many more nodes, or began on the master. `first` is false for a further slice. */
  jobStarted(job: Job, nodes: number, first: boolean): void;
  nodeReturned(job: Job, part: NodePart): void;
  /** `build` gives a return's states, and only works during this call. */
  stateRunEnded(jid: string, build: () => StateRun): void;
  plainReturned(returned: PlainReturn): void;
  minionsSeen(fact: Sighted, master: string): void;
  /** Unlike the others, this is called again for a repeated event. */
  eventFired(event: CustomEvent, master: string): void;
  /** A step's job is finished ahead of its run. It gives the bytes of the trace's budget that its spans took. */
  chunkReady(chunk: TraceChunk): number;
  /**
   * A top-level job or run is over. `traced` is false where `--trace-jobs` gives it no spans. Between the steps of a
   * large one, the other methods may be called for other runs.
   */
  traceClosed(last: LastChunk, traced: boolean): Steps;
  returnedLate(late: LateReturn): void;
  refused(limit: Limit): void;
  /** A bug threw while this job was being closed or turned into a tree. The other jobs are not affected. */
  failed(jid: string, error: Error): void;
}
