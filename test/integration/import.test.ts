import { describe, expect, test } from 'vitest';
import { shiftToNow } from '../../demo/bus-events.ts';
import { jidTime } from '../../exporter/src/salt/clock.ts';
import { jidAt } from '../../exporter/src/sources/stored/timing.ts';
import { recorded, stampTime, toStamp } from '../lab/played-bus.ts';
import { makeTempDir, waitFor } from '../lab/processes.ts';
import { cli } from '../support/cli.ts';
import { cacheJobs } from '../support/job-cache.ts';
import { runningForTest } from '../support/running.ts';

const HOUR = 3_600_000;

/** A recording that ended so long ago. Its jids move too, since they are the job cache's times. */
function hoursAgo(name, hours) {
  const events = recorded(`salt-3008/${name}`);
  const end = Date.now() - hours * HOUR;
  const moved = (jid) => jidAt(jidTime(jid)! + (end - stampTime(events.at(-1)!)) * 1000);
  return JSON.parse(JSON.stringify(shiftToNow(events, undefined, end)).replace(/\b20\d{18}\b/g, moved));
}

const cacheOf = (...events) => cacheJobs(makeTempDir('cache'), events.flat());
const imported = (running, master = 'salt') =>
  waitFor('the import', () => running.exporter.logs().includes(`import finished for master ${master}`));
const namesOf = async (running) => (await running.json('runs')).runs.map(({ name }) => name);

/** A made-up `state.apply` that began at `millis`, and each node's return a second later. */
function stateJob(millis, nodes = ['web1']) {
  const jid = jidAt(millis * 1000);
  const job = { jid, fun: 'state.apply', arg: ['app'], tgt: '*', tgt_type: 'glob', user: 'root' };
  const state = { result: true, changes: { diff: 'x' }, __sls__: 'app', __id__: 'conf', duration: 1, __run_num__: 0 };
  const returned = { return: { 'file_|-conf_|-/etc/app_|-managed': state }, retcode: 0, success: true };
  return [
    { tag: `salt/job/${jid}/new`, data: { ...job, minions: nodes, _stamp: toStamp(millis) } },
    ...nodes.map((id) => ({
      tag: `salt/job/${jid}/ret/${id}`,
      data: { jid, id, fun: job.fun, fun_args: job.arg, ...returned, _stamp: toStamp(millis + 1000) },
    })),
  ];
}

describe('the import of the job cache', () => {
  test('gives the answers that the cache itself gives, and sends, counts and alerts on nothing', async () => {
    const names = ['failing-rollback', 'nested', 'batch', 'adhoc', 'dead-minion', 'scheduled', 'api-concurrent'];
    const cache = cacheOf(...names.map((name, at) => hoursAgo(name, 0.1 + at / 10)));
    const running = await runningForTest({ args: ['--job-cache', cache], env: { OTEL_LOGS_EXPORTER: 'otlp' } });
    await imported(running);
    for (const question of ['runs', 'changes', 'drift', 'states']) {
      const { stdout } = await cli([question, cache, '--output', 'json', '--limit', '1000']);
      const saved = JSON.parse(stdout.replaceAll('"saved"', '"salt"'));
      const live = await running.json(`${question}?limit=1000`);
      expect(saved[question].length).toBeGreaterThan(0);
      const own = { runs: { untraced: true }, changes: { traceId: '' }, drift: { traceId: '' } }[question];
      expect(live[question], question).toEqual(saved[question].map((row) => ({ ...row, ...own })));
      expect(live.notes).toEqual([]);
    }
    const metrics = await (await running.get('/metrics')).text();
    expect(metrics.match(/^salt_\w*(failure|silence|_total)\w*\b.* [^0].*/gm)).toBeNull();
    expect(metrics.match(/^saltscope_(spans|log_records|internal_errors)\w*\b.* [^0]\S*$/gm)).toBeNull();
    expect(running.collector.spans).toEqual([]);
    expect(new Set((await running.json('nodes')).nodes.map(({ traceId }) => traceId))).toEqual(new Set(['']));
  });

  test('keeps to retention and --since, is done once, and is done again for --since', async () => {
    const cache = cacheOf(hoursAgo('ordered', 1), hoursAgo('nested', 5), hoursAgo('batch', 30));
    const args = ['--job-cache', cache, '--retention', '1d'];
    const running = await runningForTest({ args: [...args, '--since', '2h'] });
    await imported(running);
    expect(await namesOf(running)).toEqual(['orch.ordered']);

    await running.exporter.stop();
    await running.startAgain(args);
    await waitFor('the backfill', () => running.exporter.logs().includes('backfill finished'));
    expect(await running.json('runs')).toMatchObject({ runs: [{ name: 'orch.ordered' }], notes: [] });
    expect(running.exporter.logs()).not.toContain('importing');

    await running.exporter.stop();
    await running.startAgain([...args, '--since', '7d']);
    await imported(running);
    expect(await namesOf(running)).toEqual(['orch.ordered', 'orch.nested']);
    expect(running.exporter.logs()).toMatch(/of which history had [1-9]/);
  });

  test('shows its progress, lets live events pass, and goes on after a crash', async () => {
    const count = 1500;
    const cache = cacheOf(...Array.from({ length: count }, (_, at) => stateJob(Date.now() - HOUR - at * 20_000)));
    const running = await runningForTest({ args: ['--job-cache', cache] });
    const isMidway = async () =>
      (await Promise.all(['runs', 'status'].map(running.json))).every(({ notes }) =>
        notes.some(({ text }) => / of 1,500 jobs/.test(text)),
      );
    await waitFor('its progress', isMidway);
    await running.feed(stateJob(Date.now(), ['db1']));
    await waitFor('the live run', async () => (await running.json('changes?node=db1')).changes.length > 0);
    await running.exporter.kill();

    await running.startAgain();
    await waitFor('the rest', async () => (await running.json('runs')).notes.length === 0);
    expect((await running.json('runs?limit=10000&node=web1')).runs).toHaveLength(count);
    expect((await running.json('changes?limit=10000')).changes).toHaveLength(count + 1);
  });

  test('finishes a job that was still running at the first start', async () => {
    const [published, first, second] = stateJob(Date.now() - 5000, ['web1', 'web2']);
    const cache = cacheOf([published, first]);
    const running = await runningForTest({ args: ['--job-cache', cache] });
    await imported(running);
    const last = { ...second, data: { ...second.data, _stamp: toStamp(Date.now()) } };
    cacheJobs(cache, [last]);
    await running.feed([last]);
    await running.closed();
    expect((await running.json('runs')).runs).toMatchObject([{ status: 'success', nodeCounts: { success: 2 } }]);
    expect((await running.json('changes')).changes).toHaveLength(2);
  });

  test('reads a job cache for each master', async () => {
    const [east, west] = [cacheOf(hoursAgo('ordered', 1)), cacheOf(hoursAgo('nested', 2))];
    const source = ['--source', `ipc://${makeTempDir('west')}/bus.ipc#west`];
    const running = await runningForTest({
      args: [...source, '--job-cache', `${east}#salt`, '--job-cache', `${west}#west`],
      readyPath: '/healthz',
    });
    await Promise.all([imported(running), imported(running, 'west')]);
    expect((await running.json('runs')).runs).toMatchObject([
      { name: 'orch.ordered', master: 'salt' },
      { name: 'orch.nested', master: 'west' },
    ]);
  });

  test.each([
    [['/jobs'], 'does not say whose it is', '--job-cache DIR#east or --job-cache DIR#west'],
    [['/jobs#north'], 'names a master that no source has', '--job-cache DIR#east or --job-cache DIR#west'],
    [['/a#east', '/b#east'], 'is a second job cache for master east', 'one for each master'],
  ])('refuses --job-cache %j with two masters', async (caches, why, fix) => {
    const dir = makeTempDir('masters');
    const sources = ['east', 'west'].flatMap((name) => ['--source', `ipc://${dir}/${name}.ipc#${name}`]);
    const flags = caches.flatMap((each) => ['--job-cache', each]);
    const { code, stderr } = await cli(['run', '--data-dir', dir, ...sources, ...flags]);
    expect(code).toBe(2);
    expect(stderr).toContain(why);
    expect(stderr).toContain(fix);
  });
});
