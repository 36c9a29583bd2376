// What the indexes of the open jobs have to keep true.
import { expect, test } from 'vitest';
import { allWork } from '../../../exporter/src/trees/tree.ts';
import { Player } from '../../support/player.ts';
import { fleet, MILLI, Scene, SCENE_START, SECOND } from '../../support/scene.ts';

test("a minion's event goes to the last state job that it has not returned to, whenever that began", () => {
  const scene = new Scene();
  const at = (seconds) => SCENE_START + seconds * SECOND;
  const job = (seconds, sls, length) => scene.job(at(seconds), { sls, nodes: fleet(3), delay: length * SECOND });
  const fire = (seconds, tag) => scene.fire(at(seconds), tag, { id: 'node2', tag, data: {}, cmd: '_minion_event' });
  job(0, 'long', 60);
  fire(1, 'alone');
  job(2, 'short', 2);
  job(2.5, undefined, 30);
  fire(3, 'both');
  fire(5, 'after its return');
  fire(20, 'after it closed');
  const player = new Player().play(scene.take()).waitOut();
  const tagsOf = ({ tree }) => [tree.name, tree.nodes.flatMap(({ events = [] }) => events.map(({ tag }) => tag))];
  expect(Object.fromEntries(player.closed.map(tagsOf))).toEqual({
    long: ['alone', 'after its return', 'after it closed'],
    short: ['both'],
    'test.ping': [],
  });
  expect(player.tracker.state.nodes.jobsOn(fleet(3))).toEqual([]);
});

test('reactor runs that start together each get their own job, and leave nothing in the indexes', () => {
  const scene = new Scene();
  fleet(150).forEach((node, index) => {
    const steps = [{ id: 'enrol', sls: 'enrol', nodes: [node], target: node, delay: 5 * SECOND }];
    scene.run(SCENE_START + index * 20 * MILLI, { sls: 'orch.enrol', steps, viaApi: true, pillar: { node } });
  });
  const player = new Player().play(scene.take());
  const runs = player.tracker.openRuns();
  player.waitOut();
  const runOfJob = player.closed.flatMap(({ tree }) => [...allWork(tree)].slice(1).map(({ jid }) => [jid, tree.jid]));
  expect(new Map(runOfJob)).toEqual(new Map([...scene.truth].map(([jid, { run }]) => [jid, run])));
  const { orchestrationJids } = player.tracker.state;
  expect(runs).not.toEqual([]);
  expect([...orchestrationJids.guessed, ...runs.flatMap((run) => orchestrationJids.openTo(run))]).toEqual([]);
});

test('a batch of 1 has each slice once, in order, and sure', () => {
  const scene = new Scene();
  scene.run(SCENE_START, { sls: 'orch', steps: [{ id: 'roll', sls: 'app', nodes: fleet(80), target: '*', batch: 1 }] });
  const [{ tree }] = new Player().play(scene.take()).waitOut().closed;
  const slices = tree.steps[0].children.filter(({ probe }) => !probe);
  expect(slices.map(({ nodes, link }) => [nodes[0].node, link])).toEqual(fleet(80).map((node) => [node, 'inferred']));
});

test('a tick that runs out of time goes on where it stopped, and skips no job', () => {
  const scene = new Scene();
  const jids = fleet(5).map((node, index) => scene.job(SCENE_START + index, { nodes: [node] }).jid);
  const player = new Player().play(scene.take());
  const turns = jids.map(() => player.tracker.closer.tick(player.now + 60_000, () => true));
  expect(turns).toEqual([false, false, false, false, true]);
  expect(player.closed.map(({ tree }) => tree.jid)).toEqual(jids);
});
