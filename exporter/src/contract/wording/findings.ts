/**
 * The wording of findings, shared by span attributes, `explain` and the Grafana panel, which only lay it out.
 * It runs in the browser, so it must import no library.
 */
import type { Status } from '../runs.ts';
import type {
  CriticalStep,
  Difference,
  FailureGroup,
  LaterStep,
  NodeList,
  PendingChange,
  Retry,
  Rollback,
  SlowStart,
  StateWarning,
  Straggler,
} from '../findings.ts';
import { formatSeconds } from './durations.ts';

/** One finding in words. The parts that do not apply are absent or empty. */
export interface FindingText {
  /** The kind of finding, where its list holds several kinds. */
  label?: string;
  /** The node's name, or how many nodes there are. */
  subject?: string;
  /** The steps and the state, outermost first. */
  location?: string;
  detail?: string;
  /** The nodes that it holds for, if they are to be listed beside it. */
  nodes?: NodeList;
}

/** Formats a duration in seconds. */
export type FormatSeconds = (seconds: number) => string;

/** A shorter wait is Salt's own jitter, and is not shown. */
export const MIN_WAIT_SECONDS = 0.05;

/** The command that lists the findings which did not fit elsewhere. */
export const EXPLAIN_FULL = 'saltscope explain --full';

/** Stands beside a reason, in place of the stderr that was left out. */
export const STDERR_OMITTED = 'stderr needs --export-change stderr on the exporter';

const OUTCOMES: Record<Status, string> = {
  waiting: 'waiting',
  running: 'running',
  success: 'succeeded',
  failure: 'failed',
  skip: 'did not run',
  no_return: 'did not return',
  incomplete: 'did not finish',
};

/** Joins steps, nodes and states, outermost first, and leaves out the unknown ones. */
export const joinPath = (...names: (string | null | undefined)[]): string => names.filter(Boolean).join(' › ');

/** The steps and the state of a finding, outermost first. */
export const locationOf = (at: { within?: string[]; step: string | null; state?: string | null }): string =>
  joinPath(...(at.within ?? []), at.step, at.state);

/** A finding on one line. */
export const findingLine = ({ label, subject, location, detail }: FindingText): string =>
  [label, subject, location, detail].filter(Boolean).join(': ');

/** Ends a list that was cut: how many items are left out, and how to see them. */
export const moreLine = (count: number, command?: string): string => `… ${count} more${command ? `: ${command}` : ''}`;

/** Such as "1,200". Small counts skip `toLocaleString`, which is slow to load. */
export const countText = (count: number): string => (count < 1000 ? String(count) : count.toLocaleString('en'));

/** Such as "1 node" or "1,200 nodes". */
export const nodesText = (count: number): string => `${countText(count)} ${count === 1 ? 'node' : 'nodes'}`;

/** What follows the first `named` of some nodes' names: how many are left out, if any. */
export function unnamedText(count: number, named: number): string {
  if (count <= named) return '';
  return named === 0 ? nodesText(count) : ` and ${countText(count - named)} more`;
}

/** Such as "web1, web2 and 1,198 more". */
export const namesText = ({ nodes, count }: NodeList, most: number): string =>
  nodes.slice(0, most).join(', ') + unnamedText(count, Math.min(most, nodes.length));

function reasonText({ reason, late, cause, step, count }: FailureGroup): string {
  // A run that was given up is itself the failure only if none of its steps was still open.
  if (cause === 'timeout' && step === null && count === 0)
    return `${reason}; no job was open, so its runner may have died`;
  if (cause === 'interrupted') return `${reason} by Ctrl-C or a signal to its runner`;
  if (!late) return reason;
  return late === 'success' ? `${reason} in time, but succeeded late` : `${reason} (returned late)`;
}

/** Such as "tolerated: 2 nodes: deploy › start service: port 8080 is in use". */
export function describeFailure(failure: FailureGroup): Required<Omit<FindingText, 'nodes'>> {
  const { count, nodes, tolerated } = failure;
  return {
    label: tolerated ? 'tolerated' : '',
    subject: count > 1 ? `${count} nodes` : (nodes[0] ?? ''),
    location: locationOf(failure),
    detail: reasonText(failure),
  };
}

/** Such as "2 nodes failed", "1 node did not return" or "tolerated on 2 nodes". */
export function failureHeadline({ count, result, tolerated, cause, late }: FailureGroup): string {
  const nodes = count === 0 ? '' : nodesText(count);
  if (tolerated) return nodes ? `tolerated on ${nodes}` : 'tolerated';
  const what = cause === 'killed' ? cause : cause === 'interrupted' ? 'stopped' : OUTCOMES[result];
  return `${nodes} ${late === 'success' ? 'returned late' : what}`.trimStart();
}

/** Such as "retried: deploy › download: 3 attempts, succeeded".  */
export const describeRetry = (retry: Retry): FindingText => ({
  label: 'retried',
  location: locationOf(retry),
  nodes: retry,
  detail:
    retry.status === 'running'
      ? `on attempt ${retry.attempts}`
      : `${retry.attempts} attempts, ${OUTCOMES[retry.status]}`,
});

/** Such as "slow start: deploy: 3m 30s before the first state…".  */
export const describeSlowStart = (start: SlowStart, format = formatSeconds): FindingText => ({
  label: 'slow start',
  location: locationOf(start),
  nodes: start,
  detail: `${start.atMost ? 'up to ' : ''}${format(start.seconds)} before the first state (queue, pillar, rendering), then ${format(start.stateSeconds)} of states`,
});

/** Such as "warning: deploy › write config: The 'env' argument is ignored".  */
export const describeWarning = (warning: StateWarning): FindingText => ({
  label: 'warning',
  location: locationOf(warning),
  nodes: warning,
  detail: warning.text,
});

/** Such as "would change: deploy › write config".  */
export const describePendingChange = ({ unlisted, ...change }: PendingChange): FindingText => ({
  label: 'would change',
  location: locationOf(change),
  nodes: change,
  detail: unlisted > 0 ? `${countText(unlisted)} more ${unlisted === 1 ? 'state' : 'states'}, not kept by name` : '',
});

/** Such as "likely rollback: undo: succeeded". */
export const describeRollback = (rollback: Rollback): FindingText => ({
  label: rollback.certain ? 'rollback' : 'likely rollback',
  location: locationOf(rollback),
  detail: OUTCOMES[rollback.status],
});

/** Such as "collect logs: succeeded". */
export const describeLaterStep = (step: LaterStep): FindingText => ({
  location: locationOf(step),
  detail: OUTCOMES[step.status],
});

/** Such as "web03: deploy › download: 14.9 s, peers 5.3 s". */
export const describeStraggler = (straggler: Straggler, format = formatSeconds): FindingText => ({
  subject: straggler.node,
  location: locationOf(straggler),
  detail: `${format(straggler.seconds)}${straggler.running ? ' so far' : ''}, peers ${format(straggler.peerSeconds)}`,
});

/** Such as "slower: deploy: 20.6 s, usually 11.5 s" or "new failure: deploy › start service". */
export function describeDifference(difference: Difference, format = formatSeconds): FindingText {
  const { seconds, usualSeconds } = difference;
  const location = locationOf(difference);
  if (seconds === null) return { label: 'new failure', location };
  const usually = usualSeconds === null ? '' : `, usually ${format(usualSeconds)}`;
  return { label: 'slower', location, detail: format(seconds) + usually };
}

/** Such as "deploy: 20.6 s, longest on web03, 10.2 s in download, others waited 14.9 s". */
export function describeCriticalStep(step: CriticalStep, format = formatSeconds): FindingText {
  const [state] = step.states;
  const details = [
    format(step.seconds),
    step.node !== null && `longest on ${step.node}`,
    state && `${format(state.seconds)} in ${state.state}`,
    step.waitedSeconds >= MIN_WAIT_SECONDS && `others waited ${format(step.waitedSeconds)}`,
  ];
  return { location: locationOf(step), detail: details.filter(Boolean).join(', ') };
}

/** Such as "migrate (5.7 s) → deploy (20.6 s)". */
export const describeCriticalPath = (steps: readonly CriticalStep[]): FindingText => ({
  label: 'critical path',
  detail: steps.map(({ step, seconds }) => `${step} (${formatSeconds(seconds)})`).join(' → '),
});
