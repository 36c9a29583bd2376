import { expect, test } from 'vitest';
import { currentOrLast } from '../../../exporter/src/progress/latest-runs.ts';
import { LiveRuns, ownRows } from '../../../exporter/src/progress/live-runs.ts';
import { Player } from '../../support/player.ts';
import { finishedRun, finishedRuns } from '../../support/progress.ts';
import { seeded } from '../../support/scene.ts';

const stopped = finishedRun('upgrade-succeeds', 'upgrade-stops-at-n2');
const succeeded = finishedRun('upgrade-succeeds');
const highstates = finishedRuns('scheduled-highstates');
const dry = finishedRun('dry-run');

const inOrder = (views) => views.map((view, index) => ({ ...view, summary: { ...view.summary, endTime: index + 1 } }));
const shown = (nodes) => Object.fromEntries(nodes.map(({ row }) => [row.node, `${row.orchestration} ${row.status}`]));

function latest(views) {
  const runs = new LiveRuns(new Player().tracker, {}, () => 0);
  views.forEach((view, index) => runs.remember(view, index));
  return shown(runs.nodes());
}

test('a scheduled highstate does not hide a failed deployment', () => {
  expect(latest(inOrder([stopped, ...highstates]))).toEqual({
    n1: expect.stringMatching(/^highstate/),
    n2: 'orch.upgrade failure',
    n3: 'highstate failure',
  });
});

test('a node that a deployment did not reach shows its own later highstate only while that fails', () => {
  const ofN3 = highstates.find(({ rows }) => rows[0].node === 'n3');
  const ending = (status) => ({ ...ofN3, rows: [{ ...ofN3.rows[0], status }] });
  expect(latest(inOrder([stopped, ending('failure')])).n3).toBe('highstate failure');
  expect(latest(inOrder([stopped, ending('failure'), ending('success')])).n3).toBe('orch.upgrade skip');
  expect(latest(inOrder([ending('failure'), stopped])).n3).toBe('orch.upgrade skip');
});

test('after a good rerun, highstates count again', () => {
  expect(latest(inOrder([stopped, succeeded, ...highstates]))).toEqual(latest(inOrder(highstates)));
});

test('a dry run shows only for a node with no real run', () => {
  expect(latest(inOrder([...highstates, dry]))).toEqual(latest(inOrder(highstates)));
  expect(latest(inOrder([succeeded, dry])).n2).toBe('orch.upgrade success');
  expect(latest([dry]).n2).toBe('highstate failure');
});

test('a run that is recorded again does not replace one that ended later', () => {
  const [first, second] = inOrder([stopped, succeeded]);
  expect(latest([first, second, first]).n2).toBe('orch.upgrade success');
});

test('the order in which runs are given does not matter', () => {
  const random = seeded(16);
  const shuffled = (list) =>
    list
      .map((each) => [random(), each])
      .sort((a, b) => a[0] - b[0])
      .map(([, each]) => each);
  for (let round = 0; round < 50; round++) {
    const lists = inOrder(shuffled([stopped, succeeded, dry, ...highstates.slice(0, 5)])).map(ownRows);
    expect(shown(currentOrLast(...shuffled(lists)))).toEqual(shown(currentOrLast(...lists)));
  }
});
