/** The trees of runs, with only what history reads of them. */
import type { Outcome } from '../../../exporter/src/salt/verdict.ts';
import type { JobTree, RunTree, StepTree, WorkTree } from '../../../exporter/src/trees/tree.ts';
import { verdictOf } from './fixtures.ts';

const branch = (outcome: Outcome, seconds: number, id: string) => ({
  start: 0,
  end: seconds * 1e6,
  verdict: verdictOf(outcome, id),
  events: [],
  spanId: id,
});

const call = { client: 'minion', function: 'state.apply', sls: 'highstate', runsStates: true, dry: false } as const;

/** A node's outcome, or that and its seconds. */
export type Nodes = Record<string, Outcome | [Outcome, number]>;

export const job = (jid: string, nodes: Nodes, more: Partial<JobTree> = {}): JobTree => ({
  ...branch('done', 1, jid),
  kind: 'job',
  jid,
  name: 'highstate',
  call,
  droppedEvents: 0,
  children: [],
  nodes: Object.entries(nodes).map(([node, given]) => {
    const [outcome, seconds] = typeof given === 'string' ? [given, 1] : given;
    return { node, ...branch(outcome, seconds, node) };
  }),
  ...more,
});

export const step = (id: string, outcome: Outcome, children: WorkTree[] = [], seconds = 1): StepTree => ({
  ...branch(outcome, seconds, id),
  kind: 'step',
  id,
  name: id,
  function: children[0]?.kind === 'orchestration' ? 'salt.runner' : 'salt.state',
  sls: 'orch.deploy',
  named: true,
  waiting: false,
  timed: true,
  fixed: true,
  requires: [],
  upcoming: [],
  children,
});

export const orchestration = (jid: string, steps: StepTree[], outcome: Outcome = 'done'): RunTree => ({
  ...branch(outcome, 1, jid),
  kind: 'orchestration',
  jid,
  name: 'orch.deploy',
  call: { ...call, client: 'runner', function: 'state.orchestrate', sls: 'orch.deploy', runsStates: false },
  droppedEvents: 0,
  planned: false,
  steps,
});
