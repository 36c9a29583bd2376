import type { Micros } from '../salt/clock.ts';
import type { Fields, Sighted } from '../salt/facts.ts';
import type { NodePart, NodeResult } from '../trees/node-part.ts';
import type { Root, Trace } from '../trees/tree.ts';
import type { Job } from './model.ts';
import type { Limit } from './settings.ts';

/** A finished part of a trace. Branches of it that are marked as sent have gone before. */
export interface TraceChunk extends Trace {
  parentSpanId?: string;
  /** The bytes of this trace that have been sent so far. */
  spent: number;
  /** It comes after its run was given up. */
  late: boolean;
  /** It holds the top of the trace, and nothing is to follow. */
  last?: boolean;
}

/** An answer that came after its job's span had gone. */
export interface LateReturn {
  root: Root;
  jid: string;
  node: string;
  start: Micros;
  result: NodeResult;
  metadata?: Fields;
}

/** What the correlation tells of. Repeats of an event never reach it. */
export interface Listener {
  /** Sends spans, and says how many bytes of the trace's budget they took. For the last chunk, nothing reads that. */
  send(chunk: TraceChunk): number;
  sendLate(answer: LateReturn): void;
  /** A top-level job or run is over. `traced` is false where `--trace-jobs` gives it no trace. */
  closed(trace: Trace, traced: boolean): void;
  /** A job was published to so many more nodes, or began on the master. `first` is false for a further slice. */
  started(job: Readonly<Job>, nodes: number, first: boolean): void;
  answered(job: Readonly<Job>, part: Readonly<NodePart>): void;
  sighted(fact: Sighted, master: string): void;
  refused(limit: Limit): void;
}
