import { orchestrate, pillar, type Scenario } from './scenarios.ts';

/** One batched rollout with `failhard`: a good run, and runs that stop at web2 or at whichever node is first. */
export const ROLLOUT_SCENARIOS: Record<string, Scenario> = {
  succeeds: orchestrate('orch.rolling'),
  failhard: orchestrate('orch.rolling', pillar({ sls: 'app.flaky' })),
  'failhard-first-batch': orchestrate('orch.rolling', pillar({ sls: 'app.broken' })),
  'failhard-other-targets': orchestrate('orch.rolling', pillar({ sls: 'app.flaky', group: 'web2', database: 'web3' })),
};
