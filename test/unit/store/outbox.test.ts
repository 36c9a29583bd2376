import { deflateSync, inflateSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { Database } from '../../../exporter/src/store/database.ts';
import { onThisThread } from '../../../exporter/src/store/memory.ts';
import { Outboxes } from '../../../exporter/src/store/outboxes.ts';
import { Sql } from '../../../exporter/src/history/sql.ts';
import { prepareForWriting } from '../../../exporter/src/store/schema.ts';
import { Writer } from '../../../exporter/src/store/worker/writer.ts';
import { batchOf, textsIn } from '../../support/batches.ts';

const fails = (code) => () => {
  throw Object.assign(new Error(code), { code });
};

/** An outbox that finds two batches on disk. `first` replaces what is stored of the first. */
async function reopened(first?) {
  const sql = Sql.inMemory();
  prepareForWriting(sql);
  const writer = new Writer(sql);
  const observer = { dropped: vi.fn(), damaged: vi.fn(), failed: vi.fn() };
  const database = new Database(onThisThread(writer));
  const earlier = new Outboxes(database, [], observer).traces;
  earlier.add(batchOf(['a', 'b']), 0);
  earlier.add(batchOf(['c']), 0);
  earlier.stage();
  await database.commit();
  if (first) sql.run('UPDATE outbox SET batch = ? WHERE position = 0', [first]);
  const outboxes = new Outboxes(database, writer.load().queued, observer);
  const outbox = outboxes.traces;
  const peek = async () => textsIn(await outbox.peek(1e9, new Set()));
  return { sql, writer, database, outboxes, outbox, observer, peek };
}

test.each([
  ...['["a', 'null', '{}', '[null]', '\x12\x01a'].map((text) => [text, deflateSync(text)]),
  ['cut short', deflateSync('["a","b"]').subarray(0, 6)],
  ['not compressed', Buffer.from([0xff, 0xfe, 1])],
])('sets aside the damaged batch %s once, and goes on', async (_name, stored) => {
  const { sql, writer, database, outbox, observer, peek } = await reopened(stored);
  expect([await peek(), await peek(), outbox.waiting]).toEqual([['c'], ['c'], 1]);
  expect(observer.damaged.mock.calls).toEqual([[2, 'outbox/0', expect.any(Error), 'spans']]);
  await database.commit();
  expect(sql.column('SELECT batch FROM outbox').map((batch) => String(inflateSync(batch)))).toEqual(['\x12\x01c']);
  writer.deleteDamaged(Date.now() - 60_000);
  expect(sql.value('SELECT record FROM damaged_records')).toEqual(stored);
  writer.deleteDamaged(Date.now() + 1);
  expect(sql.value('SELECT record FROM damaged_records')).toBeUndefined();
});

test('keeps a batch that had an I/O error, reports it, and goes on', async () => {
  const { writer, outbox, observer, peek } = await reopened();
  vi.spyOn(writer, 'queued').mockImplementationOnce(fails('SQLITE_IOERR_READ'));
  expect([await peek(), outbox.waiting]).toEqual([['c'], 3]);
  expect([observer.failed.mock.calls.length, observer.damaged.mock.calls]).toEqual([1, []]);
});

test('gives as many batches as fit in so many bytes, and always one', async () => {
  const { outbox } = await reopened();
  outbox.add(batchOf(['d']), 0);
  const peeked = async (maxBytes) => textsIn(await outbox.peek(maxBytes, new Set())).join('');
  expect([await peeked(8), await peeked(1), await peeked(9), await peeked(12)]).toEqual(['ab', 'ab', 'abc', 'abcd']);
});

test('spans whose write failed are still sent, and are not on disk afterwards', async () => {
  const { writer, database, outbox, observer, peek } = await reopened();
  // So many that the outbox does not also keep them in memory.
  outbox.add(batchOf(Array(30_000).fill('d'.repeat(400))), 0);
  outbox.stage();
  vi.spyOn(writer, 'commit').mockImplementationOnce(fails('SQLITE_FULL'));
  await expect(database.commit()).rejects.toThrow('SQLITE_FULL');
  expect(await peek()).toHaveLength(30_003);
  outbox.remove([0, 1, 2]);
  await database.retry();
  await database.commit();
  expect([writer.load().queued, observer.damaged.mock.calls]).toEqual([[], []]);
});

test('while nothing can be written, at most 200,000 spans wait in memory', async () => {
  const { database, outbox, observer } = await reopened();
  database.isFailing = true;
  for (let batch = 0; batch < 300; batch++) outbox.add(batchOf(Array(1000).fill('d')), 0);
  const dropped = observer.dropped.mock.calls.reduce((sum, [, count]) => sum + count, 0);
  expect(outbox.waiting).toBeLessThanOrEqual(200_003);
  expect(outbox.waiting + dropped).toBe(300_003);
});

test('each signal has its own position, also after a restart', async () => {
  const { writer, database, outboxes, observer } = await reopened();
  outboxes.logs.add(batchOf(['a record']), 0);
  outboxes.traces.add(batchOf(['d']), 0);
  outboxes.traces.remove([0, 1]);
  outboxes.stage();
  await database.commit();
  const { traces, logs } = new Outboxes(database, writer.load().queued, observer);
  const found = [await traces.peek(99, new Set()), await logs.peek(99, new Set())];
  expect(found.map((waiting) => [waiting[0].id, ...textsIn(waiting)])).toEqual([
    [3, 'd'],
    [2, 'a record'],
  ]);
});

test('log records are not sent before they are on disk, unless the disk keeps them waiting', async () => {
  const { database, outboxes } = await reopened();
  const peek = async () => textsIn(await outboxes.logs.peek(99, new Set()));
  outboxes.logs.add(batchOf(['old']), Date.now() - 60_000);
  outboxes.logs.add(batchOf(['new']), Date.now() + 3_600_000);
  outboxes.stage();
  expect(await peek()).toEqual(['old']);
  await database.commit();
  expect(await peek()).toEqual(['old', 'new']);
});

test.each(['traces', 'logs'])('a burst of %s is kept whole, and is only cut if a write hangs', async (signal) => {
  const { writer, database, outboxes, observer } = await reopened();
  const batch = Array(1000).fill('an item');
  for (let count = 0; count < 250; count++) outboxes[signal].add(batchOf(batch), 1000);
  expect([outboxes[signal].unwritten, outboxes.isBusy, observer.dropped.mock.calls]).toEqual([250_000, true, []]);

  vi.spyOn(writer, 'commit').mockReturnValue(new Promise(() => undefined));
  database.put('saved_values', 'a', 1);
  void database.commit();
  const later = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 60_000);
  outboxes[signal].add(batchOf(batch), 1000);
  later.mockRestore();
  expect(observer.dropped.mock.calls).toEqual([[expect.any(String), 71_000, 'unwritable']]);
});

async function written({ database, outboxes }) {
  outboxes.stage();
  outboxes.measured((await database.commit()).queuedBytes);
}

test('for lack of space, the least telling go first, and what is held for open jobs never', async () => {
  const opened = await reopened();
  const { writer, outboxes, observer } = opened;
  outboxes.traces.add(batchOf(['three', 'failed', 'states'], 3), 0);
  outboxes.logs.add(batchOf(['a failure'], 1), 0);
  outboxes.logs.add(batchOf(['a', 'change']), 0);
  outboxes.held.add(batchOf(['a return']), 0);
  await written(opened);
  const onDisk = writer.load().queued.filter(({ signal }) => signal !== 'held');
  expect(outboxes.bytes).toBe(onDisk.reduce((sum, { bytes }) => sum + bytes, 0));
  while (outboxes.bytes > 0) await outboxes.shedTo(outboxes.bytes - 1, 'share');
  const dropped = observer.dropped.mock.calls.map(([what, count]) => `${count} ${what}`);
  expect(dropped).toEqual(['2 spans', '1 spans', '2 log records', '1 log records', '3 spans']);
  expect([outboxes.held.waiting, writer.load().queued.length]).toEqual([1, 1]);
});

test('what has waited too long is dropped, however telling it is', async () => {
  const opened = await reopened();
  const { outboxes, observer, peek } = opened;
  outboxes.logs.add(batchOf(['an old failure'], 1), 999);
  outboxes.traces.add(batchOf(['new']), 1000);
  await written(opened);
  await outboxes.expire(1000);
  expect([await peek(), observer.dropped.mock.calls.join(' ')]).toEqual([['new'], 'spans,3,age log records,1,age']);
});

test('a write waits for the collector, and leaves out only what it has taken by then', async () => {
  const { sql, database, outbox } = await reopened();
  const positions = () => sql.column('SELECT position FROM outbox');
  const [taken, kept] = [outbox.add(batchOf(['d']), 0), outbox.add(batchOf(['e']), 0)];
  const sending = outbox.whileSending(new AbortController().signal);
  outbox.stage();
  const written = database.commit(sending);
  outbox.remove([taken, 0]);
  await written;
  expect(positions()).toEqual([0, 1, kept]);
  outbox.remove([kept]);
  expect(outbox.whileSending(new AbortController().signal)).toBeUndefined();
  await database.commit();
  expect(positions()).toEqual([1]);
});

test("a sent batch's memory is given back, unless a write still needs it", async () => {
  const { sql, database, writer, outbox } = await reopened();
  const [early, held, late] = ['d', 'e', 'f'].map((text) => {
    const body = new Uint8Array(batchOf([text]).body);
    return { body, id: outbox.add({ ...batchOf([text]), body }, 0) };
  });
  outbox.remove([early.id]);
  outbox.stage();
  vi.spyOn(writer, 'commit').mockImplementationOnce(fails('SQLITE_FULL'));
  const written = database.commit(Promise.resolve());
  outbox.remove([held.id]);
  await expect(written).rejects.toThrow('SQLITE_FULL');
  outbox.remove([late.id]);
  expect([early, held, late].map(({ body }) => body.length > 0)).toEqual([false, false, true]);
  await database.retry();
  await database.commit();
  expect(sql.column('SELECT position FROM outbox')).toEqual([0, 1]);
});
