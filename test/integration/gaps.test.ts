import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startExporter } from '../../demo/exporter.ts';
import { answer as ask } from '../../exporter/src/api/questions.ts';
import { Connection } from '../../exporter/src/daemon/connection.ts';
import { keepFillingGaps } from '../../exporter/src/daemon/history-backfill.ts';
import { Health } from '../../exporter/src/metrics/health.ts';
import { cacheBackfill } from '../../exporter/src/sources/job-cache/backfill.ts';
import { Database } from '../../exporter/src/store/database.ts';
import { startCollector } from '../lab/collector.ts';
import { makeTempDir, waitFor } from '../lab/processes.ts';
import { cli } from '../support/cli.ts';
import { cacheJobs } from '../support/job-cache.ts';
import { runningForTest } from '../support/running.ts';
import { fleet, MILLI, Scene } from '../support/scene.ts';
import { openStore, playerInto } from '../support/stores.ts';

const MINUTE = 60_000;

/** The events of a state job that began so many minutes from now, and failed on its second node. */
function jobIn(minutes, sls = 'web') {
  const scene = new Scene();
  const { jid } = scene.job((Date.now() + minutes * MINUTE) * MILLI, { sls, nodes: fleet(2), failsOn: ['node2'] });
  return { jid, events: scene.take() };
}

describe('what the store cannot hold', () => {
  const drift = ({ history }) => ask({ history }, 'drift', {});

  /** A store that has been restarted since a job came while its memory was full. */
  async function withGap(events) {
    const first = await openStore();
    const isFull = vi.spyOn(Database.prototype, 'isFull', 'get').mockReturnValue(true);
    playerInto(first.store).play(events).waitOut();
    isFull.mockRestore();
    await first.close();
    const opened = await openStore({ path: first.path });
    opened.start();
    return opened;
  }

  function fillFrom(store, cache) {
    const log = { info: vi.fn(), warn: vi.fn() };
    const { pipeline } = playerInto(store);
    const { tracker, reader } = pipeline;
    const activity = { sawEvent: () => undefined };
    const deps = {
      tracker,
      reader,
      fleet: { addMaster: () => undefined },
      metrics: new Health(),
      log,
      activity,
      clock: Date.now,
    };
    const connections = [new Connection({ address: '' }, 'salt', cache && cacheBackfill(cache), { gapJids: [] }, deps)];
    const stop = new AbortController();
    const filling = keepFillingGaps({ store, connections, pipeline, importOutputs: [], config: { log } }, stop.signal);
    onTestFinished(() => (stop.abort(), filling));
    return log;
  }

  test('is a gap in the answers, through a restart and a failed backfill, until a backfill fills it', async () => {
    const { jid, events } = jobIn(-5);
    const { store, observer } = await withGap(events);
    const cache = join(makeTempDir('master'), 'jobs');
    const log = fillFrom(store, cache);
    await waitFor('a failure', () => log.warn.mock.calls.length > 0);
    expect(await drift(store)).toMatchObject({
      drift: [],
      note: expect.stringMatching(/^History lacks 3 of the returns and runs between .* until a backfill/),
      notes: [{ code: 'backfill_pending' }, { code: 'empty' }],
    });
    const later = await ask({ history: store.history }, 'changes', { from: Date.now() });
    expect(later.notes).toMatchObject([{ code: 'empty' }]);

    cacheJobs(cache, [...events, ...jobIn(-4, 'not asked for').events]);
    await waitFor('the backfill', () => log.info.mock.calls.length > 0);
    const answer = await drift(store);
    expect([answer.notes, answer.drift]).toMatchObject([[], [{ node: 'node2', kind: 'failing', run: jid }]]);
    expect(await store.runs.disk.call('list', { limit: 9 })).toMatchObject([{ jid, status: 'failure' }]);
    expect(observer.dropped.mock.calls).toEqual([]);
  });

  test.each([
    ['there is no job cache', () => undefined],
    ['the job cache has expired', () => makeTempDir('cache')],
  ])('is counted as dropped if %s, and answers go on saying so', async (_name, cache) => {
    const { store, observer, path, close } = await withGap(jobIn(-5).events);
    fillFrom(store, cache());
    await waitFor('the loss', () => observer.dropped.mock.calls.length > 0);
    expect(observer.dropped.mock.calls).toEqual([['returns and runs', 3, 'not_backfilled']]);
    await close();
    expect((await drift((await openStore({ path })).store)).notes).toMatchObject([{ code: 'lost' }, { code: 'empty' }]);
  });
});

test('the API and the commands say that jobs may be missing, until the backfill after a restart succeeds', async () => {
  const cache = join(makeTempDir('master'), 'jobs');
  const running = await runningForTest({ args: ['--job-cache', cache] });
  await running.exporter.stop();
  await running.startAgain();
  expect((await running.json('runs')).notes.at(-1)).toMatchObject({ code: 'backfill_pending', to: null });
  const { stderr } = await cli(['drift', '--url', running.exporter.url]);
  expect(stderr).toMatch(/Jobs of master salt since \S+ may be missing/);
  cacheJobs(cache, jobIn(-600).events);
  await expect.poll(() => running.json('runs')).toMatchObject({ note: null });
});

describe('a backfill finds the job that was missed', () => {
  const hasRun = (running, jid) =>
    waitFor('the missed job', async () => (await running.json('runs')).runs.some((run) => run.jid === jid));

  async function afterRestart(seen, missed) {
    const cache = makeTempDir('cache');
    const running = await runningForTest({ args: ['--job-cache', cache] });
    await running.feed(seen);
    await running.closed();
    await running.exporter.stop();
    cacheJobs(cache, missed);
    await running.startAgain();
    return running;
  }

  test('after a stamp in the future', async () => {
    const future = { tag: 'salt/auth', data: { id: 'node1', act: 'accept', _stamp: '2099-01-01T00:00:00.000000' } };
    const start = { tag: 'salt/minion/node1/start', data: { id: 'node1', _stamp: future.data._stamp } };
    const missed = jobIn(1);
    await hasRun(await afterRestart([future, start], missed.events), missed.jid);
  });

  test("after the master's clock stepped back and caught up again, and no job from before the first start", async () => {
    const [earlier, missed] = [jobIn(-600, 'earlier'), jobIn(-50, 'missed')];
    const seen = [-120, -110, -10].flatMap((minutes) => jobIn(minutes).events);
    const running = await afterRestart([...seen], [...earlier.events, ...seen, ...missed.events]);
    await hasRun(running, missed.jid);
    expect((await running.json('runs')).runs.map(({ name }) => name)).toEqual(['web', 'missed', 'web', 'web']);
  });

  test('once the first event shows that the clock of a master on another machine is now behind', async () => {
    const missed = jobIn(-70);
    const running = await afterRestart(jobIn(-1).events, missed.events);
    await waitFor('the first backfill', () => running.exporter.logs().includes('backfill finished'));
    await running.feed(jobIn(-60).events);
    await hasRun(running, missed.jid);
  });
});

test('a job cache that is the source is read on after a restart, although the saved position is in the future', async () => {
  const { store, path, close } = await openStore();
  store.savePosition('salt', (Date.now() + 600 * MINUTE) * MILLI);
  await close();
  const { jid, events } = jobIn(-5);
  const source = `cache://${cacheJobs(makeTempDir('cache'), events)}#salt`;
  const collector = await startCollector();
  const exporter = await startExporter({ source, otlpEndpoint: collector.url, dataDir: path });
  onTestFinished(async () => void (await Promise.all([exporter.kill(), collector.stop()])));
  const runs = async () => (await (await fetch(`${exporter.url}/api/v1/runs`)).json()).runs;
  await expect.poll(runs).toMatchObject([{ jid }]);
});
