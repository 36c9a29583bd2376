// What a call makes of a return: dry or real, whole or partial, and a state run or not.
import { expect, test } from 'vitest';
import { Player } from '../../support/player.ts';
import { Scene, SCENE_START } from '../../support/scene.ts';

const state = (id, result, changes = {}) => ({
  [`file_|-${id}_|-${id}_|-managed`]: { __id__: id, __sls__: 'app', name: id, result, changes, comment: 'no' },
});

function stateRunsOf(events) {
  const player = new Player();
  const stateRuns = [];
  player.pipeline.addOutputs({ stage: 'history', stateRunEnded: (stateRun) => stateRuns.push(stateRun) });
  return { stateRuns, closed: player.play(events).waitOut().closed };
}

function returned(fun, args, value = state('motd', true), more = {}) {
  const data = { id: 'web1', fun, fun_args: args, return: value, retcode: 0, _stamp: '2026-01-15T09:00:01', ...more };
  return stateRunsOf([{ tag: 'salt/job/20260115090000000000/ret/web1', data }]);
}

test.each([
  ['state.apply', [{ mods: 'clock', test: true }], { sls: 'clock', highstate: false, dry: true }],
  ['state.apply', [{ exclude: 'app' }], { highstate: true, excludes: true }],
  ['state.apply', ['app', { pillar: { release: 2 }, saltenv: 'dev' }], { inlinePillar: true, saltenv: 'dev' }],
  ['state.highstate', ['terse=True'], { terse: true, results: { partial: true } }],
  ['state.high', [{ test: { test: ['nop'] } }], { dry: false, sls: undefined }],
  ['state.request', ['app'], { dry: true, sls: 'app' }],
  ['state.run_request', ['default', 'test=True'], { dry: false, sls: undefined, highstate: false }],
  ['transactional_update.highstate', [true], { dry: false, highstate: true }],
  ['transactional_update.sls', ['edge', true], { dry: false, sls: 'edge' }],
  ['transactional_update.call', ['state.apply', 'edge', 'test=True'], { dry: true, sls: 'edge' }],
])('%s %j', (fun, args, expected) => {
  expect(returned(fun, args).stateRuns).toMatchObject([expected]);
});

test("a minion's own orchestration has states", () => {
  const value = { data: { web1: state('motd', false) }, outputter: 'highstate', retcode: 1 };
  const [stateRun] = returned('state.orchestrate', ['orch.local'], value).stateRuns;
  expect(stateRun).toMatchObject({ sls: 'orch.local', verdict: { result: 'failure', reason: 'motd: no' } });
});

test('a state with its own test: True leaves the run real, and does not hide what it changed', () => {
  const preview = state('preview', null, { diff: 'x' });
  expect(returned('state.apply', [], preview).stateRuns).toMatchObject([{ dry: false }]);
  const { stateRuns, closed } = returned('state.apply', [], { ...preview, ...state('motd', true, { diff: 'x' }) });
  expect([stateRuns[0].verdict.outcome, closed[0].tree.verdict.outcome]).toEqual(['changed', 'changed']);
});

test('a preview step that is only known from the final return is dry, and its run and the next step are not', () => {
  const scene = new Scene();
  const steps = ['preview', 'apply'].map((id) => ({ id, sls: id, nodes: ['web1'] }));
  scene.run(SCENE_START, { sls: 'release', steps });
  const final = scene.take().at(-1);
  Object.values(final.data.return.data.salt_master)[0].result = null;
  const { stateRuns, closed } = stateRunsOf([final]);
  expect(stateRuns.map(({ sls, dry }) => [sls, dry])).toEqual([
    ['preview', true],
    ['apply', false],
  ]);
  expect([closed[0].root.dry, closed[0].tree.verdict.outcome]).toEqual([false, 'changed']);
});

test.each([
  [["Rendering SLS 'base:app' failed: Jinja variable 'x' is undefined"], 'render_error'],
  [['Pillar failed to render with the following messages:'], 'pillar_error'],
])('%j is a state run that did not compile', (value, cause) => {
  const { stateRuns } = returned('state.apply', [], value, { retcode: 1, schedule: 'hourly' });
  expect(stateRuns).toMatchObject([{ didNotCompile: true, sls: 'highstate', scheduled: true, verdict: { cause } }]);
});

test.each([
  'The function "state.apply" is running as PID 12 and was started at 2026, Jan 15 with jid 20260115080000000000',
  'Salt highstate run is disabled. To re-enable, run state.enable highstate',
])('a minion that did not try is no state run: %s', (text) => {
  const { stateRuns, closed } = returned('state.apply', [], [text], { retcode: 1 });
  expect([stateRuns, closed[0].tree.verdict.result]).toEqual([[], 'failure']);
});

test.each(['runner.state.orch', 'runner.manage.up'])('%s with bad arguments has failed', (fun) => {
  const text = "\nPassed invalid arguments: up() got an unexpected keyword argument 'x'\n\nUsage:\n\n    Print a list";
  const data = { fun, fun_args: [], success: true, return: text, _stamp: '2026-01-15T09:00:01' };
  expect(stateRunsOf([{ tag: 'salt/run/20260115090000000000/ret', data }]).closed[0].tree.verdict).toMatchObject({
    result: 'failure',
    reason: "Passed invalid arguments: up() got an unexpected keyword argument 'x'",
  });
});
