import type { Findings } from '../contract/findings.ts';
import type { Steps } from '../lockstep.ts';
import { isSliceOf, jobParts } from '../progress/slices.ts';
import type { LateReturn, TraceChunk } from '../runs/listener.ts';
import type { TrackerSettings } from '../runs/settings.ts';
import { isBad } from '../salt/verdict.ts';
import { jobSpanId } from '../trees/ids.ts';
import type { NodePart } from '../trees/node-part.ts';
import { fewStates, shareOfStates } from '../trees/node-states.ts';
import { type JobTree, lastParts, type WorkTree } from '../trees/tree.ts';
import { type Candidate, candidateOf, fitNodes, type Group } from './budget.ts';
import { Describer } from './describe.ts';
import { findingAttributes } from './findings.ts';
import type { Guard } from './guard.ts';
import { type Span, spanBytes } from './span.ts';

/** The most that one late answer may take. */
const LATE_BUDGET_BYTES = 20_000;
/** However full the trace is, its node gets a span, since no parent is left to say that it was omitted. */
const MIN_LATE_BUDGET_BYTES = 1000;
/** For the counts that a job gets of what was left out. */
const JOB_COUNT_BYTES = 96;

/** Twice the least that a span counts for, so that one job's states can fill about half of the budget. */
const BYTES_PER_STATE = 800;

/** What decides which nodes and states get spans. */
export interface SpanSettings extends Pick<TrackerSettings, 'stateSpans'> {
  /** The size limit of one trace, in bytes. */
  budget: number;
}

/** Spans, and what they take of their trace's budget. */
export interface BuiltSpans {
  spans: Span[];
  bytes: number;
}

function candidates(job: JobTree, guard: Guard): Candidate[] {
  const { jid, metadata } = job;
  const ofPart = ({ node, start, end, verdict, counts, columns, states, events = [], late }: NodePart): Candidate[] => {
    const account = { jid, node, metadata, start, end: end!, verdict: verdict!, counts, columns, states, late: false };
    if (!late) return [candidateOf(account, events)];
    const before = events.filter(({ at }) => at <= account.end);
    const after = events.filter(({ at }) => at > account.end);
    return [candidateOf(account, before), candidateOf({ ...account, ...late, late: true }, after)];
  };
  // A probe is only of interest for the nodes that it lost, which the batch then passes over in silence.
  const parts = job.probe ? job.nodes.filter((part) => isBad(part.verdict?.result)) : job.nodes;
  return parts.flatMap((part) => guard(() => ofPart(part)) ?? []);
}

/** The spans of a finished chunk of a trace, within the trace's budget. Findings go on its top. */
export function* chunkSpans(
  chunk: TraceChunk,
  { budget, stateSpans }: SpanSettings,
  guard: Guard,
  findings?: Findings,
): Steps<BuiltSpans> {
  const describer = new Describer(chunk.root, chunk.late, chunk.traceId);
  const frame: Span[] = [];
  const groups: Group[] = [];
  let { bytesSent } = chunk;
  const add = (describe: () => Span, withFindings?: Findings): Span | undefined =>
    guard(() => {
      const span = describe();
      if (withFindings) guard(() => Object.assign(span.attributes, findingAttributes(withFindings)));
      bytesSent += spanBytes(span);
      frame.push(span);
      return span;
    });
  /** The slices of a batch share their room for states as one job, which has `batch` nodes. */
  const visit = (tree: WorkTree, parentSpanId: string | undefined, batch = 0): void => {
    if (tree.sent || (tree.kind === 'job' && tree.probe && !isBad(tree.verdict?.result))) return;
    const span = add(() => describer.work(tree, parentSpanId), tree === chunk.tree ? findings : undefined);
    if (tree.kind === 'job') {
      bytesSent += JOB_COUNT_BYTES;
      const nodes = Math.max(batch, jobParts(tree).length);
      const share = shareOfStates(nodes, Math.ceil(budget / BYTES_PER_STATE));
      const onlyNotable = stateSpans === 'notable' && tree.origin === 'schedule';
      const choice = { failed: share, others: share, onlyNotable };
      groups.push({
        parentSpanId: tree.spanId,
        parent: span,
        nodes: candidates(tree, guard),
        isRebuilt: tree.rebuilt,
        choice,
      });
      for (const child of tree.children) visit(child, tree.spanId, isSliceOf(tree, child) ? nodes : 0);
      return;
    }
    for (const step of tree.steps) {
      add(() => describer.step(step, tree));
      const nodes = step.children.length > 1 ? lastParts(step).length : 0;
      for (const child of step.children) visit(child, step.spanId, nodes);
    }
  };
  visit(chunk.tree, chunk.parentSpanId);

  yield;
  const fitted = yield* fitNodes(groups, describer, { budget, bytesSent, last: chunk.last === true }, guard);
  return { spans: [...frame, ...fitted.spans], bytes: fitted.bytesSent - chunk.bytesSent };
}

/** The spans of an answer that came after its job had been sent. `room` is what is known to be left in its trace. */
export function* lateSpans(late: LateReturn, room: number, guard: Guard): Steps<BuiltSpans> {
  const { root, jid, node, start, result, metadata } = late;
  const account = { ...result, jid, node, metadata, start, late: true };
  const group = { parentSpanId: jobSpanId(jid), nodes: [candidateOf(account, [])], choice: fewStates(1) };
  const budget = Math.min(LATE_BUDGET_BYTES, Math.max(MIN_LATE_BUDGET_BYTES, room));
  const fitted = yield* fitNodes([group], new Describer(root, false), { budget, bytesSent: 0, last: true }, guard);
  return { spans: fitted.spans, bytes: fitted.bytesSent };
}
