/** Judges each node of a run by its timeline. */
import { atOnce, mapInSteps, type Steps } from '../lockstep.ts';
import type { Interval, Micros } from '../salt/clock.ts';
import { shortTag } from '../salt/custom-events.ts';
import type { CustomEvent } from '../salt/facts.ts';
import { nodeSpanId } from '../trees/ids.ts';
import type { StepTree, Trace } from '../trees/tree.ts';
import type { NodeStep, NodeTimeline } from './node-steps.ts';
import { nodeTimelines } from './node-timelines.ts';
import { isBadStatus, withOutcome } from '../contract/outcomes.ts';
import type { NodeRow } from '../contract/runs.ts';

export { type NodeStep, type NodeTimeline, stepStatus } from './node-steps.ts';

/** From the master's microseconds to the API's milliseconds. */
export const toMillis = (at: Micros): number => Math.round(at / 1000);

/** A custom event's display name: its message, or else its tag. */
export const eventName = (event: CustomEvent): string => event.message ?? shortTag(event.tag);

/** The step that a row shows: the first that failed, or else the one that runs, is next, never ran or came last. */
export function shownStep(steps: NodeStep[]): NodeStep | undefined {
  return (
    steps.find(({ status }) => isBadStatus(status)) ??
    steps.find(({ status }) => status === 'running') ??
    steps.find(({ status }) => status === 'waiting') ??
    steps.find(({ notReached }) => notReached) ??
    steps.findLast(({ status }) => status !== 'skip') ??
    steps.at(-1)
  );
}

function latestEvent({ steps, events }: NodeTimeline): NodeRow['event'] {
  let latest: CustomEvent | undefined;
  const consider = (event: CustomEvent): void => void (latest = latest && latest.at > event.at ? latest : event);
  events.forEach(consider);
  for (const { part } of steps) part?.events?.forEach(consider);
  return latest ? { name: eventName(latest), time: toMillis(latest.at) } : null;
}

function reasonOf({ status, verdict, part, notReached }: NodeStep, late: NodeStep | undefined): string | undefined {
  if (notReached) return late ? `not reached; ${late.name} succeeded late` : 'not reached';
  const failed = part?.progress?.failed;
  const reason = verdict ? verdict.reason : failed && `${failed.id}: ${failed.verdict.reason}`;
  return reason && status === 'running' ? `failed, and Salt may retry it: ${reason}` : reason;
}

/** From a node's first attempt at its first step to the end of its last. With none started, the start is infinite. */
function intervalOf({ steps, retriedSince = Infinity }: NodeTimeline): Interval & { isFinished: boolean } {
  const interval = { start: retriedSince, end: 0, isFinished: true };
  for (const { part, step, status, notReached } of steps) {
    const started = part ?? (status === 'waiting' || notReached || step?.waiting ? undefined : step);
    if (status === 'waiting' || status === 'running' || (started && !started.verdict)) interval.isFinished = false;
    interval.start = Math.min(interval.start, started?.start ?? Infinity);
    interval.end = Math.max(interval.end, part?.late?.end ?? started?.end ?? 0);
  }
  return interval;
}

/** Whether a rollback followed other steps on a node, and all of it that was for the node succeeded. */
function isRolledBack({ steps, mayHaveMissedSteps }: NodeTimeline): boolean {
  const first = steps.findIndex(({ rollback }) => rollback);
  if (first < 0 || steps.slice(0, first).every(({ status }) => status === 'skip')) return false;
  const own = steps.filter(({ rollback }) => rollback);
  // A nested rollback that failed may have stopped short of this node's other steps.
  const hasEnded = ({ verdict }: StepTree): boolean =>
    !!verdict && (verdict.result === 'success' || !mayHaveMissedSteps);
  const isOver = ({ status, notReached, step, rollback }: NodeStep): boolean =>
    (status === 'success' || (status === 'skip' && !notReached)) && (step === rollback || hasEnded(rollback!));
  return own.every(isOver) && own.some(({ status, dry }) => status === 'success' && !dry);
}

/** Whether all that a node ran was called in test mode. */
const isDry = (steps: NodeStep[]): boolean =>
  steps.some(({ dry }) => dry) && steps.every(({ part, dry }) => !part || dry);

/** One node's row. */
function rowOf({ root, traceId, tree }: Trace, node: string, timeline: NodeTimeline): NodeRow {
  const { steps } = timeline;
  const shown = shownStep(steps);
  const part = shown?.part;
  const late = steps.find((each) => each.part?.late && each.status !== 'no_return');
  let status = shown?.status ?? 'running';
  let reason = shown && reasonOf(shown, late);
  let cause = shown?.notReached ? undefined : shown?.verdict?.cause;
  // The node that a run is for is done only when the run is, and fails with it, unless a late return says otherwise.
  const isNamed = node === tree.call.node;
  const keepsOwn = status === 'failure' || status === 'no_return' || (tree.verdict ? late : status === 'running');
  if (isNamed && !keepsOwn) {
    status = tree.verdict?.result ?? (status === 'waiting' ? status : 'running');
    reason = tree.verdict?.reason;
    cause = tree.verdict?.cause;
  }
  const isBetweenSteps = !!timeline.hasOpenRun && !tree.verdict && (status === 'success' || status === 'skip');
  if (isBetweenSteps) status = 'running';
  const notReached = status === 'skip' && !!shown?.notReached;
  const interval = intervalOf(timeline);
  const { start, end, isFinished } = isNamed
    ? { start: tree.start, end: Math.max(tree.end, interval.end), isFinished: tree.verdict !== undefined }
    : interval;
  const counts = (part?.late ?? part)?.counts;
  const failure = shown?.verdict ?? part?.progress?.failed?.verdict;
  const hasStarted = shown && !shown.notReached && shown.status !== 'waiting';
  return withOutcome({
    node,
    run: root.jid,
    orchestration: root.name,
    master: root.master,
    traceId: tree.untraced ? '' : traceId,
    // A hash for each of ten thousand healthy nodes would be wasted: the budget gives few of them a span.
    spanId:
      part?.verdict && shown?.job && (status !== 'success' || part.late || shown.job.nodes.length <= 1000)
        ? nodeSpanId(shown.job.jid, node, !!part.late)
        : null,
    status,
    step: shown?.name ?? null,
    statesDone: counts?.total ?? part?.progress?.done ?? null,
    statesTotal: counts?.total ?? part?.progress?.total ?? null,
    lastState: (!part?.verdict && part?.progress?.last) || null,
    silent: !!part && !part.verdict && !part.progress && !!shown?.job?.call.runsStates,
    reason: (status !== 'success' && !isBetweenSteps && reason) || null,
    cause: (isBadStatus(status) && cause) || null,
    stderr: failure?.stderr ?? null,
    stderrOmitted: failure?.stderrOmitted === true,
    late: late !== undefined,
    notReached,
    stoppedEarly: status === 'success' && !!timeline.mayHaveMissedSteps,
    rolledBack: isRolledBack(timeline),
    attempts: hasStarted ? (shown.attempts ?? 1) : 0,
    dry: root.dry || isDry(steps),
    waitingFor: (status === 'waiting' && shown?.waitingFor) || null,
    expected: (status === 'waiting' || notReached) && !!shown?.expected,
    segments: steps.map(({ name, status }) => ({ step: name, status })),
    event: latestEvent(timeline),
    startTime: start < Infinity ? toMillis(start) : null,
    endTime: isFinished && !isBetweenSteps && start < Infinity ? toMillis(end) : null,
  });
}

/** A row for every node of a run. */
export function* nodeRowsInSteps(trace: Trace, isStalled = false): Steps<NodeRow[]> {
  const timelines = nodeTimelines(trace.tree, isStalled);
  yield;
  return yield* mapInSteps(timelines, ([node, timeline]) => rowOf(trace, node, timeline));
}

export const nodeRows = (trace: Trace): NodeRow[] => atOnce(nodeRowsInSteps(trace));
