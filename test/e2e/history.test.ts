import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startExporter } from '../../demo/exporter.ts';
import { makeTempDir, runChecked, waitFor } from '../lab/processes.ts';
import { startSalt } from '../lab/salt.ts';
import { cli } from '../support/cli.ts';

// The tests share one history, and each goes on from the one before.
let salt, exporter;
/** The jids of n1's scheduled highstates. */
const jids = [];

const fileOf = (node, name) => join(salt.dir, 'minions', node, 'cache', name);
const startOn = (options = {}) =>
  startExporter({
    source: `${salt.sourceUrl}#salt`,
    otlpEndpoint: '',
    env: { OTEL_TRACES_EXPORTER: 'none' },
    args: [
      '--grace',
      '200ms',
      '--trace-jobs',
      'none',
      '--job-cache',
      join(salt.cacheDir, 'jobs'),
      '--pki-dir',
      join(salt.configDir, 'pki'),
    ],
    ...options,
  });

async function ask(command, ...args) {
  const where = args[0]?.startsWith('/') ? [] : ['--url', exporter.url];
  const { code, stdout, stderr } = await cli([command, ...args, ...where, '--output', 'json']);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

const drift = async (...args) =>
  (await ask('drift', ...args)).drift.map(({ node, state, kind }) => `${node} ${state}: ${kind}`).sort();

/** Has each minion's scheduler run its highstate now. */
async function scheduledHighstate() {
  const bus = await salt.tapBus();
  await salt.salt(['*', 'schedule.run_job', 'highstate']);
  const returnOf = (node) =>
    bus.waitFor(`${node}'s highstate`, ({ tag, data }) => tag.endsWith(`/ret/${node}`) && data.schedule);
  const [{ data }] = await Promise.all(['n1', 'n2'].map(returnOf));
  bus.close();
  jids.push(data.jid);
}

const results = async (count) =>
  waitFor(
    `${count} results`,
    async () => (await ask('states', '--state', 'health check', '--node', 'n1')).states[0]?.results === count,
  );

beforeAll(async () => {
  salt = await startSalt({
    minions: ['n1', 'n2'],
    api: false,
    extraFileRoots: [fileURLToPath(new URL('highstate', import.meta.url))],
    minionConfig: { schedule: { highstate: { function: 'state.apply', hours: 1, run_on_start: false } } },
  });
  await salt.waitForMinions();
  exporter = await startOn();

  // On n1 the health check fails in the second and fourth run, and somebody edits the motd before the fifth.
  for (const round of [1, 2, 3, 4, 5]) {
    if (round % 2 === 0) writeFileSync(fileOf('n1', 'unhealthy'), '');
    else rmSync(fileOf('n1', 'unhealthy'), { force: true });
    if (round === 5) writeFileSync(fileOf('n1', 'motd'), 'edited by hand');
    await scheduledHighstate();
  }
  await results(5);
});
afterAll(() => Promise.all([salt?.stop(), exporter?.kill()]));

test('changes has the file that was edited by hand, and none of its content', async () => {
  const answer = await ask('changes', '--state', 'motd', '--node', 'n1');
  expect(answer.changes.map(({ jid }) => jid)).toEqual([jids[4], jids[0]]);
  expect(answer.changes[0]).toMatchObject({ sls: 'fleet', function: 'file.managed', changed: ['diff'], run: jids[4] });
  expect(JSON.stringify(answer)).not.toContain('edited by hand');
});

test('a command that runs every time is recurring drift, and a state that has recovered is none', async () => {
  expect(await drift()).toEqual(['n1 never converges: recurring', 'n2 never converges: recurring']);
});

test('a state that fails on and off is flaky on that node', async () => {
  const { states } = await ask('states', '--sort', 'flakyNodes');
  expect(states[0]).toMatchObject({ state: 'health check', nodes: 2, results: 10, failures: 2, flakyNodes: 1 });
  expect(states[1].flakyNodes).toBe(0);
  expect(states.find(({ state }) => state === 'never converges')).toMatchObject({ nodes: 2, results: 10, changes: 10 });
});

test('compare names the state that began to fail, and the one that was fixed', async () => {
  const differences = async (a, b) =>
    (await ask('compare', a, b)).differences.filter(({ difference }) => difference !== 'slower');
  const state = { state: 'health check', nodes: ['n1'] };
  expect(await differences(jids[2], jids[3])).toMatchObject([{ ...state, difference: 'newly_failing' }]);
  expect(await differences(jids[3], jids[4])).toMatchObject([{ ...state, difference: 'fixed' }]);
});

test("a dry run's would-change is pending drift and no change, until a real run ends it", async () => {
  const before = await ask('changes', '--node', 'n2');
  writeFileSync(fileOf('n2', 'motd'), 'edited by hand');
  await salt.salt(['n2', 'state.apply', 'test=True']);
  await expect.poll(() => drift('--state', 'motd')).toEqual(['n2 motd: pending']);
  expect((await ask('changes', '--node', 'n2')).changes).toEqual(before.changes);

  await salt.saltCall('n2', ['state.apply']);
  await expect.poll(() => drift('--state', 'motd')).toEqual([]);
  expect(readFileSync(fileOf('n2', 'motd'), 'utf8')).toBe('Managed by Salt\n');
});

test('a highstate during a restart is backfilled, and those before it still count once', async () => {
  await exporter.kill();
  writeFileSync(fileOf('n1', 'unhealthy'), '');
  await salt.salt(['n1', 'state.apply']);
  exporter = await startOn({ dataDir: exporter.dataDir });
  await results(6);
  expect(await drift('--node', 'n1')).toEqual(['n1 health check: failing', 'n1 never converges: recurring']);
});

test('the metrics count the drifted nodes and the results of each SLS', async () => {
  const metrics = async () => (await fetch(`${exporter.url}/metrics`)).text();
  await expect.poll(metrics).toMatch(/^salt_drifted_nodes\{.*kind="failing".*\} 1$/m);
  expect(await metrics()).toMatch(/^salt_sls_\w+\{.*sls="fleet"/m);
});

test('a highstate that does not compile is failing, and a failed run by hand outlasts a highstate that never had it', async () => {
  await salt.salt(['n2', 'state.single', 'test.fail_without_changes', 'name=migrate']);
  await salt.salt(['n2', 'state.apply', 'pillar={"broken": true}']);
  const failing = () => drift('--node', 'n2', '--kind', 'failing');
  await expect.poll(failing).toEqual(['n2 migrate: failing', 'n2 null: failing']);

  await salt.salt(['n2', 'state.apply']);
  await expect.poll(failing).toEqual(['n2 migrate: failing']);
});

test('the job cache gives the same answers with no exporter', async () => {
  const jobs = join(salt.cacheDir, 'jobs');
  // A row has the name on whichever of its nodes was read last.
  const counts = async (...args) =>
    (await ask('states', ...args)).states
      .map(({ state, name, nodes, results, changes, failures }) => [
        state,
        name.replace(/\/n\d\//, '/'),
        nodes,
        results,
        changes,
        failures,
      ])
      .sort();
  expect(await drift(jobs)).toEqual(await drift());
  expect(await counts(jobs)).toEqual(await counts());
});

test('another SQLite reads the views of a backup that was made beside the running exporter', async () => {
  const file = join(makeTempDir('backup'), 'saltscope.db');
  const { code, stderr } = await cli(['backup', file, '--data-dir', exporter.dataDir]);
  expect(code, stderr).toBe(0);
  const script = 'import sqlite3, sys; print(*sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchone())';
  const query = 'SELECT node, state, count(*) FROM failures GROUP BY 1, 2';
  expect(await runChecked(join(salt.binDir, 'python'), ['-c', script, file, query])).toBe('n1 health check 3\n');
});

const fleet = async () => (await ask('fleet')).nodes.map(({ node, health, key }) => `${node} ${health} ${key}`);
const saltKey = (...args) => runChecked(join(salt.binDir, 'salt-key'), ['-c', salt.configDir, '--yes', ...args]);

test('a minion that a batch finds dead is down, also after a restart, and keeps its version', async () => {
  await salt.salt(['*', 'grains.item', 'os', 'saltversion']);
  await salt.minion('n2').stop();
  await salt.salt(['--batch', '1', '--timeout', '2', '*', 'cmd.run', 'true']);
  await expect.poll(fleet, { timeout: 90_000, interval: 2000 }).toEqual(['n2 down accepted', 'n1 failing accepted']);
  await exporter.stop();
  exporter = await startOn({ dataDir: exporter.dataDir });
  expect((await ask('fleet')).nodes[0]).toMatchObject({
    node: 'n2',
    health: 'down',
    saltVersion: expect.stringContaining(String(salt.version)),
    os: expect.any(String),
    lastHighstate: { result: 'success' },
  });
  const script = 'import sqlite3, sys; print(*sqlite3.connect(sys.argv[1], uri=True).execute(sys.argv[2]).fetchone())';
  const query = "SELECT node, key, highstate_result, failing, last_seen < since FROM fleet WHERE health = 'down'";
  const file = `file:${join(exporter.dataDir, 'saltscope.db')}?mode=ro`;
  expect(await runChecked(join(salt.binDir, 'python'), ['-c', script, file, query])).toBe('n2 accepted success 1 1\n');
});

test('a key that is deleted while the exporter is down takes its node out of the present', async () => {
  await exporter.kill();
  await saltKey('--delete', 'n2');
  exporter = await startOn({ dataDir: exporter.dataDir });
  expect(await fleet()).toEqual(['n1 failing accepted']);
  expect(await drift('--node', 'n2')).toEqual([]);
  for (const path of ['/api/v1/nodes', '/metrics'])
    expect(await (await fetch(exporter.url + path)).text()).not.toContain('"n2"');
});
