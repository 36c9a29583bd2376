import { expect, test } from 'vitest';
import { formatBody, parseBody } from '../../../exporter/src/salt/event.ts';
import { LiveRuns, viewOf } from '../../../exporter/src/progress/live-runs.ts';
import { RunOrder } from '../../../exporter/src/progress/run-order.ts';
import { Player } from '../../support/player.ts';
import { MILLI, Scene, SCENE_START, SECOND, seeded } from '../../support/scene.ts';

const HOUR_MILLIS = 3_600_000;

test("a later run sorts later, however the exporter's clock steps and whenever it restarts", () => {
  const random = seeded(25);
  let [saved, now, last] = [undefined, SCENE_START / MILLI, 0];
  for (let count = 0; count < 500; count++) {
    now += random() < 0.1 ? -HOUR_MILLIS : 5000 + random() * HOUR_MILLIS;
    const order = new RunOrder(saved, (state) => (saved = state)).next(now, random() * 2000);
    expect(order).toBeGreaterThan(last);
    last = order;
  }
});

/** Gives a tracker highstates of web1, each as its master, its age in seconds and whether it is from a job cache. */
function latestAfter(...runs) {
  const player = new Player();
  player.now = SCENE_START / MILLI;
  const live = new LiveRuns(player.tracker, player.pipeline.baselines, () => player.now);
  const { reader } = player.pipeline;
  player.pipeline.addOutputs({
    stage: 'history',
    traceClosed: ({ trace, arrival }) => live.close(trace, arrival, viewOf(trace).rows, player.now),
  });
  const jids = runs.map(([master, age, stored]) => {
    player.now += 10_000;
    const scene = new Scene();
    const { jid } = scene.job(player.now * MILLI - age * SECOND, { sls: 'base', nodes: ['web1'] });
    for (const event of scene.take())
      player.tracker.accept(reader.read(parseBody(formatBody(event)), 0), { master, stored }, player.now);
    player.tracker.closer.tick((player.now += 10_000));
    return jid;
  });
  return live.nodes().map(({ run }) => jids.indexOf(run.jid));
}

test('a run that is fetched after a gap does not replace a later one', () => {
  expect(latestAfter(['salt', 1, false], ['salt', 600, true])).toEqual([0]);
  expect(latestAfter(['salt', 1, false], ['salt', 2, true])).toEqual([1]);
});

test('a stamp in the future, in a job cache, does not keep its run the latest', () => {
  expect(latestAfter(['salt', -86_400, true], ['salt', 2, true])).toEqual([1]);
});

test('a minion of two masters is one node', () => {
  expect(latestAfter(['east', 1, false], ['west', 600, false])).toEqual([1]);
});
