import { describe, expect, test } from 'vitest';
import { Metered } from '../support/metered.ts';
import { MILLI, Scene, SECOND } from '../support/scene.ts';

const RUN_FAILED = 'salt_run_failure_age_seconds';
const STEP_FAILED = 'salt_step_failure_age_seconds';
const NODES = ['n1', 'n2', 'n3'];

const indexOf = (events, pattern, isWanted = () => true) =>
  events.findIndex(({ tag, data }) => pattern.test(tag) && isWanted(data));
/** Splits a recording after the final return of its first run. */
function atRunEnd(events) {
  const at = indexOf(events, /^salt\/run\/\d+\/ret/) + 1;
  return [events.slice(0, at), events.slice(at)];
}

/** Plays a made-up run, and waits until a failure that it resolves has left the metrics. */
function play(metered, plan) {
  const scene = new Scene();
  scene.run(Math.round(metered.player.now) * MILLI + SECOND, plan);
  metered.play(scene.take()).wait(10).wait(61);
}
const deployNode = (node, fails = false) => ({
  sls: 'orch.deploy_node',
  pillar: { node },
  steps: [{ id: 'Install', sls: 'install', nodes: [node], failsOn: fails ? [node] : [] }],
});
const upgrade = (...runs) => ({ sls: 'orch.upgrade', steps: runs.map((run) => ({ id: run.pillar.node, run })) });

// Each of these also holds if the exporter crashes wherever `pause` is called.
describe.each([
  ['with no restart', (metered) => metered],
  ['across crashes', (metered) => metered.write().crash().write()],
])('%s', (_, pause) => {
  test.each([
    ['master-restart', '-'],
    ['ctrl-c', 'interrupted'],
  ])('the late returns of %s clear its unanswered nodes', async (name, cause) => {
    const metered = new Metered({}, { graceMillis: 500 });
    const [run, late] = atRunEnd(metered.eventsOf(name));
    pause(metered.play(run).wait(1));
    expect(await metered.list('salt_unanswered_nodes', 'step', 'cause', 'value')).toEqual([`migrate ${cause} 3`]);
    expect(await metered.list('salt_node_unanswered', 'node', 'cause')).toEqual(
      NODES.map((node) => `${node} ${cause}`),
    );
    metered.play(late).wait(10);
    expect(await metered.list('salt_late_returns_total', 'sls', 'result', 'value')).toEqual(['slow success 3']);
    pause(metered);
    expect(await metered.series('salt_unanswered_nodes')).toEqual([]);
    expect(await metered.list('salt_run_late_returns', 'result', 'value')).toEqual(['success 3']);
    expect(await metered.list(RUN_FAILED, 'step', 'result')).toEqual(['migrate failure']);
  });

  test('when a minion dies in the run after a Ctrl-C, that run is named', async () => {
    const metered = new Metered();
    pause(pause(metered.incident('ctrl-c')).incident('minion-dies'));
    expect(await metered.list('salt_unanswered_nodes', 'orchestration', 'cause', 'value')).toEqual(['orch.die - 1']);
    expect(await metered.list('salt_node_unanswered', 'node', 'run')).toEqual(['n3 20261226210710040538']);
  });

  test.each([
    ['ctrl-c', false, 'orch.die'],
    ['master-restart', true, 'orch.die'],
    ['master-restart', false, 'orch.restart'],
  ])('if the job of %s never returned, and progress in the next is %s, %s is named', async (first, progress, named) => {
    const metered = new Metered();
    pause(metered.play(atRunEnd(metered.eventsOf(first))[0]).wait(10));
    pause(
      metered.play(metered.eventsOf('minion-dies').filter(({ tag }) => progress || !tag.includes('/prog/'))).wait(10),
    );
    expect(await metered.list('salt_unanswered_nodes', 'orchestration', 'value')).toEqual([`${named} 1`]);
  });

  test.each([
    ['ctrl-c', 'interrupted'],
    ['kill-job', 'killed'],
    ['minion-dies', 'failed_step'],
  ])('the failure of %s has the cause %s', async (name, cause) => {
    const metered = pause(new Metered().incident(name));
    for (const metric of [RUN_FAILED, STEP_FAILED]) {
      expect(await metered.list(metric, 'step', 'cause')).toEqual([`migrate ${cause}`]);
    }
  });

  test("a node's failure outlasts another node's success, and is cleared by its own inside an upgrade", async () => {
    const metered = new Metered();
    pause(metered.incident('one-node-fails-then-another-succeeds').wait(61));
    const events = metered.eventsOf('upgrade-succeeds');
    const n2Done = indexOf(events, /^salt\/run\/20261226210930367472\/ret/);
    pause(metered.play(events.slice(0, n2Done)));
    expect(await metered.list(RUN_FAILED, 'orchestration', 'step')).toEqual(['orch.deploy_node Install']);
    metered.play([events[n2Done]]);
    expect(await metered.series('salt_runs_running')).toMatchObject([{ value: 1 }]);
    expect([...(await metered.series(RUN_FAILED)), ...(await pause(metered).series(STEP_FAILED))]).toEqual([]);
  });

  test("a node's own rerun clears its step of a failed upgrade, but the upgrade needs its own", async () => {
    const metered = pause(new Metered().incident('upgrade-stops-at-n2'));
    play(metered, deployNode('n1'));
    expect(await pause(metered).list(STEP_FAILED, 'orchestration', 'step')).toEqual(['orch.deploy_node Install']);
    play(metered, deployNode('n2'));
    expect(await pause(metered).series(STEP_FAILED)).toEqual([]);
    expect(await metered.list(RUN_FAILED, 'orchestration')).toEqual(['orch.upgrade']);
    expect(await pause(metered.incident('upgrade-succeeds')).series(RUN_FAILED)).toEqual([]);
  });

  test('an upgrade that leaves out the failed node does not clear its failure', async () => {
    const metered = new Metered();
    play(metered, upgrade(deployNode('n1'), deployNode('n2', true)));
    play(pause(metered), upgrade(deployNode('n1')));
    expect(await pause(metered).list(RUN_FAILED, 'orchestration')).toEqual(['orch.upgrade']);
    play(metered, upgrade(deployNode('n2')));
    expect(await pause(metered).series(RUN_FAILED)).toEqual([]);
  });

  test('a killed runner that was rerun before its timeout is a failure for only a minute', async () => {
    const metered = new Metered().incident('runner-killed');
    play(metered, { sls: 'orch.ctrlc', steps: [{ id: 'migrate', sls: 'slow', nodes: NODES }] });
    pause(metered).wait(86_400);
    expect(await metered.list(RUN_FAILED, 'result')).toEqual(['incomplete']);
    expect(await metered.wait(61).series(RUN_FAILED)).toEqual([]);
  });

  test('failed highstates in a row are counted, and a dry run neither adds to them nor ends them', async () => {
    const metered = new Metered();
    for (const event of metered.eventsOf('scheduled-highstates')) pause(metered.play([event]));
    pause(metered.wait(10).incident('dry-run'));
    expect(await metered.list('salt_node_highstate_failures', 'node', 'value')).toEqual(['n3 5']);
  });
});

test('late returns that come before the run has closed count as well', async () => {
  const metered = new Metered({}, { graceMillis: 9000 }).incident('master-restart').wait(60);
  expect(await metered.series('salt_unanswered_nodes')).toEqual([]);
  expect(await metered.list('salt_late_returns_total', 'value')).toEqual(['3']);
  expect(await metered.list('salt_node_state_run_success', 'node', 'value')).toEqual(NODES.map((node) => `${node} 1`));
  expect(await metered.list('salt_node_detail_info', 'node', 'late')).toEqual(NODES.map((node) => `${node} true`));
});

test('a killed job does not read as a dead minion', async () => {
  const metered = new Metered().incident('kill-job');
  expect(await metered.list('salt_node_unanswered', 'node', 'cause')).toEqual(['n2 killed']);
  expect(await metered.list('salt_node_detail_info', 'node', 'cause')).toContain('n2 killed');
});

test('a node that was not reached is no success, and only a highstate that fails there replaces that', async () => {
  const metered = new Metered().incident('upgrade-succeeds').incident('upgrade-stops-at-n2');
  const rows = () => metered.list('salt_node_info', 'node', 'status', 'step');
  const details = () => metered.list('salt_node_detail_info', 'node', 'not_reached', 'rolled_back');
  expect(await rows()).toEqual([expect.stringMatching(/^n1 success/), 'n2 failure Install', 'n3 skip Deploy node n3']);
  expect(await details()).toEqual(['n2 false true', 'n3 true false']);
  metered.incident('scheduled-highstates');
  expect(await rows()).toEqual(['n1 success highstate', 'n2 failure Install', 'n3 failure highstate']);
  expect(await details()).toContain('n2 false true');
});

test('with no earlier run, a node that only passed the precheck is no success either', async () => {
  const metered = new Metered().incident('upgrade-stops-at-n2');
  expect(await metered.list('salt_node_info', 'node', 'status')).toEqual(['n1 success', 'n2 failure', 'n3 incomplete']);
  expect(await metered.list('salt_node_detail_info', 'node', 'stopped_early')).toEqual(['n2 false', 'n3 true']);
});

test('a killed runner is stalled within minutes, and a healthy run never is', async () => {
  const metered = new Metered();
  for (const event of metered.eventsOf('upgrade-succeeds')) {
    expect(await metered.play([event]).series('salt_run_stalled_seconds')).toEqual([]);
  }
  expect(await metered.incident('runner-killed').series('salt_run_stalled_seconds')).toEqual([]);
  const [stalled] = await metered.wait(180).series('salt_run_stalled_seconds');
  expect(stalled).toMatchObject({ orchestration: 'orch.ctrlc', run: '20261226211031586835' });
  expect(stalled.value).toBeCloseTo(190, -1);
});

test.each([
  ['the first run', []],
  ['a later run', ['upgrade-succeeds']],
])('in %s, a step that is retried never shows as failed', async (_, before) => {
  const metered = new Metered();
  for (const name of before) metered.incident(name);
  const attempts = new Set();
  // The same jids would be taken for repeats.
  const events = JSON.parse(JSON.stringify(metered.eventsOf('upgrade-succeeds')).replaceAll('20261226', '20261227'));
  for (const event of events.filter(({ tag }) => !tag.includes('/prog/'))) {
    expect(await metered.play([event]).series(STEP_FAILED), event.tag).toEqual([]);
    expect(await metered.list('salt_node_info', 'status')).not.toContain('failure');
    for (const each of await metered.list('salt_node_step_attempts', 'node', 'value')) attempts.add(each);
  }
  expect([...attempts]).toEqual(NODES.map((node) => `${node} 2`));
});

test("a dry run is counted as one, and is nobody's status", async () => {
  const metered = new Metered().incident('dry-run');
  for (const name of ['salt_node_info', 'salt_node_state_run_success', 'salt_node_highstate_failures', RUN_FAILED]) {
    expect(await metered.series(name), name).toEqual([]);
  }
  expect(await metered.list('salt_node_results_total', 'sls', 'dry', 'result')).toContain('highstate true failure');
});

test('with metadata labels, a nested rerun clears a run that had none, but not one for another release', async () => {
  const metered = new Metered({ metadataLabels: ['release'] });
  const withRelease = (plan, release) => ({ ...plan, pillar: { ...plan.pillar, metadata: { release } } });
  play(metered, deployNode('n1', true));
  play(metered, withRelease(deployNode('n2', true), '1'));
  play(metered, withRelease(upgrade(deployNode('n1'), deployNode('n2')), '2'));
  expect(await metered.list(RUN_FAILED, 'metadata_release')).toEqual(['1']);
});

test("a running step is timed by its run's events, also if they are read an hour late", async () => {
  const elapsedWhenRead = async (lateMillis) => {
    const metered = new Metered();
    const scene = new Scene();
    const steps = [{ id: 'install', sls: 'app', nodes: NODES }];
    scene.run(metered.player.now * MILLI, { sls: 'orch.deploy', steps });
    metered.player.now += lateMillis;
    metered.play(scene.take().filter(({ tag }) => !/\/ret(\/n2)?$/.test(tag))).wait(40);
    return (await metered.series('salt_step_elapsed_seconds')).map(({ value }) => value);
  };
  expect([await elapsedWhenRead(0), await elapsedWhenRead(3_600_000)]).toEqual(Array(2).fill([expect.closeTo(41, -1)]));
});
