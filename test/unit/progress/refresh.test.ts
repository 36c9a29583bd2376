import { expect, test } from 'vitest';
import { LiveRuns } from '../../../exporter/src/progress/live-runs.ts';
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
