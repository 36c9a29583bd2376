/** What the API and the commands show of a run's findings. The notes in `progress/views.ts` hold here too. */
import * as z from 'zod';
import { describedStatus, RunSummary, StepView } from '../progress/views.ts';

/** Says where in a run a finding lies. */
export const Nested = z.object({
  within: z
    .array(z.string())
    .optional()
    .describe('The IDs of the steps that nest its step, outermost first. Absent at the top.'),
});
export type Nested = z.infer<typeof Nested>;

export const FirstFailure = Nested.extend({
  step: z.string().nullable(),
  node: z.string().nullable(),
  state: z.string().nullable(),
  reason: z.string(),
}).meta({ id: 'FirstFailure', description: 'The earliest failure that was not itself caused by another.' });
export type FirstFailure = z.infer<typeof FirstFailure>;

export const FailureGroup = Nested.extend({
  step: z.string().nullable(),
  state: z.string().nullable(),
  reason: z.string().describe('As the node that failed first reported it.'),
  result: describedStatus('`failure`, `no_return` or `incomplete`.'),
  tolerated: z.boolean().describe('Its step passed anyway, as with `allow_fail`.'),
  count: z.number().describe('How many nodes. It is 0 for a failure on the master.'),
  nodes: z.array(z.string()).describe('The first few of them.'),
}).meta({ id: 'FailureGroup', description: 'Nodes that failed the same way.' });
export type FailureGroup = z.infer<typeof FailureGroup>;

export const Rollback = Nested.extend({
  step: z.string(),
  status: describedStatus('`skip` if it did not run.'),
  certain: z
    .boolean()
    .describe('False where only its name and order, or an earlier run, suggest that it is a rollback.'),
}).meta({ id: 'Rollback', description: 'The step that was meant to handle the first failure.' });
export type Rollback = z.infer<typeof Rollback>;

export const CriticalStep = Nested.extend({
  step: z.string(),
  seconds: z.number(),
  node: z.string().nullable().describe('The node that took longest.'),
  nodes: z.number().describe('How many nodes it ran on.'),
  states: z.array(z.object({ state: z.string(), seconds: z.number() })).describe("That node's slowest states."),
  waitedSeconds: z.number().describe('How long the other nodes only waited, at the median.'),
}).meta({ id: 'CriticalStep', description: 'A step on the critical path that nests no other.' });
export type CriticalStep = z.infer<typeof CriticalStep>;

export const Straggler = Nested.extend({
  node: z.string(),
  step: z.string().nullable(),
  state: z.string().nullable().describe('The state in which it lost the time, if one stands out.'),
  seconds: z.number(),
  peerSeconds: z.number().describe('How long its peers took, at the median.'),
}).meta({ id: 'Straggler', description: 'A node much slower than its peers on the same step.' });
export type Straggler = z.infer<typeof Straggler>;

export const Difference = Nested.extend({
  kind: z.enum(['slower', 'new_failure']),
  step: z.string().nullable(),
  state: z.string().nullable(),
  seconds: z.number().nullable().describe('Null for a new failure.'),
  usualSeconds: z.number().nullable().describe('Null also for a state that is new, or was too quick to be recorded.'),
}).meta({ id: 'Difference', description: 'A step or state that differs from earlier runs of the same orchestration.' });
export type Difference = z.infer<typeof Difference>;

export const Findings = z
  .object({
    firstFailure: z.union([FirstFailure, z.null()]),
    failures: z.array(FailureGroup).describe('Earliest first, and the tolerated ones last.'),
    rollback: z.union([Rollback, z.null()]),
    criticalPath: z
      .array(z.string())
      .describe('The IDs of the steps that decided how long the run took, each before those nested in it.'),
    criticalSteps: z.array(CriticalStep),
    stragglers: z.array(Straggler),
    differences: z.array(Difference),
  })
  .meta({ id: 'Findings', description: 'Why a run failed or was slow.' });
export type Findings = z.infer<typeof Findings>;

export const RunDetail = RunSummary.extend({ steps: z.array(StepView), findings: Findings }).meta({
  id: 'RunDetail',
  description: 'A run with its steps.',
});
export type RunDetail = z.infer<typeof RunDetail>;
