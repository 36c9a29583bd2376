import { expect, test } from 'vitest';
import { findingsOf } from '../../../exporter/src/findings/findings.ts';
import { finishedRun, finishedRuns, playerAfter, rewritten } from '../../support/progress.ts';
import { fleet, Scene, SCENE_START } from '../../support/scene.ts';

const baselinesAfter = (...inputs) => playerAfter(...inputs).pipeline.baselines;
const newFailures = (trace, ...earlier) =>
  findingsOf(trace, baselinesAfter(...earlier)).differences.filter(({ kind }) => kind === 'new_failure');

function rollout(failsOn, size = 3) {
  const scene = new Scene();
  const steps = fleet(size).map((node) => ({
    id: `Deploy ${node}`,
    run: {
      sls: 'node',
      pillar: { orchestrate: { node_name: node } },
      steps: [{ id: 'install', sls: 'app', nodes: [node], failsOn }],
    },
  }));
  scene.run(SCENE_START, { sls: 'upgrade', steps });
  return scene.take();
}

test("a nested step's failure is new on a node where it has not failed before", () => {
  const stopsAtN1 = rewritten('upgrade-stops-at-n2', [/\bn1\b/g, 'nX'], [/\bn2\b/g, 'n1'], [/\bnX\b/g, 'n2']);
  const earlier = ['upgrade-stops-at-n2', 'upgrade-succeeds'];
  expect(newFailures(finishedRun(stopsAtN1).trace, ...earlier)).toMatchObject([
    { step: 'Install', state: 'start kubelet' },
  ]);
  expect(newFailures(finishedRun('upgrade-stops-at-n2').trace, ...earlier)).toEqual([]);
});

test("a node's failure is the same whether its run is nested or not", () => {
  const [alone] = finishedRuns('one-node-fails-then-another-succeeds');
  expect(newFailures(alone.trace, 'upgrade-stops-at-n2')).toEqual([]);
  expect(newFailures(alone.trace, 'upgrade-succeeds')).toHaveLength(1);
});

test('the many nested runs of one rollout do not push its failure out', () => {
  const events = rollout(['node1'], 12);
  expect(newFailures(finishedRun(events).trace, events)).toEqual([]);
});

test.each([
  ['ctrl-c', 'orch.ctrlc'],
  ['runner-killed', 'orch.ctrlc'],
  ['salt-3008/dry-run', 'orch.ordered'],
])('nothing is learnt from %s', (name, orchestration) => {
  expect(finishedRun(name).summary.name).toBe(orchestration);
  expect(baselinesAfter(name).of('salt', orchestration)).toBeUndefined();
});

test('a job that somebody killed is no known failure', () => {
  expect(baselinesAfter('kill-job').of('salt', 'orch.killjob').failures).toEqual([[]]);
  expect(baselinesAfter('minion-dies').of('salt', 'orch.die').failures).toEqual([['migrate']]);
});

test('with no good run yet, a blocked step keeps the node that an earlier run showed', () => {
  const baselines = baselinesAfter('upgrade-succeeds');
  baselines.of('salt', 'orch.upgrade').proven = false;
  baselines.learn(finishedRun('upgrade-stops-at-n2').trace);
  const { steps } = baselines.of('salt', 'orch.upgrade');
  expect(steps.at(-1).nests).toEqual({ name: 'orch.deploy_node', node: 'n3' });
});

test('targets that follow the node in the pillar do not count as varying', () => {
  const { steps } = baselinesAfter('upgrade-succeeds').of('salt', 'orch.deploy_node');
  expect(steps.filter(({ varies }) => varies)).toEqual([]);
  expect(steps.filter(({ retried }) => retried).map(({ id }) => id)).toEqual(['Wait for API']);
});
