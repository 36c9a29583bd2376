import { mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ClassicLevel } from 'classic-level';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Database } from '../../../exporter/src/store/database.ts';
import { DataFolder } from '../../../exporter/src/store/folder.ts';
import { History } from '../../../exporter/src/store/history.ts';
import { Outbox } from '../../../exporter/src/store/outbox.ts';
import { Store } from '../../../exporter/src/store/store.ts';
import { makeTempDir, waitFor } from '../../lab/processes.ts';

const run = (jid, status) => ({ trace: { status }, summary: { jid, kind: 'job' }, rows: [{ node: 'web1' }] });

async function openDatabase(path = makeTempDir('data')) {
  const database = await Database.open(await DataFolder.open(path));
  onTestFinished(() => database.close());
  return database;
}

describe('the store', () => {
  async function start(prepare) {
    const path = makeTempDir('data');
    const observer = { dropped: vi.fn(), damaged: vi.fn(), failed: vi.fn(), recovered: vi.fn() };
    const { store } = await Store.open({ path, maxBytes: 32e6, retentionMillis: 1e9 }, observer);
    prepare(path, store);
    const stop = new AbortController();
    const running = store.run(() => undefined, stop.signal);
    onTestFinished(() => (stop.abort(), running));
    return { store, observer };
  }

  test('counts only its own files against --max-disk', async () => {
    const { store } = await start((path) => {
      for (const name of ['backup.tar', 'db/core', 'db/old.log']) {
        writeFileSync(join(path, name), '');
        truncateSync(join(path, name), 100e6);
      }
    });
    await waitFor('a measurement', () => store.bytes);
    expect(store.bytes / 2 ** 20).toBeCloseTo(8, 1);
  });

  test('reports each maintenance step that fails, and still runs the others', async () => {
    const { store, observer } = await start((path, { history }) => {
      mkdirSync(join(path, 'reserve'));
      vi.spyOn(history, 'expire').mockRejectedValue(new Error('IO error'));
    });
    await waitFor('a measurement', () => store.bytes);
    expect(observer.failed.mock.calls.slice(0, 2)).toMatchObject([
      ['expire', { message: 'IO error' }],
      ['reserve', { code: 'EISDIR' }],
    ]);
  });
});

describe.each([
  ['expiry', (history) => history.expire(1500)],
  ['shedding', (history) => history.shed('job', 0.5)],
])('%s of a run that closed twice', (_name, deleteOldest) => {
  test.each(['on disk', 'pending', 'added meanwhile'])('keeps the newer record, which is %s', async (when) => {
    const database = await openDatabase();
    const dropped = vi.fn();
    const history = new History(database, dropped);
    history.add(run('1', 'incomplete'), {}, 1000);
    await database.commit();
    const closeAgain = () => history.add(run('1', 'success'), {}, 2000);
    if (when === 'added meanwhile') {
      const older = await history.run('1');
      vi.spyOn(history, 'run').mockImplementationOnce(async () => (closeAgain(), older));
    } else closeAgain();
    if (when === 'on disk') await database.commit();

    await deleteOldest(history);
    await database.commit();
    expect(await history.run('1')).toMatchObject({ trace: { status: 'success' } });
    expect(await history.nodesOf('1')).toEqual(['web1']);
    expect(await database.values('history/')).toMatchObject([{ closedAt: 2000 }]);
    expect(dropped).not.toHaveBeenCalled();

    await history.expire(2001);
    expect(await database.keys('')).toEqual([]);
  });
});

describe('the outbox', () => {
  /** Reopens an outbox with two batches on disk, after `damage` has had the key of the first. */
  async function reopened(damage) {
    const path = makeTempDir('data');
    const observer = { dropped: vi.fn(), damaged: vi.fn(), readFailed: vi.fn() };
    const first = await openDatabase(path);
    const writer = new Outbox(first, observer);
    writer.add(['a', 'b'], 0, 0);
    writer.add(['c'], 0, 0);
    writer.stage();
    await first.commit();
    await first.close();
    const level = new ClassicLevel(join(path, 'db'));
    await damage?.(level, (await level.keys().all())[0]);
    await level.close();
    const database = await openDatabase(path);
    const outbox = new Outbox(database, observer);
    await outbox.load();
    const peek = async () => (await outbox.peek(1000, new Set())).flatMap(({ spans }) => spans);
    return { database, outbox, observer, peek };
  }

  test.each(['["a', 'null', '{}'])('sets aside the damaged batch %s once, and goes on', async (text) => {
    const { database, outbox, observer, peek } = await reopened((level, key) => level.put(key, text));
    expect([await peek(), await peek(), outbox.waiting]).toEqual([['c'], ['c'], 1]);
    expect(observer.damaged.mock.calls).toEqual([[2, expect.stringContaining('outbox/'), expect.any(Error)]]);
    await database.commit();
    expect(await database.keys('outbox/')).toHaveLength(1);
    await outbox.deleteDamaged(Date.now() - 60_000);
    expect(await database.values('damaged/')).toEqual([text]);
    await outbox.deleteDamaged(Date.now() + 1);
    expect(await database.values('damaged/')).toEqual([]);
  });

  test('keeps its batches while the database is being reopened', async () => {
    const { database, outbox, observer, peek } = await reopened();
    outbox.add(['in memory'], 0, 0);
    await database.close();
    expect(await peek()).toEqual(['in memory']);
    await database.reopen();
    expect(await peek()).toEqual(['a', 'b', 'c', 'in memory']);
    expect([observer.damaged.mock.calls, observer.readFailed.mock.calls]).toEqual([[], []]);
  });

  test('keeps a batch that had an I/O error, reports it, and goes on', async () => {
    const { database, outbox, observer, peek } = await reopened();
    vi.spyOn(database, 'text').mockRejectedValueOnce(Object.assign(new Error('IO error'), { code: 'LEVEL_IO_ERROR' }));
    expect([await peek(), outbox.waiting]).toEqual([['c'], 3]);
    expect(observer.readFailed).toHaveBeenCalledOnce();
  });

  test('writes the other batches if one cannot be encoded', async () => {
    const { outbox, observer, peek } = await reopened();
    outbox.add([1n], 0, 0);
    outbox.add(['d'], 0, 0);
    outbox.stage();
    expect(await peek()).toEqual(['a', 'b', 'c', 'd']);
    expect(observer.damaged).toHaveBeenCalledOnce();
  });
});
