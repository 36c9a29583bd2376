import { type Micros, SECOND } from '../salt/clock.ts';
import type { Call, Fields, StateColumns } from '../salt/facts.ts';
import { changesPackages } from '../salt/packages.ts';
import type { Verdict } from '../salt/verdict.ts';
import { type Trace, userOf, type WorkTree } from './tree.ts';

/** Where a state job lies in its run. Until the run has closed, that can be a guess. */
export interface JobInRun {
  jid: string;
  /** The jid of the top-level run, which for a job on its own is `jid`. */
  run: string;
  /** Empty for an imported job. */
  traceId: string;
  /** The names of the orchestrations around it, outermost first. A job on its own has only its own name. */
  orchestrations: string[];
  /** The IDs of the steps around it, outermost first. */
  steps: string[];
  /** Who started the top-level run. */
  user?: string;
  /** Its own and what it inherits. */
  metadata?: Fields;
}

/** One node's return of a state job, with all of its states, or with the error that came in their place. */
export interface StateRun {
  job: JobInRun;
  node: string;
  master: string;
  /** When the node returned. */
  time: Micros;
  /** The job's function, such as `state.apply`. */
  function?: string;
  /** The SLS files that the call names, between commas, or `highstate`. Absent if it names none, as `state.single`. */
  sls?: string;
  /** The environment that the call names, if it names one. */
  saltenv?: string;
  /** Its call made it a dry run. In a real run, a state with its own `test: True` has the outcome `would_change`. */
  dry: boolean;
  /** The minion's scheduler started it. */
  scheduled?: boolean;
  /** The call gave a pillar of its own. */
  inlinePillar?: boolean;
  /** No state ran, as when an SLS or the pillar does not render. `verdict` says why, and `results` is empty and partial. */
  didNotCompile?: boolean;
  /** It applied the whole top file, so a state that it lacks is no longer meant for this node. */
  highstate: boolean;
  /** The call left some states out, so even a highstate says nothing of those that it lacks. */
  excludes?: boolean;
  /** The call has `terse`, so `results` is partial, and the states that it lacks changed nothing. */
  terse?: boolean;
  /** It came off the bus, in order, so it is the node's newest return whatever its stamp says. */
  live?: boolean;
  /** It comes from an import of the job cache, so it is long over, and nobody is to be told of it. */
  imported?: boolean;
  /** As `Root.peer`. */
  peer?: string;
  verdict: Verdict;
  results: StateColumns;
  /** It is the copy in an orchestration's final return, so `time` is an estimate and the jid may be made up. */
  copy: boolean;
  /** The same return has come before, as a copy or as the original. It adds a jid to history, and counts nowhere. */
  repeat?: boolean;
  /** Its first state's own start, as a time of day. It tells a copy and its original from other returns of the node. */
  fingerprint?: Micros;
}

/** A fingerprint is a time of day, so it tells returns apart only for so long. */
export const SAME_RETURN_WITHIN: Micros = 86_400 * SECOND;

type Account = { time: Micros; copy: boolean | number };

/**
 * Whether two accounts with the same node and fingerprint, and with different jids, are of one return. The tracker asks
 * this of the returns that it remembers, and history of those on disk, which outlast a restart.
 */
export const isSameReturn = (a: Account, b: Account): boolean =>
  Boolean(a.copy || b.copy) && Math.abs(a.time - b.time) < SAME_RETURN_WITHIN;

/** Whether a call applies the whole top file. `state.sls highstate` applies a file of that name. */
export const isHighstate = (call: Pick<Call, 'sls' | 'function'>): boolean =>
  call.sls === 'highstate' && !call.function.includes('.sls');

/** The final place of each job of a closed run that has states or can change packages. */
export function jobsInRun(trace: Trace): JobInRun[] {
  const { root, tree } = trace;
  const traceId = tree.untraced ? '' : trace.traceId;
  const user = userOf(tree);
  const visit = (work: WorkTree, above: string[], steps: string[]): JobInRun[] => {
    const orchestrations = work === tree || work.kind === 'orchestration' ? [...above, work.name] : above;
    if (work.kind === 'orchestration') {
      return work.steps.flatMap(({ id, children }) =>
        children.flatMap((child) => visit(child, orchestrations, [...steps, id])),
      );
    }
    const { jid, metadata } = work;
    const hasStates =
      work.call.runsStates || changesPackages(work.call.function) || work.nodes.some(({ counts }) => counts);
    const own = hasStates ? [{ jid, run: root.jid, traceId, orchestrations, steps, user, metadata }] : [];
    return [...own, ...work.children.flatMap((child) => visit(child, orchestrations, steps))];
  };
  return visit(tree, [], []);
}
