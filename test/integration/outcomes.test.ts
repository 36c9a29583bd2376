import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { decodeBus } from '../../demo/bus-events.ts';
import { shownCounts } from '../../exporter/src/contract/wording/outcomes.ts';
import { countNodes } from '../../exporter/src/contract/outcomes.ts';
import { joinGauges } from '../../grafana-plugin/panel/gauges.ts';
import { countByKind } from '../../ui/progress/model/outcomes.ts';
import { waitFor } from '../lab/processes.ts';
import { cli, fixture } from '../support/cli.ts';
import { copyOfFolder } from '../support/data-folders.ts';
import { runningForTest, startRunning } from '../support/running.ts';
import { MILLI, Scene, SECOND } from '../support/scene.ts';

const HOUR = 3600 * SECOND;
const bus = (name) => decodeBus(readFileSync(fixture(`${name}.bus`)));
const names = (rows) => rows.map(({ node }) => node).sort();

/** The samples of a metric as Grafana's Prometheus data source gives them. */
const framesOf = (text, metric) =>
  text
    .split('\n')
    .filter((line) => line.startsWith(`${metric}{`))
    .map((line) => {
      const pairs = [...line.matchAll(/(\w+)="([^"]*)"/g)].map(([, name, value]) => [name, value]);
      const labels = { __name__: metric, ...Object.fromEntries(pairs) };
      return { length: 1, fields: [{ name: 'Value', type: 'number', labels, values: [1] }] };
    });

describe('every view of a run counts the same outcomes', () => {
  let running;
  beforeAll(
    async () => void (running = await startRunning({ args: ['--node-expiry', '36500d', '--job-timeout', '2s'] })),
  );
  afterAll(() => running?.stop());

  async function expectFilters(jid) {
    for (const { node, outcome } of (await running.json(`nodes?run=${jid}`)).nodes) {
      const lists = async (result) =>
        (await running.json(`runs?node=${node}&result=${result}`)).runs.some((run) => run.jid === jid);
      expect(await lists('success'), node).toBe(outcome === 'done');
      expect(await lists('incomplete'), node).toBe(outcome === 'rolled_back' || outcome === 'stopped');
    }
  }

  test.each([
    ['recordings/demo/deploy', /^\d+ nodes: .*8 rolled back \(2 after failing\)/],
    [
      'recordings/incidents/upgrade-stops-at-n2',
      /^3 nodes: 1 failed, 1 rolled back \(after failing\), 1 may have work left, 1 done$/,
    ],
    ['answers/rollouts/failhard-canary', /^3 nodes: 1 failed, 2 may have work left$/],
    ['answers/rollouts/batch-failhard', /^3 nodes: 1 failed, 2 not reached$/],
    ['answers/rollouts/batch-dead-minion', /^4 nodes: 1 no return, 3 done$/],
  ])('%s', async (name, expected) => {
    const before = (await running.json('runs')).runs.map(({ jid }) => jid);
    await running.feed(bus(name));
    await running.closed();
    const listed = (await running.json('runs')).runs.find(({ jid }) => !before.includes(jid));
    const { jid } = listed;
    const { nodes: rows } = await running.json(`nodes?run=${jid}`);
    const done = names(rows.filter(({ outcome }) => outcome === 'done'));

    // The run list, the run's page and the panel.
    const counts = Object.fromEntries(shownCounts(listed));
    const { findings } = await running.json(`runs/${jid}`);
    expect(Object.fromEntries(findings.outcome.nodes.map(({ kind, count }) => [kind, count]))).toEqual(counts);
    expect(Object.fromEntries(countByKind(rows))).toEqual(counts);
    expect(listed.nodeCounts.success).toBe(done.length);

    // The filter "Done".
    expect(names((await running.json(`nodes?run=${jid}&result=success`)).nodes)).toEqual(done);
    await expectFilters(jid);

    // The terminal and a report.
    const url = ['--url', running.exporter.url];
    const [table, report] = await Promise.all([
      cli(['runs', ...url], { COLUMNS: '400' }),
      cli(['report', jid, '--output', 'markdown', ...url]),
    ]);
    const [headline, text] = /\d+ nodes: ([\w ,()]+)/.exec(report.stdout.replaceAll('\\', ''))!;
    expect(headline.trim()).toMatch(expected);
    expect(table.stdout.split('\n').find((line) => line.includes(jid))).toContain(text.trim());

    // Metrics, and the panel when it reads them. They have each node's latest run.
    const metrics = await (await running.get('/metrics')).text();
    const frames = ['salt_node_info', 'salt_node_detail_info'].flatMap((metric) => framesOf(metrics, metric));
    const outcomes = (some) => some.map(({ node, run, outcome }) => `${node} ${run} ${outcome}`).sort();
    const { nodes: latest } = await running.json('nodes');
    expect(outcomes(joinGauges(frames)!.nodes)).toEqual(outcomes(latest));
    const succeeded = framesOf(metrics, 'salt_node_info').flatMap(({ fields: [{ labels }] }) =>
      labels.status === 'success' ? labels : [],
    );
    expect(names(succeeded)).toEqual(names(latest.filter(({ outcome }) => outcome === 'done')));
  });

  test("a batch's dead minion takes up no place in it", async () => {
    const { jid } = await running.json('runs/last?orchestration=common');
    const { steps, nodes } = await running.json(`runs/${jid}/timeline`);
    expect(steps).toMatchObject([{ batches: 2, batchSize: 2 }]);
    expect(nodes.map(({ bars }) => bars[0].batch)).toEqual([undefined, 1, 2, 1]);
  });

  test('so do the filters on the stored runs', async () => {
    await running.exporter.stop();
    await running.startAgain();
    const { runs } = await running.json('runs');
    expect(runs).toHaveLength(5);
    for (const { jid } of runs) await expectFilters(jid);
  });
});

describe('a step that runs after a failure', () => {
  const explain = async (name, ...args) =>
    (await cli(['explain', fixture(`answers/rollouts/${name}.bus`), ...args], { COLUMNS: '120' })).stdout;

  test.each([
    ['onfail-logs', 'collect logs'],
    ['restore-monitoring', 'restore monitoring'],
  ])('is listed as just that: %s', async (name, step) => {
    const text = await explain(name);
    expect(text).toMatch(new RegExp(`Rollback +none found\nThen ran +${step}: succeeded`));
    expect(text).not.toContain('Rolled back');
    const { stdout } = await cli(['replay', fixture(`answers/rollouts/${name}.bus`), '--output', 'otlp-json']);
    expect(stdout).toContain('salt.after_failure');
    expect(stdout).not.toContain('salt.rollback');
  });

  test('is a rollback if --rollback-step names it, and stays one in the stored run', async () => {
    expect(await explain('onfail-logs', '--rollback-step', 'collect *')).toMatch(/Rolled back +web1, web2, web3/);
    const running = await runningForTest({ env: { SALTSCOPE_ROLLBACK_STEP: 'collect *' } });
    await running.feed(bus('answers/rollouts/onfail-logs'));
    await running.closed();
    const { jid, findings } = await running.json('runs/last');
    expect(findings).toMatchObject({ rollback: { step: 'collect logs', certain: true }, afterFailure: [] });
    await running.exporter.stop();
    await running.startAgain();
    expect((await running.json(`runs/${jid}/timeline`)).steps.filter(({ rollback }) => rollback)).toMatchObject([
      { id: 'collect logs' },
    ]);
  });
});

// The release of format 3 wrote this folder from deploy-good, onfail-logs, real-rollback and failhard-canary, and then a lone job.
test('the runs of an older format claim no more than their evidence', async () => {
  const running = await runningForTest({ dataDir: copyOfFolder('format-3-rollouts'), args: ['--retention', '36500d'] });
  const { runs } = await running.json('runs');
  const found = {};
  for (const { jid, outcomeCounts } of runs.filter(({ status }) => status !== 'success')) {
    const { rollback, afterFailure } = (await running.json(`runs/${jid}`)).findings;
    const { nodes } = await running.json(`nodes?run=${jid}`);
    expect(countNodes(nodes).outcomeCounts).toEqual(outcomeCounts);
    found[rollback?.step ?? afterFailure[0]?.step ?? nodes.map(({ outcome }) => outcome).join()] = nodes.filter(
      (row) => row.rolledBack,
    ).length;
  }
  expect(found).toEqual({ 'collect logs': 0, 'roll back': 3, 'failed,stopped,stopped': 0, 'failed,done': 0 });
  expect((await running.json('runs?node=web2&result=success')).runs).toMatchObject([
    { kind: 'job' },
    { status: 'success' },
  ]);
});

describe("a node's latest run", () => {
  const now = Date.now() * MILLI;
  async function apply(running, at, sls, failsOn = []) {
    const scene = new Scene();
    const { jid } = scene.job(at, { sls, nodes: ['web1', 'web2'], failsOn });
    await running.feed(scene.take());
    await running.closed();
    return jid;
  }
  const shown = async (running, query = '') =>
    (await running.json(`nodes${query}`)).nodes.map(({ node, run }) => `${node} ${run}`);
  async function expectAlsoAfterRestart(running, wanted) {
    expect(await shown(running)).toEqual(wanted);
    await running.exporter.stop();
    await running.startAgain();
    await expect.poll(() => shown(running)).toEqual(wanted);
    // This filter reads the runs on disk.
    expect(await shown(running, '?user=root')).toEqual(wanted);
  }

  test("is the one that came last, whatever the master's clock says", async () => {
    const running = await runningForTest();
    await apply(running, now + 24 * HOUR, 'app', ['web1']);
    await apply(running, now, 'base');
    const last = await apply(running, now - HOUR, 'app', ['web2']);
    await expectAlsoAfterRestart(running, [`web1 ${last}`, `web2 ${last}`]);
  });

  test('is not one of days ago that is sent again', async () => {
    const running = await runningForTest();
    const last = await apply(running, now - 60 * SECOND, 'app');
    await apply(running, now - 72 * HOUR, 'app', ['web1']);
    await expectAlsoAfterRestart(running, [`web1 ${last}`, `web2 ${last}`]);
  });

  test('is gone once its key is deleted, and back once one is accepted', async () => {
    const running = await runningForTest();
    const jid = await apply(running, now - 60 * SECOND, 'app', ['web1']);
    const key = (act) => {
      const scene = new Scene();
      scene.fire(now, 'salt/key', { result: true, act, id: 'web1' });
      return running.feed(scene.take());
    };
    await key('delete');
    await expectAlsoAfterRestart(running, [`web2 ${jid}`]);
    expect(await running.metric('salt_node_info')).toBe(1);
    await key('accept');
    await waitFor('web1 to be back', async () => (await shown(running)).length === 2);
  });
});
