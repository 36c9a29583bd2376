/** How a finished run is stored. Findings are stored as the API gives them, and its names never change. */
import type { Findings } from '../../contract/findings.ts';
import type { StepTree, Trace, WorkTree } from '../../trees/tree.ts';
import { type Codec, lazy, list, record, sameNames, verbatim } from './codec.ts';
import { CUSTOM_EVENT, NODE_PART, ROOT, TRACE_PARENT, VERDICT } from './values.ts';

/** All that is kept of a run. */
export interface PastRun {
  trace: Trace;
  findings: Findings;
  closedAt: number;
}

const CHILDREN = list(lazy(() => WORK));

const CALL = record<WorkTree['call']>({
  ...sameNames('client', 'function', 'sls', 'subject', 'saltenv', 'runsStates'),
  ...sameNames('user', 'target', 'dry', 'node', 'invented'),
  arguments: ['arguments', verbatim()],
});

const REQUISITE = record<StepTree['requires'][number]>(sameNames('id', 'spanId'));

const STEP = record<StepTree>({
  ...sameNames('kind', 'id', 'name', 'function', 'sls', 'target', 'start', 'end'),
  ...sameNames('spanId', 'named', 'waiting', 'expected', 'conditional', 'timed', 'fixed', 'upcoming'),
  ...sameNames('plannedNodes', 'expectedNodes', 'onFailure', 'rollback', 'mayRetry', 'attempts', 'usual'),
  verdict: ['verdict', VERDICT],
  metadata: ['metadata', verbatim()],
  events: ['events', list(CUSTOM_EVENT)],
  requires: ['requires', list(REQUISITE)],
  changes: ['changes', verbatim()],
  children: ['children', CHILDREN],
});

const WORK: Codec<WorkTree> = record<WorkTree>({
  ...sameNames('kind', 'jid', 'name', 'start', 'end', 'spanId', 'link', 'droppedEvents', 'gap', 'rebuilt'),
  ...sameNames('sent', 'origin', 'schedule', 'probe', 'batch', 'ping', 'unreached', 'planned', 'late', 'untraced'),
  call: ['call', CALL],
  verdict: ['verdict', VERDICT],
  metadata: ['metadata', verbatim()],
  events: ['events', list(CUSTOM_EVENT)],
  saltSpan: ['saltSpan', TRACE_PARENT],
  nodes: ['nodes', list(NODE_PART)],
  children: ['children', CHILDREN],
  steps: ['steps', list(STEP)],
  unstarted: ['unstarted', list(STEP)],
});

const TRACE = record<Trace>({
  root: ['root', ROOT],
  traceId: 'traceId',
  tree: ['tree', WORK],
});

export const PAST_RUN = record<PastRun>({
  trace: ['trace', TRACE],
  findings: ['findings', verbatim()],
  closedAt: 'closedAt',
});
