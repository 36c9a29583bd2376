/** How a baseline is stored. */
import type { Baseline, UsualStep } from '../../baselines/baselines.ts';
import { list, record, verbatim } from './codec.ts';

const NESTED_RUN = record<NonNullable<UsualStep['nests']>>({
  name: 'name',
  node: 'node',
});

const STEP = record<UsualStep>({
  id: 'id',
  name: 'name',
  function: 'function',
  target: 'target',
  nodes: 'nodes',
  nests: ['nests', NESTED_RUN],
  skipped: 'skipped',
  onFailure: 'onFailure',
  varies: 'varies',
  retried: 'retried',
  durations: 'durations',
  states: ['states', verbatim()],
});

export const BASELINE = record<Baseline>({
  key: 'key',
  node: 'node',
  durations: 'durations',
  steps: ['steps', list(STEP)],
  proven: 'proven',
  failures: ['failures', verbatim()],
});
