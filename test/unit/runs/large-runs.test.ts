import { describe, expect, test } from 'vitest';
import { LiveRuns } from '../../../exporter/src/progress/live-runs.ts';
import { allWork } from '../../../exporter/src/trees/tree.ts';
import { Player } from '../../support/player.ts';
import { fleet, Scene, SCENE_START, SECOND } from '../../support/scene.ts';

const NODES = fleet(250);
const ONE_STEP = () => true;

/** A large job whose last node has not returned, with a small one before and after its timeout. */
function setUp() {
  const scene = new Scene();
  const { jid } = scene.job(SCENE_START, { sls: 'app', nodes: NODES, failsOn: ['node7'] });
  const events = scene.take();
  const late = events.splice(-1);
  scene.job(SCENE_START + 100 * SECOND, { sls: 'other', nodes: ['node1'] });
  const player = new Player().play(events);
  const live = new LiveRuns(player.tracker, player.pipeline.baselines, () => player.now);
  const told = [];
  player.pipeline.addOutputs({
    stage: 'history',
    traceClosed: ({ trace, arrival, rows, findings }) =>
      told.push([live.close(trace, arrival, rows, 0).summary, rows, findings]),
    returnedLate: ({ node }) => told.push(node),
  });
  player.now += 86_400_000;
  return { jid, late, other: scene.take(), player, tracker: player.tracker, live, told };
}

function halfClosed() {
  const parts = setUp();
  expect(parts.tracker.closer.tick(parts.player.now, ONE_STEP)).toBe(false);
  expect([parts.tracker.closer.isClosing, parts.told]).toEqual([true, []]);
  return parts;
}

describe('a large run', () => {
  test('gives the same results in turns as at once', () => {
    const [whole, { player, tracker, told }] = [setUp(), halfClosed()];
    whole.player.wait(0);
    let turns = 1;
    while (!tracker.closer.tick(player.now, ONE_STEP)) turns++;
    expect(turns).toBeGreaterThan(8);
    expect(told).toHaveLength(1);
    expect([told, player.sent]).toEqual([whole.told, whole.player.sent]);
  });

  test('lets the events of other jobs in while it closes', () => {
    const { player, tracker, other } = halfClosed();
    for (const event of other) tracker.accept(player.factOf(event), { master: 'salt', stored: false }, player.now);
    expect([tracker.closer.isClosing, tracker.openRuns().length]).toEqual([true, 1]);
  });

  test('has closed before its late return is handed on', () => {
    const { player, tracker, told, late } = halfClosed();
    tracker.accept(player.factOf(late[0]), { master: 'salt', stored: false }, player.now);
    expect(told).toEqual([expect.any(Array), late[0].data.id]);
  });

  test('is never missing from both the open and the finished runs', () => {
    const { jid, live } = halfClosed();
    expect(live.nodes().map(({ run }) => run.jid)).toEqual(NODES.map(() => jid));
    expect(live.open()).toEqual([]);
  });

  test('has all its spans before a checkpoint says that it has closed', () => {
    const { jid, player, tracker } = halfClosed();
    tracker.closer.closeCompleteJobs();
    expect(tracker.state.exports.closed.has(jid)).toBe(true);
    expect(player.sent).toEqual(setUp().player.wait(0).sent);
  });
});

test('a batch of many slices is built whole after its jobs have left the tracker', () => {
  const scene = new Scene();
  scene.run(SCENE_START, {
    sls: 'orch.roll',
    steps: [{ id: 'roll', sls: 'app', nodes: NODES, target: '*', batch: 1 }],
  });
  const player = new Player().play(scene.take());
  const [open] = player.openTraces();
  while (!player.tracker.closer.isClosing) player.tracker.closer.tick((player.now += 1000), ONE_STEP);
  expect(player.tracker.state.graph.jobs.size).toBe(0);
  const jidsOf = ({ tree }) => allWork(tree).map(({ jid }) => jid);
  expect(player.wait(0).closed.map(jidsOf)).toEqual([jidsOf(open!)]);
  expect(jidsOf(open!)).toHaveLength(NODES.length + 2);
});
