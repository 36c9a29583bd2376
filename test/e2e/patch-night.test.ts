import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startExporter } from '../../demo/exporter.ts';
import { makeTempDir, runCommand, waitFor } from '../lab/processes.ts';
import { allocateMasterPorts, minionSettings, writeSaltConfig } from '../lab/salt-config.ts';
import { startSalt } from '../lab/salt.ts';
import { cli } from '../support/cli.ts';

// web2's upgrade fails, db1 is dead, and the key of new1 waits. One exporter listens, and the other starts afterwards.
const ROOT = fileURLToPath(new URL('patch-night', import.meta.url));
const exporters = {};
let salt;

const start = () =>
  startExporter({
    source: `${salt.sourceUrl}#salt`,
    otlpEndpoint: '',
    env: { OTEL_TRACES_EXPORTER: 'none' },
    args: ['--grace', '200ms', '--job-cache', join(salt.cacheDir, 'jobs'), '--pki-dir', join(salt.configDir, 'pki')],
  });

async function ask(which, ...args) {
  const { stdout, stderr } = await cli([...args, '--url', exporters[which].url, '--output', 'json']);
  expect(stdout, stderr).not.toBe('');
  return JSON.parse(stdout);
}

beforeAll(async () => {
  const [ports, dir] = [await allocateMasterPorts(), makeTempDir('new1')];
  salt = await startSalt({
    ports,
    minions: [{ id: 'web1', env: { TZ: 'JST-9' } }, 'web2', 'db1'],
    api: false,
    extraFileRoots: [ROOT],
    masterConfig: { auto_accept: false, autosign_file: 'autosign', worker_threads: 3 },
    beforeStart: (configDir) => writeFile(join(configDir, 'autosign'), 'web*\ndb1\n', { mode: 0o600 }),
    minionConfig: { module_dirs: [ROOT], disable_modules: ['aptpkg', 'yumpkg'] },
  });
  await salt.waitForMinions();
  // Nothing below may reach this machine's own packages.
  const listed = await salt.salt(['*', 'sys.list_functions', 'pkg', '--static', '--out=json']);
  const standIn = ['pkg.install', 'pkg.list_pkgs', 'pkg.upgrade'];
  expect(JSON.parse(listed.stdout)).toEqual({ web1: standIn, web2: standIn, db1: standIn });
  exporters.live = await start();

  await salt.salt(['*', 'pkg.list_pkgs']);
  await salt.minion('db1').stop();
  writeSaltConfig(dir, 'minion', { ...minionSettings(dir, ports, { id: 'new1' }), auth_tries: 1 });
  const env = { PATH: '/usr/bin:/bin', HOME: dir };
  const knocking = runCommand(join(salt.binDir, 'salt-call'), ['--config-dir', dir, 'test.ping'], { env });
  await salt.salt(['--batch', '1', '*', 'pkg.upgrade']);
  await salt.salt(['web1', 'pkg.install', 'htop']);
  await Promise.all([salt.salt(['web1', 'state.apply', 'slow']), knocking]);
  const isOver = async () => (await ask('live', 'jobs')).jobs.filter(({ status }) => status !== 'running').length >= 3;
  await waitFor('the jobs to end', isOver, { timeoutMillis: 120_000 });

  exporters.imported = await start();
  await waitFor('the import', () => exporters.imported.logs().includes('import finished'));
});
afterAll(() => Promise.all([salt?.stop(), ...Object.values(exporters).map((each) => each.kill())]));

describe.each(['live', 'imported'])('a patch night, %s', (which) => {
  test('jobs has the batch once, with the node that failed and the one that is dead', async () => {
    expect((await ask(which, 'jobs')).jobs).toMatchObject([
      { function: 'state.apply', subject: 'slow', status: 'success' },
      { function: 'pkg.install', subject: 'htop', status: 'success' },
      { function: 'pkg.upgrade', target: '*', status: 'failure', nodeCounts: { success: 1, failure: 1, no_return: 1 } },
    ]);
    expect((await ask(which, 'jobs', '--node', 'web2')).jobs).toMatchObject([{ nodeStatus: 'failure' }]);
  });

  test('changes has what the plain jobs did', async () => {
    const { changes } = await ask(which, 'changes', '--package', 'openssl');
    expect(changes).toMatchObject([{ node: 'web1', function: 'pkg.upgrade' }]);
    expect(changes[0].packages[0]).toEqual({ name: 'openssl', old: '3.0.14-1', new: '3.0.15-1' });
  });

  test('packages has the nodes that the night missed', async () => {
    const { packages } = await ask(which, 'packages', '--package', 'openssl');
    expect(Object.fromEntries(packages.map(({ version, nodes }) => [version, nodes]))).toEqual({
      '3.0.15-1': ['web1'],
      '3.0.14-1': ['db1', 'web2'],
    });
  });

  test('fleet has the dead minion and the pending key', async () => {
    const fleet = async () => Object.fromEntries((await ask(which, 'fleet')).nodes.map((row) => [row.node, row]));
    await expect.poll(fleet).toMatchObject({
      db1: { key: 'accepted', health: 'down' },
      new1: { key: 'pending', health: null },
      web1: { key: 'accepted', health: 'no_highstate' },
    });
  });

  test('explain has the slow rendering on a minion in another time zone, and the warning', async () => {
    const [{ slowStarts, warnings }] = (await ask(which, 'explain', 'last')).runs;
    expect(slowStarts).toMatchObject([{ nodes: ['web1'], atMost: false }]);
    expect(slowStarts[0].seconds).toBeGreaterThan(6);
    expect(warnings).toMatchObject([{ state: 'old option', text: 'This option goes away in the next release' }]);
  });
});
