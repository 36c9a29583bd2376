/** Regroups a run tree by node: from steps with their nodes to nodes with their steps. */
import type { Interval, Micros } from '../salt/clock.ts';
import { shortTag } from '../salt/custom-events.ts';
import type { CustomEvent } from '../salt/facts.ts';
import { isBad } from '../salt/verdict.ts';
import { nodeSpanId } from '../trees/ids.ts';
import type { NodePart } from '../trees/node-part.ts';
import {
  isRetriedBy,
  type JobTree,
  lastParts,
  minionJobs,
  skippedByProbe,
  type StepTree,
  type Trace,
  type WorkTree,
} from '../trees/tree.ts';
import type { NodeRow, Status } from './views.ts';

/** One step on one node. */
export interface NodeStep {
  /** Absent for a job outside any orchestration. */
  step?: StepTree;
  name: string;
  status: Status;
  /** Absent where the step has not reached the node, or runs elsewhere on its behalf. */
  part?: NodePart;
  job?: JobTree;
  waitingFor?: string;
}

/** One node's steps and events in a run. */
export interface NodeTimeline {
  steps: NodeStep[];
  /** The master's events about it. */
  events: CustomEvent[];
}

/** From the master's microseconds to the API's milliseconds. */
export const toMillis = (at: Micros): number => Math.round(at / 1000);

/** A step's status. */
export const stepStatus = (step: StepTree): Status => step.verdict?.result ?? (step.waiting ? 'waiting' : 'running');

/** A custom event's display name: its message, or else its tag. */
export const eventName = (event: CustomEvent): string => event.message ?? shortTag(event.tag);

/** A failed state shows as soon as its progress event comes, since the job can then only fail. */
const partStatus = (part: NodePart): Status => part.verdict?.result ?? (part.progress?.failed ? 'failure' : 'running');

function blockingStep(step: StepTree, siblings: StepTree[]): string | undefined {
  const open = siblings
    .slice(0, siblings.indexOf(step))
    .filter((other) => !other.verdict && !(other.waiting && other.conditional));
  const required = open.filter((other) => step.requires.some(({ spanId }) => spanId === other.spanId));
  return (required[0] ?? open.find((other) => !other.waiting) ?? open[0])?.id;
}

/** Each node's timeline in a tree. */
export function nodeTimelines(tree: WorkTree): Map<string, NodeTimeline> {
  const byNode = new Map<string, NodeTimeline>();
  const of = (node: string): NodeTimeline => {
    let timeline = byNode.get(node);
    if (!timeline) byNode.set(node, (timeline = { steps: [], events: [] }));
    return timeline;
  };
  const events: [string | undefined, CustomEvent][] = [];
  const addStep = (step: StepTree, siblings: StepTree[], named: string | undefined): void => {
    const parts = lastParts(step);
    const jobs = minionJobs(step);
    const counted = jobs.length > 1 ? new Set(parts) : undefined;
    for (const job of jobs) {
      for (const part of job.nodes) {
        if (counted?.has(part) === false) continue;
        const { steps } = of(part.node);
        const before = steps.at(-1);
        if (before?.status === 'failure' && isRetriedBy(before.step, step)) steps.pop();
        steps.push({ step, name: step.id, status: partStatus(part), part, job });
      }
    }
    const waitingFor = step.waiting ? blockingStep(step, siblings) : parts.length > 0 ? 'earlier batches' : 'its job';
    const upcoming = step.waiting && step.conditional ? [] : step.upcoming;
    for (const node of upcoming) of(node).steps.push({ step, name: step.id, status: 'waiting', waitingFor });
    for (const { part, job } of skippedByProbe(step)) {
      if (part.verdict?.result === 'no_return')
        of(part.node).steps.push({ step, name: step.id, status: 'no_return', part, job });
    }
    const below = step.children.filter((child) => child.kind === 'orchestration' || child.children.length > 0);
    // If a run's pillar names a node, every step counts for that node, wherever it runs.
    const isOnBehalf =
      named !== undefined &&
      !parts.some(({ node }) => node === named) &&
      !upcoming.includes(named) &&
      !(step.waiting && step.conditional);
    if (isOnBehalf && below.length === 0)
      of(named).steps.push({ step, name: step.id, status: stepStatus(step), waitingFor });
    for (const event of step.events) events.push([named, event]);
    for (const child of step.children) addWork(child, named, false);
  };
  const addWork = (work: WorkTree, above: string | undefined, ownNodes: boolean): void => {
    const named = work.call.node ?? above;
    for (const event of work.events) events.push([named, event]);
    if (work.kind === 'orchestration') {
      if (work.call.node !== undefined) of(work.call.node);
      for (const step of work.steps) addStep(step, work.steps, named);
      return;
    }
    for (const part of ownNodes ? work.nodes : [])
      of(part.node).steps.push({ name: work.name, status: partStatus(part), part, job: work });
    for (const child of work.children) addWork(child, named, true);
  };
  addWork(tree, undefined, true);
  for (const [named, event] of events) (byNode.get(event.node ?? '') ?? byNode.get(named ?? ''))?.events.push(event);
  return byNode;
}

/** The step that a row shows: the first that failed, or else the one that runs, is next or came last. */
function shownStep(steps: NodeStep[]): NodeStep | undefined {
  return (
    steps.find(({ status }) => status !== 'waiting' && status !== 'running' && isBad(status)) ??
    steps.find(({ status }) => status === 'running') ??
    steps.find(({ status }) => status === 'waiting') ??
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

function reasonOf(shown: NodeStep | undefined): string | undefined {
  const failed = shown?.part?.progress?.failed;
  const verdict = shown?.part ? shown.part.verdict : shown?.step?.verdict;
  const late = shown?.part?.late ? ` in time; its late return was a ${shown.part.late.verdict.result}` : '';
  return verdict?.reason ? verdict.reason + late : failed && `${failed.id}: ${failed.verdict.reason}`;
}

/** From the start of a node's first step to the end of its last. With none started, the start is infinite. */
function intervalOf(steps: NodeStep[]): Interval & { isFinished: boolean } {
  const interval = { start: Infinity, end: 0, isFinished: true };
  for (const { part, step, status } of steps) {
    const started = part ?? (status === 'waiting' || step?.waiting ? undefined : step);
    if (status === 'waiting' || (started && !started.verdict)) interval.isFinished = false;
    interval.start = Math.min(interval.start, started?.start ?? Infinity);
    interval.end = Math.max(interval.end, started?.end ?? 0);
  }
  return interval;
}

/** One node's row. */
export function rowOf({ root, traceId, tree }: Trace, node: string, timeline: NodeTimeline): NodeRow {
  const { steps } = timeline;
  const shown = shownStep(steps);
  const part = shown?.part;
  let status = shown?.status ?? 'running';
  let reason = reasonOf(shown);
  // The node that a run is for is done only when the run is, and fails with it.
  const isNamed = node === tree.call.node;
  if (isNamed && status !== 'failure' && status !== 'no_return') {
    status = tree.verdict?.result ?? (status === 'waiting' ? status : 'running');
    reason = tree.verdict?.reason;
  }
  const { start, end, isFinished } = isNamed ? { ...tree, isFinished: tree.verdict !== undefined } : intervalOf(steps);
  return {
    node,
    run: root.jid,
    orchestration: root.name,
    master: root.master,
    traceId,
    // A hash for each of ten thousand healthy nodes would be wasted: the budget gives few of them a span.
    spanId:
      part?.verdict && shown?.job && (status !== 'success' || shown.job.nodes.length <= 1000)
        ? nodeSpanId(shown.job.jid, node)
        : null,
    status,
    step: shown?.name ?? null,
    statesDone: part?.counts?.total ?? part?.progress?.done ?? null,
    statesTotal: part?.counts?.total ?? part?.progress?.total ?? null,
    lastState: (!part?.verdict && part?.progress?.last) || null,
    silent: !!part && !part.verdict && !part.progress && !!shown?.job?.call.runsStates,
    reason: (status !== 'success' && reason) || null,
    cause: (part ? part.verdict : shown?.step?.verdict)?.cause ?? null,
    late: false,
    notReached: false,
    rolledBack: false,
    attempts: status === 'waiting' ? 0 : 1,
    dry: root.dry,
    waitingFor: (status === 'waiting' && shown?.waitingFor) || null,
    expected: status === 'waiting' && !!shown?.step?.expected,
    segments: steps.map(({ name, status }) => ({ step: name, status })),
    event: latestEvent(timeline),
    startTime: start < Infinity ? toMillis(start) : null,
    endTime: isFinished && start < Infinity ? toMillis(end) : null,
  };
}

/** A row for every node of a run. */
export const nodeRows = (trace: Trace): NodeRow[] =>
  Array.from(nodeTimelines(trace.tree), ([node, timeline]) => rowOf(trace, node, timeline));
