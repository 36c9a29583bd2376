/** Turns a run tree on its side: from steps with their nodes to nodes with their steps. */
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
  passedOver,
  type StepTree,
  type Trace,
  type WorkTree,
} from '../trees/tree.ts';
import type { NodeRow, Status } from './views.ts';

/** A node's share of one step. */
export interface Visit {
  /** Absent for a job outside any orchestration. */
  step?: StepTree;
  name: string;
  status: Status;
  /** Absent where the step has not reached the node, or only serves it from elsewhere. */
  part?: NodePart;
  job?: JobTree;
  waitingFor?: string;
}

/** All that a run holds of one node. */
export interface Journey {
  visits: Visit[];
  /** The events of the master that are about it. */
  events: CustomEvent[];
}

/** From the master's microseconds to the milliseconds that people are shown. */
export const toMillis = (at: Micros): number => Math.round(at / 1000);

/** Where a step stands. */
export const stepStatus = (step: StepTree): Status => step.verdict?.result ?? (step.waiting ? 'waiting' : 'running');

/** A custom event's name for people: its message, or else its tag. */
export const eventName = (event: CustomEvent): string => event.message ?? shortTag(event.tag);

/** A failed state shows as soon as its progress event comes, since the job can then only fail. */
const partStatus = (part: NodePart): Status => part.verdict?.result ?? (part.progress?.failed ? 'failure' : 'running');

function blocker(step: StepTree, siblings: StepTree[]): string | undefined {
  const open = siblings
    .slice(0, siblings.indexOf(step))
    .filter((other) => !other.verdict && !(other.waiting && other.conditional));
  const required = open.filter((other) => step.requires.some(({ spanId }) => spanId === other.spanId));
  return (required[0] ?? open.find((other) => !other.waiting) ?? open[0])?.id;
}

/** Each node's way through a tree. */
export function journeys(tree: WorkTree): Map<string, Journey> {
  const byNode = new Map<string, Journey>();
  const of = (node: string): Journey => {
    let journey = byNode.get(node);
    if (!journey) byNode.set(node, (journey = { visits: [], events: [] }));
    return journey;
  };
  const events: [string | undefined, CustomEvent][] = [];
  const visitStep = (step: StepTree, siblings: StepTree[], named: string | undefined): void => {
    const parts = lastParts(step);
    const jobs = minionJobs(step);
    const counted = jobs.length > 1 ? new Set(parts) : undefined;
    for (const job of jobs) {
      for (const part of job.nodes) {
        if (counted?.has(part) === false) continue;
        const { visits } = of(part.node);
        const before = visits.at(-1);
        if (before?.status === 'failure' && isRetriedBy(before.step, step)) visits.pop();
        visits.push({ step, name: step.id, status: partStatus(part), part, job });
      }
    }
    const waitingFor = step.waiting ? blocker(step, siblings) : parts.length > 0 ? 'earlier batches' : 'its job';
    const upcoming = step.waiting && step.conditional ? [] : step.upcoming;
    for (const node of upcoming) of(node).visits.push({ step, name: step.id, status: 'waiting', waitingFor });
    for (const { part, job } of passedOver(step)) {
      if (part.verdict?.result === 'no_return')
        of(part.node).visits.push({ step, name: step.id, status: 'no_return', part, job });
    }
    const below = step.children.filter((child) => child.kind === 'orchestration' || child.children.length > 0);
    // The steps of a run for one node all serve that node, wherever they run.
    const serves =
      named !== undefined &&
      !parts.some(({ node }) => node === named) &&
      !upcoming.includes(named) &&
      !(step.waiting && step.conditional);
    if (serves && below.length === 0)
      of(named).visits.push({ step, name: step.id, status: stepStatus(step), waitingFor });
    for (const event of step.events) events.push([named, event]);
    for (const child of step.children) visit(child, named, false);
  };
  const visit = (work: WorkTree, above: string | undefined, ownNodes: boolean): void => {
    const named = work.call.node ?? above;
    for (const event of work.events) events.push([named, event]);
    if (work.kind === 'orchestration') {
      if (work.call.node !== undefined) of(work.call.node);
      for (const step of work.steps) visitStep(step, work.steps, named);
      return;
    }
    for (const part of ownNodes ? work.nodes : [])
      of(part.node).visits.push({ name: work.name, status: partStatus(part), part, job: work });
    for (const child of work.children) visit(child, named, true);
  };
  visit(tree, undefined, true);
  for (const [named, event] of events) (byNode.get(event.node ?? '') ?? byNode.get(named ?? ''))?.events.push(event);
  return byNode;
}

/** The visit that a row is about: the first that went wrong, or else the one that runs, is next or came last. */
function focusOf(visits: Visit[]): Visit | undefined {
  return (
    visits.find(({ status }) => status !== 'waiting' && status !== 'running' && isBad(status)) ??
    visits.find(({ status }) => status === 'running') ??
    visits.find(({ status }) => status === 'waiting') ??
    visits.findLast(({ status }) => status !== 'skip') ??
    visits.at(-1)
  );
}

function latestEvent({ visits, events }: Journey): NodeRow['event'] {
  let latest: CustomEvent | undefined;
  const consider = (event: CustomEvent): void => void (latest = latest && latest.at > event.at ? latest : event);
  events.forEach(consider);
  for (const { part } of visits) part?.events?.forEach(consider);
  return latest ? { name: eventName(latest), time: toMillis(latest.at) } : null;
}

function reasonOf(focus: Visit | undefined): string | undefined {
  const failed = focus?.part?.progress?.failed;
  const verdict = focus?.part ? focus.part.verdict : focus?.step?.verdict;
  const late = focus?.part?.late ? ` in time; its late answer was a ${focus.part.late.verdict.result}` : '';
  return verdict?.reason ? verdict.reason + late : failed && `${failed.id}: ${failed.verdict.reason}`;
}

/** From the start of a node's first visit to the end of its last. With none begun, the start is infinite. */
function extentOf(visits: Visit[]): Interval & { isOver: boolean } {
  const extent = { start: Infinity, end: 0, isOver: true };
  for (const { part, step, status } of visits) {
    const begun = part ?? (status === 'waiting' || step?.waiting ? undefined : step);
    if (status === 'waiting' || (begun && !begun.verdict)) extent.isOver = false;
    extent.start = Math.min(extent.start, begun?.start ?? Infinity);
    extent.end = Math.max(extent.end, begun?.end ?? 0);
  }
  return extent;
}

/** One node's row. */
export function rowOf({ root, traceId, tree }: Trace, node: string, journey: Journey): NodeRow {
  const { visits } = journey;
  const focus = focusOf(visits);
  const part = focus?.part;
  let status = focus?.status ?? 'running';
  let reason = reasonOf(focus);
  // The node that a run is for is done only when the run is, and fails with it.
  const isNamed = node === tree.call.node;
  if (isNamed && status !== 'failure' && status !== 'no_return') {
    status = tree.verdict?.result ?? (status === 'waiting' ? status : 'running');
    reason = tree.verdict?.reason;
  }
  const { start, end, isOver } = isNamed ? { ...tree, isOver: tree.verdict !== undefined } : extentOf(visits);
  return {
    node,
    run: root.jid,
    orchestration: root.name,
    master: root.master,
    traceId,
    // A hash for each of ten thousand healthy nodes would be wasted: the budget gives few of them a span.
    spanId:
      part?.verdict && focus?.job && (status !== 'success' || focus.job.nodes.length <= 1000)
        ? nodeSpanId(focus.job.jid, node)
        : null,
    status,
    step: focus?.name ?? null,
    statesDone: part?.counts?.total ?? part?.progress?.done ?? null,
    statesTotal: part?.counts?.total ?? part?.progress?.total ?? null,
    lastState: (!part?.verdict && part?.progress?.last) || null,
    silent: !!part && !part.verdict && !part.progress && !!focus?.job?.call.runsStates,
    reason: (status !== 'success' && reason) || null,
    waitingFor: (status === 'waiting' && focus?.waitingFor) || null,
    expected: status === 'waiting' && !!focus?.step?.expected,
    segments: visits.map((visit) => ({ step: visit.name, status: visit.status })),
    event: latestEvent(journey),
    startTime: start < Infinity ? toMillis(start) : null,
    endTime: isOver && start < Infinity ? toMillis(end) : null,
  };
}

/** A row for every node of a run. */
export const nodeRows = (trace: Trace): NodeRow[] =>
  Array.from(journeys(trace.tree), ([node, journey]) => rowOf(trace, node, journey));
