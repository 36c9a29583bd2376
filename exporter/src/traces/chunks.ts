import type { Findings } from '../findings/views.ts';
import type { LateReturn, TraceChunk } from '../runs/listener.ts';
import { isBad } from '../salt/verdict.ts';
import { jobSpanId } from '../trees/ids.ts';
import type { JobTree, WorkTree } from '../trees/tree.ts';
import { type Candidate, fitNodes, type Group } from './budget.ts';
import { Describer } from './describe.ts';
import { findingAttributes } from './findings.ts';
import { type Span, spanBytes } from './span.ts';

/** What one late answer may take, as the trace's own account is closed by then. */
const LATE_BUDGET_BYTES = 20_000;
/** For the counts that a job gets of what was left out. */
const JOB_COUNT_BYTES = 96;

function candidates(job: JobTree): Candidate[] {
  const { jid, metadata } = job;
  // A probe is only of interest for the nodes that it lost, which the batch then passes over in silence.
  const parts = job.probe ? job.nodes.filter((part) => isBad(part.verdict?.result)) : job.nodes;
  return parts.flatMap(({ node, start, end, verdict, counts, states, events = [], late }) => {
    const account = { jid, node, metadata, start, end: end!, verdict: verdict!, counts, states, late: false };
    if (!late) return [{ account, events }];
    return [
      { account, events: events.filter(({ at }) => at <= account.end) },
      { account: { ...account, ...late, late: true }, events: events.filter(({ at }) => at > account.end) },
    ];
  });
}

/** The spans of a finished chunk of a trace, within the trace's budget, and their bytes. Findings go on its top. */
export function chunkSpans(chunk: TraceChunk, budget: number, findings?: Findings): { spans: Span[]; bytes: number } {
  const describer = new Describer(chunk.root, chunk.late);
  const frame: Span[] = [];
  const groups: Group[] = [];
  const visit = (tree: WorkTree, parentSpanId: string | undefined): void => {
    if (tree.sent || (tree.kind === 'job' && tree.probe && !isBad(tree.verdict?.result))) return;
    const span = describer.work(tree, parentSpanId);
    frame.push(span);
    if (tree.kind === 'job') {
      groups.push({ parentSpanId: span.spanId, parent: span, nodes: candidates(tree) });
      for (const child of tree.children) visit(child, span.spanId);
      return;
    }
    for (const step of tree.steps) {
      frame.push(describer.step(step, tree));
      for (const child of step.children) visit(child, step.spanId);
    }
  };
  visit(chunk.tree, chunk.parentSpanId);
  if (findings) Object.assign(frame[0]!.attributes, findingAttributes(findings));

  const bytesSent = frame.reduce(
    (sum, span) => sum + spanBytes(span),
    chunk.bytesSent + groups.length * JOB_COUNT_BYTES,
  );
  const fitted = fitNodes(groups, describer, { budget, bytesSent, last: chunk.last === true });
  return { spans: [...frame, ...fitted.spans], bytes: fitted.bytesSent - chunk.bytesSent };
}

/** The spans of an answer that came after its job had been sent. */
export function lateSpans({ root, jid, node, start, result, metadata }: LateReturn): Span[] {
  const account = { ...result, jid, node, metadata, start, late: true };
  const group = { parentSpanId: jobSpanId(jid), nodes: [{ account, events: [] }] };
  return fitNodes([group], new Describer(root, false), { budget: LATE_BUDGET_BYTES, bytesSent: 0, last: true }).spans;
}
