/** A node's return is one value, and each output sees all of it. */
import { describe, expect, test } from 'vitest';
import { runInMemory } from '../../exporter/src/api/found-run.ts';
import { findingsOf } from '../../exporter/src/findings/findings.ts';
import { LiveRuns, viewOf } from '../../exporter/src/progress/live-runs.ts';
import { Checkpoint } from '../../exporter/src/store/checkpoint.ts';
import { openMemoryStore } from '../../exporter/src/store/memory.ts';
import { bytesOfStates, statesOf } from '../../exporter/src/trees/node-states.ts';
import { fleetStates } from '../bench/fleet-states.ts';
import { recorded } from '../lab/played-bus.ts';
import { Player } from '../support/player.ts';
import { fleet, Scene, SCENE_START, SECOND } from '../support/scene.ts';
import { openStore, playerInto } from '../support/stores.ts';

const isReturn = ({ tag }) => tag.includes('/ret/');
const statesIn = (event) => Object.values(event.data.return);
const ofKind = (player, kind) => player.sent.filter(({ attributes }) => attributes['salt.kind'] === kind);

/** A job on a thousand nodes, of which the first twenty have returned. */
function largeJob(plan = {}) {
  const scene = new Scene();
  scene.job(SCENE_START, { sls: 'base', nodes: fleet(20), target: '*', states: 150, ...plan });
  const events = scene.take();
  events[0].data.minions = fleet(1000);
  return events;
}

async function drawerStates(player, node, disk?) {
  const { events } = await runInMemory(viewOf(player.openTraces()[0]), () => undefined, disk).node(node);
  return events.filter(({ kind }) => kind === 'state');
}

describe('while a large job is open', () => {
  test("a node's drawer has all of its states", async () => {
    const events = largeJob();
    const sent = statesIn(events.find(({ data }) => data.id === 'node3'));
    const shown = await drawerStates(new Player().play(events), 'node3');
    expect(shown.map(({ name, outcome }) => [name, outcome])).toEqual(
      sent.map(({ __id__, changes }) => [__id__, changes.diff ? 'changed' : 'unchanged']),
    );
  });

  test('so has that of a node whose states did not fit in memory', async () => {
    const store = openMemoryStore();
    const [whole, short] = [new Player(), playerInto(store, { maxStateBytes: 0 })].map((each) => each.play(largeJob()));
    await store.commit();
    const shown = async (...run) => (await drawerStates(...run)).map(({ name, outcome }) => [name, outcome]);
    expect(await shown(short, 'node3')).toHaveLength(5);
    expect(await shown(short, 'node3', store.runs.disk)).toEqual(await shown(whole, 'node3'));
  });

  test("a running node's drawer has all that it has reported, each once", async () => {
    const events = largeJob({ progress: true }).filter((event) => !isReturn(event));
    const player = new Player().play(events).play(events);
    expect(await drawerStates(player, 'node3')).toHaveLength(150);
  });

  test('the findings list every state that would change', () => {
    const events = largeJob();
    for (const state of events.filter(isReturn).flatMap(statesIn)) state.result = null;
    const player = new Player().play(events);
    const { wouldChange } = findingsOf(player.openTraces()[0], player.pipeline.baselines);
    expect(wouldChange.map(({ count, unlisted }) => [count, unlisted])).toEqual(Array(150).fill([20, 0]));
  });

  test('its states keep within their memory, and a node past that keeps its failures', () => {
    const player = new Player({ maxStateBytes: 20_000 }).play(largeJob({ failsOn: fleet(20) }));
    const [{ tree }] = player.openTraces();
    const whole = tree.nodes.filter(({ columns }) => columns);
    expect(whole.length).toBeGreaterThan(1);
    expect(whole.reduce((sum, part) => sum + bytesOfStates(part), 0)).toBeLessThan(20_000);
    player.waitOut();
    expect(ofKind(player, 'state').filter(({ error }) => error)).toHaveLength(20);
    // The room is free again.
    const scene = new Scene();
    scene.job(SCENE_START + 3600 * SECOND, { sls: 'base', nodes: fleet(2), states: 150 });
    expect(
      player
        .play(scene.take())
        .openTraces()[0]
        .tree.nodes.every(({ columns }) => columns),
    ).toBe(true);
  });
});

test("a baseline knows the usual length of states that are not among any node's slowest", () => {
  const scene = new Scene();
  const step = { id: 'all', sls: 'base', nodes: fleet(20), target: '*', states: 40 };
  scene.run(SCENE_START, { sls: 'orch.a', steps: [step] });
  const player = new Player({}, { budget: 100_000 }).play(scene.take()).waitOut();
  expect(ofKind(player, 'state').length).toBeLessThanOrEqual(20 * 6);
  expect(player.pipeline.baselines.of('salt', 'orch.a').steps[0].states).toHaveLength(20);
});

describe('a scheduled run', () => {
  function scheduled() {
    const scene = new Scene();
    scene.scheduled(SCENE_START, 'web1', 6);
    const events = scene.take();
    const edits = [{ changes: { diff: 'x' } }, { duration: 1000 }, { result: false }, { result: null }, {}, {}];
    statesIn(events[0]).forEach((state, index) => Object.assign(state, { changes: {}, duration: 5 }, edits[index]));
    return events;
  }

  test('has spans for its changed, slow and failed states, and a count of the rest', () => {
    const player = new Player().play(scheduled()).waitOut();
    expect(ofKind(player, 'state').map(({ name }) => name)).toEqual([0, 1, 2, 3].map((n) => `configure part ${n}`));
    expect(ofKind(player, 'node')[0].attributes).toMatchObject({ 'salt.states.total': 6, 'salt.states.omitted': 2 });
  });

  test('has spans for all with --state-spans all, as salt-call always has', () => {
    expect(ofKind(new Player({ stateSpans: 'all' }).play(scheduled()).waitOut(), 'state')).toHaveLength(6);
    const called = scheduled();
    delete called[0].data.schedule;
    expect(ofKind(new Player().play(called).waitOut(), 'state')).toHaveLength(6);
  });

  test('has its spans before a checkpoint, which does not hold it, if it did not fail', () => {
    const good = () => {
      const events = scheduled();
      for (const state of statesIn(events[0])) state.result = true;
      return events;
    };
    const tables = [];
    const checkpoint = new Checkpoint({ put: (table) => tables.push(table), delete: (table) => tables.push(table) });
    const player = new Player();
    checkpoint.stage(player.tracker.state);
    player.play(good()).tracker.closer.closeCompleteJobs();
    checkpoint.stage(player.tracker.state);
    expect(tables).toEqual(['closed_jobs']);
    expect(player.sent).toEqual(new Player().play(good()).waitOut().sent);
  });

  test('that failed waits for the grace, in which its suspects are found', () => {
    const player = new Player({ graceMillis: 2000 }).play(scheduled());
    const closedAfter = (millis) => {
      player.tracker.closer.closeCompleteJobs();
      player.tracker.closer.closeDueJobsInLockstep(player.now + millis);
      return player.closed.length;
    };
    expect([0, 1990, 2010].map(closedAfter)).toEqual([0, 0, 1]);
    expect(player.sent).toEqual(new Player().play(scheduled()).waitOut().sent);
  });
});

describe('a restart in the middle of a job', () => {
  function mixedFleet() {
    const scene = new Scene(1, fleetStates());
    scene.job(SCENE_START, { sls: 'base', nodes: fleet(30), target: '*', states: 100, failsOn: ['node2'] });
    const events = scene.take();
    for (const [skipped, retried, renamed, untimed] of events.filter(isReturn).map(statesIn)) {
      Object.assign(skipped, { changes: {}, __state_ran__: false, comment: 'State was not run because of onchanges' });
      Object.assign(retried, { changes: {}, comment: 'Attempt 1: Returned a result of "False"\nfine' });
      renamed.name = 'another name';
      delete untimed.duration;
    }
    return events;
  }

  test.each([
    ['a mixed fleet', mixedFleet],
    ['a rollout that fails', () => recorded('salt-3008/failing-rollback')],
  ])('gives the same spans for %s, whose states are only in history', async (_name, make) => {
    const events = make();
    const cut = events.findLastIndex(isReturn);
    const first = await openStore();
    const before = playerInto(first.store, { graceMillis: 60_000 });
    before.tracker.state.restore(first.work, 0);
    before.play(events.slice(0, cut));
    first.start(() => first.store.checkpoint.stage(before.tracker.state));
    await first.close();

    const second = await openStore({ path: first.path });
    const parts = second.work.jobs.flatMap(({ nodes }) => [...nodes.parts.values()]).filter(({ counts }) => counts);
    expect(new Set(parts.map(({ states, columns }) => !states && !!columns))).toEqual(new Set([true]));
    const after = new Player({ graceMillis: 60_000 });
    after.tracker.state.restore(second.work, (after.now = before.now));
    after.play(events.slice(cut)).waitOut();
    const unbroken = new Player({ graceMillis: 60_000 }).play(events).waitOut();
    expect([...before.sent, ...after.sent]).toEqual(unbroken.sent);
  });
});

test('a change to one open run leaves the view of another as it is', () => {
  const scene = new Scene();
  const jids = [0, 1].map((n) => scene.job(SCENE_START + n, { sls: `app${n}`, nodes: fleet(2) }).jid);
  const events = scene.take();
  const player = new Player().play(events.filter((event) => !isReturn(event)));
  let now = player.now;
  const live = new LiveRuns(player.tracker, player.pipeline.baselines, () => now);
  const before = live.open();
  player.play([events.find((event) => isReturn(event) && event.data.jid === jids[1])]);
  now += 1000;
  expect(live.open().map((view, index) => view === before[index])).toEqual([true, false]);
  expect(live.open()[1].rows.filter(({ status }) => status === 'success')).toHaveLength(1);
});

test('the short way to the findings of a job on one node gives what the long way does', () => {
  const scene = new Scene(1, fleetStates());
  for (const count of [1, 3, 50]) scene.scheduled(SCENE_START, `web${count}`, count);
  const { closed, pipeline } = new Player().play(scene.take()).waitOut();
  expect(closed).toHaveLength(3);
  for (const trace of closed) {
    const nodes = trace.tree.nodes.map((part) => ({ ...part, columns: undefined, states: statesOf(part) }));
    const listed = { ...trace, tree: { ...trace.tree, nodes } };
    expect(JSON.stringify(findingsOf(trace, pipeline.baselines))).toBe(
      JSON.stringify(findingsOf(listed, pipeline.baselines)),
    );
  }
});
