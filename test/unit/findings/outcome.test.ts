import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Baselines } from '../../../exporter/src/baselines/baselines.ts';
import { explanation } from '../../../exporter/src/cli/terminal/explanation.ts';
import { findingsOf, findingsWithDefaults, refreshFindings } from '../../../exporter/src/findings/findings.ts';
import { LiveRuns } from '../../../exporter/src/progress/live-runs.ts';
import { nodeRows } from '../../../exporter/src/progress/node-rows.ts';
import { stepViews, summarise } from '../../../exporter/src/progress/summaries.ts';
import { withTopStates } from '../../../exporter/src/trees/node-states.ts';
import { recorded } from '../../lab/played-bus.ts';
import { Player } from '../../support/player.ts';
import { fleet, Scene, SCENE_START } from '../../support/scene.ts';

const closed = (events) => new Player().play(events).waitOut().closed.at(-1);
const findingsIn = (trace) => findingsOf(trace, new Baselines());
const incident = (name) => recorded(`incidents/${name}`);

function explained(trace, { full = false, findings = findingsIn(trace), ...changes } = {}, now = 0) {
  const run = { ...summarise(trace, nodeRows(trace)), steps: stepViews(trace.tree), findings, ...changes };
  return explanation(run, now, { width: 100, full });
}

function rollout(steps) {
  const scene = new Scene();
  scene.run(SCENE_START, { sls: 'orch.fleet', steps });
  return closed(scene.take());
}

it('puts each node under one kind, and at the first step that failed on it', () => {
  const nodes = fleet(6);
  const property = fc.property(fc.array(fc.subarray(nodes), { minLength: 1, maxLength: 4 }), (failing) => {
    const steps = failing.map((failsOn, index) => ({ id: `step ${index}`, sls: `app${index}`, nodes, failsOn }));
    const found = findingsIn(rollout(steps)).outcome.nodes.flatMap((each) =>
      each.kind === 'done'
        ? each.nodes.map((node) => `${node} done`)
        : each.steps.flatMap(({ step, nodes }) => nodes.map((node) => `${node} ${each.kind} ${step}`)),
    );
    const expected = nodes.map((node) => {
      const index = failing.findIndex((failsOn) => failsOn.includes(node));
      // `failhard` may have ended a run whose last step failed.
      const unfailed = failing.at(-1).length > 0 ? `stopped step ${failing.length - 1}` : 'done';
      return index < 0 ? `${node} ${unfailed}` : `${node} failed step ${index}`;
    });
    expect(found.sort()).toEqual(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

it('keeps the lists of 10,000 nodes to a line each, and counts the names that it leaves out', () => {
  const nodes = fleet(10_000);
  const trace = rollout([{ id: 'deploy', sls: 'app', target: '*', states: 1, nodes, failsOn: nodes.slice(0, 1200) }]);
  expect(explained(trace).split('\n\n')[1].split('\n')).toEqual([
    'Failed         node1, node2, node3, node4, node5, node6, node7, node8 and 1,192 more at deploy',
    'Got as far as  deploy: node1201, node1202, node1203, node1204, node1205, node1206 and 8,794 more',
    'Stopped early  nodes may have work left: Salt does not say whether more steps were to come',
  ]);
  expect(explained(trace, { full: true })).toMatch(/node100\s+and\s+1,100\s+more\s+at\s+deploy/);
  expect(JSON.stringify(findingsIn(trace)).length).toBeLessThan(10_000);
}, 60_000);

it('lists nodes that failed at many different steps on one line, and --full names the steps', () => {
  const trace = rollout(fleet(5).map((node) => ({ id: `on ${node}`, sls: node, nodes: [node], failsOn: [node] })));
  expect(explained(trace)).toContain('Failed         node1, node2, node3, node4, node5 at different steps\n');
  expect(explained(trace, { full: true })).toContain('node5 at on node5\n');
});

it('counts the states of a dry run that were not kept', () => {
  const scene = new Scene();
  scene.job(SCENE_START, { sls: 'app', nodes: ['web1'], states: 10 });
  const events = scene.take();
  for (const state of Object.values(events.at(-1).data.return)) state.result = null;
  const [trace] = new Player().play(events).waitOut().closed;
  trace.tree.nodes = trace.tree.nodes.map((part) => withTopStates(part, { failed: 0, others: 4 }));
  const { wouldChange } = findingsIn(trace);
  expect(wouldChange.map(({ state, unlisted }) => [state !== null, unlisted])).toEqual([
    ...Array(4).fill([true, 0]),
    [false, 6],
  ]);
});

it('gives the reason of a late return that failed, beside the interruption', () => {
  const events = incident('ctrl-c');
  const { data } = events.findLast(({ data }) => data.id === 'n2' && data.fun === 'state.sls');
  Object.assign(Object.values(data.return).at(-1), { result: false, comment: 'disk full' });
  const text = explained(new Player({ graceMillis: 30_000 }).play(events).waitOut().closed.at(-1));
  expect(text).toMatch(/^Failed late +n2 at migrate/m);
  expect(text).toMatch(/^Succeeded late n1, n3 at migrate/m);
  expect(text).toContain('disk full (returned late)');
  expect(text).toContain('interrupted by Ctrl-C');
});

it('does not blame the nodes that an interruption left running', () => {
  const trace = closed(incident('ctrl-c').filter(({ data }) => !(data.fun === 'state.sls' && data.return)));
  expect(findingsIn(trace).failures).toMatchObject([{ step: 'migrate', cause: 'interrupted', count: 0 }]);
  expect(explained(trace)).toMatch(/^Interrupted +n1, n2, n3 at migrate \(the job may still be running there\)/m);
});

it("names the setting where a command's stderr was left out", () => {
  expect(explained(closed(incident('upgrade-stops-at-n2')))).toMatch(/\(exit code 1\)\n.*--export-change stderr/);
});

it('keeps the control characters in stderr from the terminal', () => {
  const trace = closed(incident('upgrade-stops-at-n2'));
  const findings = findingsIn(trace);
  findings.failures[0].stderr = 'one\x1b[2J\ntwo\r';
  expect(explained(trace, { findings })).toMatch(/stderr: one\ufffd\[2J\n +stderr: two/);
});

it('finds no failure between the attempts of a step', () => {
  const events = incident('upgrade-succeeds');
  const failed = events.findIndex(({ data }) => data.fun === 'cmd.run' && data.retcode === 1);
  const player = new Player().play(events.slice(0, failed + 1)).wait(500);
  const [{ trace }] = new LiveRuns(player.tracker, new Baselines(), () => player.now).open();
  expect(findingsIn(trace).failures).toEqual([]);
  expect(explained(trace)).toMatch(/^Running +n1 /m);
});

it('says that a run is stalled, and for how long', () => {
  const [trace] = new Player().play(incident('runner-killed')).openTraces();
  expect(explained(trace, { stalledSince: 0 }, 300_000)).toMatch(
    /\(stalled\)[^]*^Stalled +no job is open.* 5m 00s[^]*^Done so far +n1/m,
  );
});

it('works out what an older version did not store, and keeps what it found by comparison', () => {
  const trace = closed(incident('upgrade-stops-at-n2'));
  const differences = [{ kind: 'slower', step: 'precheck', state: null, seconds: 9, usualSeconds: 1 }];
  const current = { ...findingsIn(trace), differences };
  const { outcome, retries, wouldChange, ...stored } = current;
  expect(findingsWithDefaults(trace, stored)).toEqual(current);
  expect(refreshFindings(trace, { ...current, failures: [] })).toEqual(current);
});
