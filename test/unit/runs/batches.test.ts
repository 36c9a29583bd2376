import { describe, expect, test } from 'vitest';
import { isRun } from '../../../exporter/src/trees/tree.ts';
import { recording } from '../../lab/played-bus.ts';
import { expectWellFormed } from '../../support/expect-traces.ts';
import { Player } from '../../support/player.ts';
import { fleet, MILLI, Scene, SCENE_START, SECOND, seeded } from '../../support/scene.ts';

/** `salt -b` as Salt 3006 and 3007 send it, with a jid for each slice. */
function batch({ nodes = fleet(5), size = 2, dead = [], failsOn = [], slices = Infinity, wait = 0, sls = 'app' } = {}) {
  const scene = new Scene();
  const ping = scene.job(SCENE_START, { nodes, target: 'node*' });
  let { end } = ping;
  if (dead.length > 0) {
    const poll = { fun: 'saltutil.find_job', arg: [ping.jid], tgt: dead, minions: dead };
    scene.fire(SCENE_START + 5 * SECOND, 'salt/job/20260115090005000000/new', poll);
    end = SCENE_START + 35 * SECOND;
  }
  const alive = nodes.filter((node) => !dead.includes(node));
  const jids = [];
  for (let first = 0; first < alive.length && jids.length < slices; first += size) {
    const at = end + 100 * MILLI + (first > 0 ? wait : 0);
    const slice = scene.job(at, { sls: sls || undefined, nodes: alive.slice(first, first + size), failsOn });
    jids.push(slice.jid);
    ({ end } = slice);
  }
  return { scene, jids, end, take: () => scene.take().filter(({ data }) => !dead.includes(data.id)) };
}

/** Plays events with time passing between them, as on a live bus. */
function played(events, settings = {}) {
  const player = new Player(settings);
  for (const event of events) {
    if (player.now) player.wait(Math.max(0, event.at / 1000 - player.now));
    player.play([event]);
  }
  return player;
}

const stateRuns = (player) => player.closed.map(({ tree }) => tree).filter(({ call }) => call.runsStates);
const resultsOf = (tree) =>
  Object.fromEntries([tree, ...tree.children].flatMap((job) => job.nodes.map((n) => [n.node, n.verdict.result])));

describe.each(['3006', '3008'])('a recorded batch of Salt %s', (version) => {
  test('is one run, with its real target', () => {
    const trees = stateRuns(new Player().play(recording(`salt-${version}/adhoc-batch`)).waitOut());
    expect(trees).toMatchObject([{ batch: true, unreached: [], call: { target: 'web*' } }]);
    expect(resultsOf(trees[0])).toEqual({ web1: 'success', web2: 'success', web3: 'success' });
  });
});

test.each([
  ['batch-dead-minion', { verdict: { result: 'no_return', reason: 'db1: did not answer' }, unreached: [] }],
  ['batch-failhard', { verdict: { result: 'failure' }, unreached: ['web3', 'web2'], call: { target: 'web*' } }],
])('Salt 3008: %s', (name, expected) => {
  expect(stateRuns(new Player().play(recording(`../answers/rollouts/${name}`)).waitOut())).toMatchObject([expected]);
});

test('a minion that missed the ping fails the batch, also if the ping has closed by then', () => {
  const player = played(batch({ dead: ['node2'] }).take()).waitOut();
  expect(player.closed[0].tree.name).toBe('test.ping');
  expect(stateRuns(player)).toMatchObject([{ verdict: { result: 'no_return', reason: 'node2: did not answer' } }]);
  expectWellFormed(player.spans);
});

test('with --failhard, the rest wait for a while, and are then not reached', () => {
  const player = played(batch({ size: 1, slices: 1, failsOn: ['node1'] }).take()).wait(10_000);
  const unreached = fleet(5).slice(1);
  expect(player.openTraces()).toMatchObject([{ tree: { verdict: undefined, unreached } }]);
  expect(stateRuns(player.wait(60_000))).toMatchObject([{ verdict: { result: 'failure' }, unreached }]);
});

test('a batch that stops short with no failure is no success', () => {
  const trees = stateRuns(played(batch({ slices: 2 }).take()).waitOut());
  expect(trees).toMatchObject([{ verdict: { result: 'incomplete' }, unreached: ['node5'] }]);
});

test('after a gap, the nodes that no slice was seen for are not said to be unreached', () => {
  const player = played(batch({ slices: 2 }).take());
  player.tracker.gap('salt');
  const [tree] = stateRuns(player.waitOut());
  expect([tree.unreached, resultsOf(tree).node5]).toEqual([[], 'incomplete']);
});

test('one job for some of the nodes that were just pinged is no batch', () => {
  const [tree] = stateRuns(played(batch({ slices: 1, dead: ['node5'] }).take()).waitOut());
  expect(tree).toMatchObject({ verdict: { result: 'success' }, call: { target: 'node1,node2' } });
  expect([tree.batch, tree.nodes.length]).toEqual([undefined, 2]);
});

test('a job that comes some seconds after a ping is not tied to it', () => {
  const scene = new Scene();
  const { end } = scene.job(SCENE_START, { nodes: fleet(3), target: '*' });
  scene.job(end + 3 * SECOND, { sls: 'app', nodes: ['node1'], failsOn: ['node1'] });
  expect(stateRuns(played(scene.take()).waitOut())[0].batch).toBeUndefined();
});

test("jobs that come a while after a monitor's ping that found a dead minion stay on their own", () => {
  const { scene, take } = batch({ slices: 0, dead: ['node5'] });
  scene.job(SCENE_START + 30 * SECOND, { sls: 'app', nodes: ['node1'], failsOn: ['node1'] });
  scene.job(SCENE_START + 40 * SECOND, { sls: 'app', nodes: ['node2'] });
  const trees = stateRuns(played(take()).waitOut());
  expect(trees.map(resultsOf)).toEqual([{ node1: 'failure' }, { node2: 'success' }]);
  expect(trees.map((tree) => tree.batch)).toEqual([undefined, undefined]);
});

test('with a dead minion and --failhard, one is silent and the rest are not reached', () => {
  const { scene, take } = batch({ slices: 0, dead: ['node5'] });
  scene.job(SCENE_START + 15.2 * SECOND, { sls: 'app', nodes: ['node1', 'node2'], failsOn: ['node1'] });
  const [tree] = stateRuns(played(take()).waitOut());
  expect([resultsOf(tree).node5, tree.unreached]).toEqual(['no_return', ['node3', 'node4']]);
});

test('a batch that is started again right after --failhard is a run of its own', () => {
  const { scene, end, take } = batch({ size: 1, slices: 1, failsOn: ['node1'] });
  let at = scene.job(end + 10 * SECOND, { nodes: fleet(5), target: 'node*' }).end;
  for (const node of fleet(5).reverse()) at = scene.job(at + 100 * MILLI, { sls: 'app', nodes: [node] }).end;
  const results = stateRuns(played(take()).waitOut()).map(({ verdict, children }) => [verdict.result, children.length]);
  expect(results.sort()).toEqual([
    ['failure', 0],
    ['success', 4],
  ]);
});

test('a batch of a plain function that succeeds is no run, and gets no trace', () => {
  const player = played(batch({ sls: '' }).take(), { traceJobs: 'default' }).waitOut();
  expect(player.closed.map(({ tree }) => [tree.children.length, isRun(tree)])).toContainEqual([2, false]);
  expect(player.sent).toEqual([]);
});

test('any batch is one run that has each node once, with its own result', () => {
  const random = seeded(7);
  for (let round = 0; round < 40; round++) {
    const nodes = fleet(3 + Math.floor(random() * 10));
    const dead = nodes.slice(1).filter(() => random() < 0.15);
    const failsOn = nodes.filter(() => random() < 0.15);
    const size = 1 + Math.floor(random() * 4);
    const { take, jids } = batch({ nodes, dead, failsOn, size, wait: Math.floor(random() * 60) * SECOND });
    const trees = stateRuns(played(take()).waitOut());
    const expected = (node) => (dead.includes(node) ? 'no_return' : failsOn.includes(node) ? 'failure' : 'success');
    expect(trees.map((tree) => [tree, ...tree.children].map(({ jid }) => jid))).toEqual([jids]);
    expect(resultsOf(trees[0])).toEqual(Object.fromEntries(nodes.map((node) => [node, expected(node)])));
    expect(trees[0].verdict.result === 'success').toBe(dead.length + failsOn.length === 0);
  }
});
