import { describe, expect, it } from 'vitest';
import { stampTime } from '../../demo/bus-events.ts';
import { deploymentAt, historyBefore } from '../../demo/deployments.ts';
import { BusHistory, hourAt, RENDER_ERROR, type Return } from '../support/history/bus-history.ts';
import { fleet } from '../support/scene.ts';

type Run = string | string[] | Omit<Return, 'hour'>;

/** One run each hour, from hour 1. */
const hourly = (runs: Run[]): Return[] =>
  runs.map((run, index) => ({
    hour: index + 1,
    ...(typeof run === 'string' || Array.isArray(run) ? { states: run } : run),
  }));

/** The drift after these runs. It has to be the same after a backfill, newest first, and when asked for later. */
async function driftOf(...runs: Run[]): Promise<string[]> {
  const returns = hourly(runs);
  const live = new BusHistory().play(...returns);
  const drift = await live.drift();
  const backfilled = new BusHistory();
  for (const each of returns.toReversed()) await backfilled.play({ ...each, stored: true }).drift();
  expect(await backfilled.drift()).toEqual(drift);
  live.play({ hour: 15, states: 'a:unchanged b:unchanged' });
  expect(await live.drift({ to: hourAt(14) })).toEqual(drift);
  return drift;
}

const dry = { kwargs: { test: true } };

it.each([
  ['dry:would_change dry:would_change', 'pending since 1'],
  ['dry:would_change changed', undefined],
  ['dry:would_change dry:unchanged', undefined],
  ['dry:would_change unchanged dry:would_change', 'pending since 3'],
  ['dry:would_change skipped', undefined],
  ['failed unchanged failed failed', 'failing since 3'],
  ['failed changed', undefined],
  ['failed dry:unchanged', 'failing since 1'],
  ['unchanged dry:failed', undefined],
  ['failed dry:would_change', 'failing since 1'],
  ['failed skipped blocked', 'failing since 1'],
  ['changed changed', undefined],
  ['unchanged changed changed changed changed', 'recurring since 2'],
  ['changed changed changed unchanged', undefined],
  ['changed changed failed changed', undefined],
  ['changed skipped changed skipped changed', undefined],
  ['changed changed changed skipped', undefined],
  ['changed dry:unchanged changed dry:would_change changed', 'recurring since 1'],
  ['changed changed changed dry:would_change', 'recurring since 1'],
  ['changed_and_failed changed_and_failed changed_and_failed', 'failing since 1'],
  ['changed_and_failed changed_and_failed changed', 'recurring since 1'],
  // A state with `test: True` is a dry run of that state.
  ['would_change', 'pending since 1'],
  ['failed would_change', 'failing since 1'],
])('after highstates with %s, a state is %s', async (outcomes, expected) => {
  const runs = outcomes
    .split(' ')
    .map((each) => ({ states: `a:${each.replace('dry:', '')} z:unchanged`, ...(each.startsWith('dry:') && dry) }));
  expect(await driftOf(...runs)).toEqual(expected ? [`a ${expected}`] : []);
});

it('keeps a change pending that a failure blocks, or that a mock run skips', async () => {
  const pending = { states: 'b:unchanged a:would_change', ...dry };
  expect(await driftOf(pending, 'b:failed a:blocked')).toEqual(['b failing since 2', 'a pending since 1']);
  expect(await driftOf(pending, { states: 'b:skipped a:skipped', kwargs: { mock: true } })).toEqual([
    'a pending since 1',
  ]);
});

it('counts a run as real although one of its states has test: True', async () => {
  const history = new BusHistory().play(...hourly(Array(3).fill('a:failed b:would_change')));
  expect(await history.drift()).toEqual(['a failing since 1', 'b pending since 1']);
  expect(await history.metric('salt_node_highstate_failures')).toEqual(['3']);
});

describe('a state that changes three times', () => {
  it.each([
    [{}, true],
    [{ sls: 'app', scheduled: true }, true],
    [{ sls: 'app' }, false],
    [{ kwargs: { pillar: { release: 7 } } }, false],
  ])('in runs with %j is recurring: %s', async (more, isRecurring) => {
    const runs = Array(3).fill({ states: 'a:changed', ...more });
    expect(await driftOf(...runs)).toEqual(isRecurring ? ['a recurring since 1'] : []);
    const history = new BusHistory().play(...hourly(runs));
    expect(await history.metric('salt_state_recurring_nodes', 'state')).toEqual(isRecurring ? ['a 1'] : []);
  });

  it('is recurring whatever a run by hand did in between', async () => {
    const runs = ['a:changed', { states: 'a:unchanged', sls: 'app' }, 'a:changed', 'a:changed'];
    expect(await driftOf(...runs)).toEqual(['a recurring since 1']);
  });
});

describe('a run that lacks a state', () => {
  const failed = 'a:failed b:unchanged';
  const deployed = { states: 'a:failed', sls: 'app' };

  it('ends its drift if it is a real highstate that used to have it', async () => {
    expect(await driftOf(failed, 'b:unchanged')).toEqual([]);
    expect(await driftOf(failed, 'b:unchanged', 'a:failed')).toEqual(['a failing since 3']);
    expect(await driftOf('a:unchanged b:unchanged', deployed, 'b:unchanged')).toEqual([]);
    expect(await driftOf({ states: 'a:would_change b:unchanged', ...dry }, 'b:unchanged')).toEqual([]);
  });

  it('says nothing of a state that was not in the highstate when it failed', async () => {
    expect(await driftOf('b:unchanged', deployed, 'b:unchanged')).toEqual(['a failing since 2']);
    expect(await driftOf('a:unchanged', 'b:unchanged', deployed, 'b:unchanged')).toEqual(['a failing since 3']);
  });

  it.each([{ sls: 'other' }, dry, { kwargs: { exclude: 'a' } }, { kwargs: { saltenv: 'dev' } }, { node: 'web2' }])(
    'says nothing with %j',
    async (more) => expect(await driftOf(failed, { states: 'b:unchanged', ...more })).toEqual(['a failing since 1']),
  );

  it('says nothing of later states if it ends in a failure, as with failhard', async () => {
    const runs = ['gone:failed stop:unchanged later:failed end:unchanged', 'stop:failed'];
    expect(await driftOf(...runs)).toEqual(['later failing since 1', 'stop failing since 2']);
    expect(await driftOf(...runs, 'stop:unchanged end:unchanged')).toEqual([]);
  });

  it('shows that it is clean if the run is the same call with terse=True', async () => {
    const terse = { states: 'b:changed', kwargs: { terse: true } };
    expect(await driftOf(failed, terse)).toEqual([]);
    expect(await driftOf(deployed, { ...terse, sls: 'app' })).toEqual([]);
    expect(await driftOf(deployed, terse)).toEqual(['a failing since 1']);
  });
});

describe('a call that does not compile', () => {
  it('is failing with no state, and ends no other drift', async () => {
    const history = new BusHistory().play(...hourly(['a:failed', RENDER_ERROR, RENDER_ERROR]));
    expect(await history.drift()).toEqual(['a failing since 1', '(highstate) failing since 2']);
    expect((await history.ask('drift')).drift[1]).toMatchObject({
      state: null,
      name: null,
      function: 'state.apply',
      reason: expect.stringContaining("Jinja variable 'port'"),
    });
    expect((await history.ask('states')).states).toMatchObject([{ state: 'a', results: 1 }]);
  });

  it('counts in the metric, until that call compiles', async () => {
    const history = new BusHistory().play(...hourly([RENDER_ERROR, { states: 'a:changed', sls: 'app' }]));
    expect(await history.metric('salt_drifted_nodes', 'kind')).toEqual(['failing 1']);
    history.play({ hour: 3, states: 'a:unchanged', fun: 'state.highstate' });
    expect(await history.metric('salt_drifted_nodes', 'kind')).toEqual([]);
  });

  it('has compiled once another call has run all of its SLS files', async () => {
    const broken = { states: RENDER_ERROR, sls: 'web,db' };
    expect(await driftOf(broken, 'web/a:unchanged')).toEqual(['(web,db) failing since 1']);
    expect(await driftOf(broken, 'web/a:unchanged db/b:unchanged')).toEqual([]);
  });

  it('is no drift in a dry run, or if the minion was only busy', async () => {
    expect(await driftOf({ states: RENDER_ERROR, ...dry })).toEqual([]);
    const busy =
      'The function "state.apply" is running as PID 7 and was started at 2026, Jan 15 with jid 20260115090000000001';
    expect(await driftOf([busy])).toEqual([]);
  });
});

describe('a state is known by its SLS, ID and function', () => {
  it('so it is fixed, or never converges, under another name', async () => {
    expect(await driftOf({ states: 'a(v1):failed', sls: 'app' }, { states: 'a(v2):changed', sls: 'app' })).toEqual([]);
    expect(await driftOf('a(mon):changed', 'a(tue):changed', 'a(wed):changed')).toEqual(['a recurring since 1']);
  });

  it('and by its name among those of one ID, also if failhard left it alone', async () => {
    const app = (states: string) => ({ states, sls: 'app' });
    expect(await driftOf(app('a(vim):failed a(jq):unchanged'), app('a(git):changed a(jq):unchanged'))).toHaveLength(1);
    expect(await driftOf(app('a(vim):failed'), app('a(vim):changed a(jq):changed'))).toEqual([]);
  });

  it('so a name with the host in it gives one row in states, and each node its own name elsewhere', async () => {
    const nodes = fleet(40);
    const history = new BusHistory().play(
      ...nodes.flatMap((node) =>
        [1, 16].map((hour) => ({ hour, node, states: `cert(${node}.pem):changed_and_failed` })),
      ),
    );
    expect((await history.ask('states')).states).toMatchObject([{ state: 'cert', nodes: 40, failures: 80 }]);
    const names = nodes.toSorted().map((node) => ({ node, name: `${node}.pem` }));
    expect((await history.ask('drift')).drift).toMatchObject(names);
    expect((await history.ask('drift', { to: hourAt(2) })).drift).toMatchObject(names);
    expect((await history.ask('states', { by: 'node' })).states).toMatchObject(
      names.map((row) => ({ ...row, results: 2 })),
    );
    expect((await history.ask('changes', { node: ['node7'] })).changes).toMatchObject(
      Array(2).fill({ name: 'node7.pem' }),
    );
    expect((await history.ask('states', { by: 'day' })).states).toMatchObject(
      [15, 16].map((day) => ({ day: Date.UTC(2026, 0, day), nodes: 40, results: 40 })),
    );
  });
});

it("shows the demo's failed deployment on top, and does not take its releases for drift", async () => {
  const history = new BusHistory();
  history.metered.play(historyBefore(hourAt(200)).filter((event) => stampTime(event) > hourAt(195)));
  for (let release = 0; release < 5; release++) {
    history.metered.play(deploymentAt(release % 2 === 0 ? 'failing' : 'good', hourAt(200 + release / 30)));
  }
  expect((await history.ask('drift')).drift.map(({ node, state, kind }) => `${node} ${state} ${kind}`)).toEqual([
    'db1 backup volume failing',
    'web01 nginx failing',
    'web03 nginx failing',
    'web04 nginx failing',
    'web06 check health endpoint failing',
    'web07 check health endpoint failing',
    'cache1 tune the kernel recurring',
    'lb1 nginx config pending',
  ]);
});

it('lists failing first, on every page', async () => {
  const history = new BusHistory();
  const nodes = fleet(210).sort();
  history.play(...nodes.map((node) => ({ hour: 1, node, states: 'a:would_change b:failed' })));
  const first = await history.ask('drift', { limit: 215 });
  const second = await history.ask('drift', { limit: 215, cursor: first.next });
  expect([...first.drift, ...second.drift].map(({ kind, node }) => `${kind} ${node}`)).toEqual(
    ['failing', 'pending'].flatMap((kind) => nodes.map((node) => `${kind} ${node}`)),
  );
  expect((await history.ask('drift', { kind: ['pending'], limit: 1 })).drift).toMatchObject([{ state: 'a' }]);
});

it('answers as of the end of the window, whose start hides no failure, and says when it hides other drift', async () => {
  const history = new BusHistory().play(...hourly(['a:failed', 'a:failed', 'a:changed b:failed']));
  expect(await history.drift({ to: hourAt(0.5) })).toEqual([]);
  expect((await history.ask('drift', { to: hourAt(1.5) })).drift).toMatchObject([{ state: 'a', time: hourAt(1) }]);
  expect(await history.drift({ to: hourAt(3) })).toEqual(['b failing since 3']);
  expect(await history.ask('drift', { from: hourAt(3) })).toMatchObject({ drift: [{}], note: null });
  expect(await history.ask('drift', { from: hourAt(4) })).toMatchObject({ drift: [{ state: 'b' }], note: null });
  history.play({ hour: 4, states: 'c:would_change', node: 'web9' });
  expect(await history.ask('drift', { from: hourAt(5) })).toMatchObject({
    drift: [{ state: 'b' }],
    note: expect.stringMatching(/more drift/),
  });
});

it('has no drift for a node whose key was deleted, until it returns again', async () => {
  const history = new BusHistory().play({ hour: 2, states: 'a:failed' }).deleteKey(3);
  expect(await history.drift()).toEqual([]);
  expect(await history.drift({ to: hourAt(2.5) })).toEqual(['a failing since 2']);
  expect(await history.play({ hour: 1, states: 'a:failed', stored: true }).drift()).toEqual([]);
  expect(await history.metric('salt_drifted_nodes', 'kind')).toEqual([]);
  expect(await history.play({ hour: 4, states: 'a:failed' }).drift()).toEqual(['a failing since 1']);
});

it('dates a change by when its state ran, and lists and selects it by that', async () => {
  const history = new BusHistory().play(
    { hour: 3, states: 'short:changed', node: 'web2' },
    { hour: 6, states: 'first:changed second:changed', seconds: 7200 },
  );
  const changes = async (query) =>
    (await history.ask('changes', query)).changes.map(
      ({ state, time }) => `${state} ${Math.round((time - hourAt(0)) / 3.6e6)}`,
    );
  expect(await changes({})).toEqual(['second 4', 'short 3', 'first 2']);
  expect(await changes({ to: hourAt(2.5) })).toEqual(['first 2']);
  expect(await changes({ from: hourAt(3.5) })).toEqual(['second 4']);
  expect(await changes({ cursor: (await history.ask('changes', { limit: 2 })).next })).toEqual(['first 2']);
});

it('takes a minion for one node, whichever master it answers', async () => {
  const history = new BusHistory();
  history.metered.fleet.addMaster('east');
  history.play(...hourly(['a:failed', { states: 'a:failed', master: 'east' }, 'a:failed']));
  expect(await history.drift()).toEqual(['a failing since 1']);
  expect(await history.metric('salt_node_highstate_failures', 'master')).toEqual(['salt 3']);
  expect(await history.metric('salt_drifted_nodes', 'master')).toEqual(['salt 1']);

  history.play({ hour: 4, states: 'a:changed', master: 'east' });
  expect(await history.drift()).toEqual([]);
  expect(await history.metric('salt_node_highstate_failures')).toEqual([]);
  expect((await history.ask('states')).states).toMatchObject([{ nodes: 1, results: 4 }]);
  expect((await history.ask('changes', { master: ['east'] })).changes).toMatchObject([{ master: 'east' }]);
  expect((await history.ask('changes', { master: ['salt'] })).changes).toEqual([]);
});

describe("the master's clock", () => {
  it('can step back: three failed highstates after that are failing, and a backfill does not undo that', async () => {
    const nodes = fleet(30);
    const history = new BusHistory();
    const play = (hour, states, stored = false) =>
      history.play(...nodes.map((node) => ({ hour, states, node, stored })));
    await play(5, 'a:unchanged').drift();
    for (const hour of [4, 4.25, 4.5]) play(hour, 'a:failed');
    const failing = Array(30).fill('a failing since 4');
    expect(await history.drift()).toEqual(failing);
    expect(await play(3, 'a:unchanged', true).drift()).toEqual(failing);
    expect(await history.metric('salt_node_highstate_failures')).toEqual(Array(30).fill('3'));
    expect(await play(7, 'a:changed').drift({ to: hourAt(6) })).toEqual(failing);
  });

  it('does not step back by days: such returns on the bus are old ones', async () => {
    const history = new BusHistory().play({ hour: -1, states: 'a:unchanged' });
    history.play({ hour: -73, states: 'a:failed' }, { hour: -72, states: 'a:failed' });
    expect(await history.drift()).toEqual([]);
    expect(await history.metric('salt_node_highstate_failures')).toEqual([]);
    expect(await history.metric('salt_node_last_seen_timestamp_seconds')).toEqual([String(hourAt(-1) / 1000)]);
  });

  it('can give one stamp in the future: the next return fixes the node', async () => {
    const history = new BusHistory().play({ hour: 90_000, states: 'a:failed' }, { hour: 2, states: 'a:changed' });
    history.play({ hour: 1, states: 'a:failed', stored: true });
    expect(await history.drift()).toEqual([]);
    expect(await history.metric('salt_node_highstate_failures')).toEqual([]);
    expect(await history.metric('salt_node_last_seen_timestamp_seconds')).toEqual([String(hourAt(2) / 1000)]);
    expect(Number(await history.metric('salt_node_highstate_age_seconds'))).toBeGreaterThan(3600);
  });
});
