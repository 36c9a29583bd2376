import { expect, test } from 'vitest';
import { LiveRuns } from '../../../exporter/src/progress/live-runs.ts';
import { nodeRows } from '../../../exporter/src/progress/node-rows.ts';
import { buildTrace } from '../../../exporter/src/runs/tree-building/build-tree.ts';
import { Player } from '../../support/player.ts';
import { fleet, Scene, SCENE_START } from '../../support/scene.ts';

function halfRefreshed() {
  const scene = new Scene();
  const jids = fleet(4).map((node, index) => scene.job(SCENE_START + index, { sls: 'app', nodes: [node] }).jid);
  const player = new Player().play(scene.take());
  const live = new LiveRuns(player.tracker, player.pipeline.baselines, () => player.now);
  player.pipeline.addOutputs({
    stage: 'history',
    traceClosed: ({ trace, arrival, rows }) => live.close(trace, arrival, rows, 0),
  });
  expect([live.refresh(() => true), live.refresh(() => true)]).toEqual([false, false]);
  return { jids, player, live };
}

test('every open run is listed, also while a refresh is half done', () => {
  const { jids, live } = halfRefreshed();
  expect(live.open().map(({ summary }) => summary.jid)).toEqual(jids);
  expect(live.refresh(() => true)).toBe(true);
});

test('a run that closes during a refresh does not come back as open', () => {
  const { player, live } = halfRefreshed();
  player.waitOut();
  expect(live.open()).toEqual([]);
});

/** A step with a batch of 1 that has not ended, and the run's last event. */
function openBatch() {
  const scene = new Scene();
  const steps = [{ id: 'roll', sls: 'app', nodes: fleet(1200), target: '*', batch: 1 }];
  scene.run(SCENE_START, { sls: 'orch.roll', steps, pillar: { metadata: { ticket: 'OPS-1' } } });
  const events = scene.take();
  const player = new Player().play(events.slice(0, -2));
  const live = new LiveRuns(player.tracker, player.pipeline.baselines, () => player.now);
  return { player, live, rest: events.slice(-2) };
}

test('the view of a large batch is built in many steps, and is the same as in one', () => {
  const { player, live } = openBatch();
  let turns = 1;
  while (!live.refresh(() => true)) turns++;
  expect(turns).toBeGreaterThan(5);
  const [{ trace, rows }] = live.open();
  const whole = buildTrace(player.tracker.state.graph, player.tracker.openRuns()[0]);
  expect(trace).toEqual(whole);
  expect(rows).toEqual(nodeRows(whole));
});

test.each([1, 3, 5])('a large batch that closes after %i steps of its view does not come back as open', (steps) => {
  const { player, live, rest } = openBatch();
  for (let step = 0; step < steps; step++) expect(live.refresh(() => true)).toBe(false);
  player.play(rest).waitOut();
  expect(live.open()).toEqual([]);
});

test('where views are refreshed in turns, reading builds none', () => {
  const { player } = openBatch();
  const live = new LiveRuns(player.tracker, player.pipeline.baselines, () => player.now, { isRefreshedInTurns: true });
  expect(live.open()).toEqual([]);
  while (!live.refresh(() => true));
  expect(live.open()).toHaveLength(1);
});
