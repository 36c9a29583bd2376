import type { Micros } from '../salt/clock.ts';
import type { CustomEvent, State } from '../salt/facts.ts';
import type { StateCounts, Verdict } from '../salt/verdict.ts';

/** What a node's answer left behind. */
export interface NodeResult {
  end: Micros;
  verdict: Verdict;
  counts?: StateCounts;
  /** The states that were kept, in the order that they ran. */
  states?: State[];
}

/** One minion's part in a job. It runs until it has a verdict. */
export interface NodePart extends Partial<NodeResult> {
  node: string;
  start: Micros;
  /** From progress events, while it runs. */
  progress?: { done: number; total?: number; last: string; at: Micros; failed?: State };
  events?: CustomEvent[];
  /** Its answer, which came after Salt had given up on it. */
  late?: NodeResult;
  /** Since when a `find_job` for it has gone unanswered. */
  askedAt?: Micros;
  mark?: Micros;
}
