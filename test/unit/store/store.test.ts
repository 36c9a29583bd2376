import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { viewOf } from '../../../exporter/src/progress/live-runs.ts';
import { Database } from '../../../exporter/src/store/database.ts';
import { History } from '../../../exporter/src/store/history.ts';
import { Sql } from '../../../exporter/src/history/sql.ts';
import { prepareForWriting } from '../../../exporter/src/store/schema.ts';
import { ReaderPool } from '../../../exporter/src/store/threads.ts';
import { makeTempDir, waitFor } from '../../lab/processes.ts';
import { batchOf, textsIn } from '../../support/batches.ts';
import { stateRun } from '../../support/history/fixtures.ts';
import { fleet, Scene, SCENE_START, SECOND } from '../../support/scene.ts';
import { loneJob, openStore, playerInto } from '../../support/stores.ts';

const MIB = 2 ** 20;
const noise = (bytes) => randomBytes(bytes * 0.75).toString('base64');
const sizeOf = (path) => readdirSync(path).reduce((sum, name) => sum + statSync(join(path, name)).size, 0);
const connect = (path, mode = 'rwc') => Sql.open(join(path, 'saltscope.db'), mode);
const jidsOf = async ({ runs }) => (await runs.disk.call('list', { limit: 10_000 })).map(({ jid }) => jid);
const written = ({ runs }) => waitFor('a write', () => runs.unwritten.length === 0);

/** Adds runs of about 40 kB each, which closed one after another from `closedAt` on. */
function addLargeRuns({ runs }, count, closedAt, kind = 'job') {
  for (let index = 0; index < count; index++) {
    const trace = loneJob({ jid: `${kind} ${closedAt + index}`, start: closedAt + index, reason: noise(26_000) });
    runs.add(viewOf({ ...trace, tree: { ...trace.tree, kind, steps: [] } }), {}, closedAt + index);
  }
}

describe('a write', () => {
  function addBatch(store) {
    const scene = new Scene();
    scene.job(SCENE_START, { sls: 'web', nodes: fleet(2), failsOn: ['node1'] });
    playerInto(store).play(scene.take()).waitOut();
    store.outboxes.traces.add(batchOf(['the root'], 1), 0);
    store.savePosition('salt', 5);
  }
  const counts = (sql) =>
    ['source_positions', 'outbox', 'failures', 'runs'].map((table) => sql.value(`SELECT count(*) FROM ${table}`));

  test('has the facts, the spans, the history and the run, or none of them', async () => {
    const { store, path, observer, start } = await openStore();
    const sql = connect(path);
    // The last table of the batch fails as on a full disk: SQLite ends the transaction.
    sql.exec(`CREATE TRIGGER fail BEFORE INSERT ON last_runs BEGIN SELECT RAISE(ROLLBACK, 'no room'); END`);
    addBatch(store);
    start();
    await waitFor('the write to fail', () => !store.writable);
    expect(counts(sql)).toEqual([0, 0, 0, 0]);
    expect(store.runs.unwritten).toHaveLength(1);

    sql.exec('DROP TRIGGER fail');
    await waitFor('the write to succeed', () => store.writable);
    expect(counts(sql)).toEqual([1, 1, 1, 1]);
    expect([observer.recovered.mock.calls.length, observer.rejected.mock.calls]).toEqual([1, []]);
  });

  test('leaves out and reports a run that cannot be stored, and keeps the rest', async () => {
    const { store, path, observer, close } = await openStore();
    const view = viewOf(loneJob({ jid: 'bad' }));
    store.runs.add({ ...view, trace: { ...view.trace, root: null } }, {}, 0);
    addBatch(store);
    await close();
    expect(counts(connect(path))).toEqual([1, 1, 1, 1]);
    expect(observer.rejected.mock.calls).toEqual([['bad', expect.any(Error)]]);
  });

  test('that keeps failing holds at most 64 MiB of history in memory, and leaves the rest as a gap', async () => {
    const { store, observer } = await openStore();
    const view = viewOf(loneJob({ jid: '1', nodes: {}, reason: 'x'.repeat(MIB) }));
    for (let run = 0; run < 100; run++) store.runs.add({ ...view, summary: { ...view.summary, jid: `${run}` } }, {}, 0);
    expect([store.runs.unwritten.length, store.history.gaps.missing.length]).toEqual([64, 36]);
    expect([observer.overflowed.mock.calls.length, observer.dropped.mock.calls]).toEqual([36, []]);
  });

  test('is synced to disk', () => {
    const sql = connect(makeTempDir('data'));
    prepareForWriting(sql);
    expect([sql.value('PRAGMA journal_mode'), sql.value('PRAGMA synchronous')]).toEqual(['wal', 2]);
  });
});

describe('--max-disk', () => {
  test("counts only Saltscope's own files", async () => {
    const { store, path, start } = await openStore({ maxBytes: 32e6 });
    mkdirSync(join(path, 'db'));
    for (const name of ['backup.tar', 'saltscope.db.old', 'db/core']) {
      writeFileSync(join(path, name), '');
      truncateSync(join(path, name), 100e6);
    }
    start();
    await waitFor('a measurement', () => store.bytes);
    expect(Math.floor(store.bytes / MIB)).toBe(8);
  });

  test('drops the oldest jobs before any orchestration, keeps a little of what is unsent, and counts them', async () => {
    const { store, path, observer, start } = await openStore({ maxBytes: 48e6 });
    addLargeRuns(store, 20, 1000, 'orchestration');
    addLargeRuns(store, 1000, 2000);
    store.outboxes.traces.add(batchOf([noise(1e5)]), 0);
    start();
    await waitFor('room to be made', () => observer.dropped.mock.calls.length > 0 && store.bytes < 48e6 * 0.7);
    await waitFor('the files to shrink', () => sizeOf(path) < 48e6 * 0.7);
    const dropped = observer.dropped.mock.calls.reduce((sum, [, count]) => sum + count, 0);
    const jids = await jidsOf(store);
    expect([jids.length + dropped, jids.at(-21), jids.at(-1)]).toEqual([
      1020,
      `job ${2000 + dropped}`,
      'orchestration 1000',
    ]);
    expect([store.outboxes.traces.waiting, observer.failed.mock.calls]).toEqual([1, []]);
  });

  test('reports the state runs that it drops', async () => {
    const { store, observer, start } = await openStore({ maxBytes: 32e6 });
    store.history.add(stateRun(1, { a: 'failed' }));
    addLargeRuns(store, 600, Date.now() + 1e9);
    start();
    await waitFor('room to be made', () => observer.dropped.mock.calls.length > 0);
    expect(observer.dropped.mock.calls[0]).toEqual(['state runs', 1, 'max_disk']);
  });

  test.each([
    ['little history', 50, 'share'],
    ['history that nearly fills the folder', 400, 'max_disk'],
  ])('an outage beside %s costs the least telling spans, and no history', async (_name, runs, why) => {
    const { store, observer, start } = await openStore({ maxBytes: 32e6 });
    store.history.add(stateRun(1, { a: 'failed' }));
    addLargeRuns(store, runs, 1000);
    store.outboxes.traces.add(batchOf(['a failure'], 3), 0);
    const text = noise(1e5);
    for (let batch = 0; batch < 400; batch++) store.outboxes.traces.add(batchOf([text]), 0);
    start();
    await waitFor('room to be made', () => store.bytes > 9e6 && store.bytes < 32e6 * 0.9);
    const { calls } = observer.dropped.mock;
    expect([new Set(calls.map(([what]) => what)), calls.at(-1)[2]]).toEqual([new Set(['spans']), why]);
    expect(store.outboxes.traces.waiting).toBe(401 - calls.reduce((sum, [, count]) => sum + count, 0));
    expect(store.outboxes.bytes).toBeLessThan(8e6);
    expect(textsIn(await store.outboxes.traces.peek(1, new Set()))).toEqual(['a failure']);
    expect([(await jidsOf(store)).length, (await store.history.drift({})).drift.length]).toEqual([runs, 1]);
  });

  test("drops nothing for a log that somebody's open transaction keeps large, and says so", async () => {
    const { store, path, observer, start } = await openStore({ maxBytes: 32e6, retentionMillis: 1000 });
    const sql = connect(path, 'ro');
    sql.exec('BEGIN; SELECT * FROM runs');
    addLargeRuns(store, 1, Date.now() + 1e9);
    start(() => sql.driver.inTransaction && store.saveNote('large', noise(8e6)));
    await waitFor('the report', () => observer.failed.mock.calls.length > 0);
    expect(observer.failed.mock.calls[0]).toMatchObject(['shrink', { message: expect.stringContaining('sqlite3') }]);
    sql.exec('COMMIT');
    await waitFor('the log to be emptied', () => store.bytes < 32e6);
    expect([(await jidsOf(store)).length, observer.dropped.mock.calls]).toEqual([1, []]);
  });
});

test('retention removes the oldest runs and states in steps, and gives the disk back', async () => {
  const first = await openStore();
  const scene = new Scene();
  for (let job = 0; job < 3; job++) scene.job(SCENE_START + job * 100 * SECOND, { sls: 'web', nodes: fleet(150) });
  playerInto(first.store).play(scene.take()).waitOut();
  addLargeRuns(first.store, 500, 1000);
  addLargeRuns(first.store, 1, Date.now() + 1e9);
  await first.close();
  expect(sizeOf(first.path)).toBeGreaterThan(15 * MIB);

  const { store, path, observer, start } = await openStore({ path: first.path, retentionMillis: 1 });
  start();
  await waitFor('the files to shrink', () => store.bytes > 0 && sizeOf(path) < 9 * MIB);
  expect([(await jidsOf(store)).length, (await store.history.states({})).states]).toEqual([1, []]);
  // It rises with each step.
  expect(store.runs.version).toBeGreaterThanOrEqual(3);
  expect([observer.dropped.mock.calls, observer.failed.mock.calls]).toEqual([[], []]);
});

test('each maintenance step that fails is reported, and the others still run', async () => {
  const { store, path, observer, start } = await openStore();
  mkdirSync(join(path, 'reserve'));
  connect(path).exec('DROP TABLE damaged_records');
  start();
  await waitFor('a measurement', () => store.bytes);
  expect(observer.failed.mock.calls.slice(0, 2)).toMatchObject([
    ['expire', { message: 'no such table: damaged_records' }],
    ['reserve', { code: 'EISDIR' }],
  ]);
});

describe('a question about history', () => {
  test('sees what was read from the bus just before it', async () => {
    const { store, start } = await openStore();
    start();
    await store.history.drift({});
    const scene = new Scene();
    scene.job(SCENE_START, { sls: 'web', nodes: fleet(2), failsOn: ['node2'] });
    playerInto(store).play(scene.take());
    expect((await store.history.drift({})).drift).toMatchObject([{ node: 'node2', kind: 'failing' }]);
  });

  test('that is bad keeps its kind and message across the threads', async () => {
    const { store } = await openStore();
    await expect(store.history.states({ sort: 'x' })).rejects.toMatchObject({
      kind: 'invalid',
      message: expect.stringMatching(/^"sort"/),
    });
  });

  test('that is slow holds up neither writes nor the reads of runs', async () => {
    const { store, path, start } = await openStore();
    start();
    // Each reader of history now counts to a large number in one statement, before it finds nothing.
    const sql = connect(path);
    sql.exec(`ALTER TABLE history_package_versions RENAME TO versions;
      CREATE VIEW history_package_versions AS SELECT * FROM versions UNION ALL SELECT 0, '', '', '', '', '', 0 WHERE 0 >
        (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 5e6) SELECT count(*) FROM n)`);
    const answered = vi.fn();
    const slow = [1, 2].map(() => store.history.states({ package: ['*'] }).then(answered, answered));
    addLargeRuns(store, 1, 1000);
    await written(store);
    expect([await jidsOf(store), answered.mock.calls]).toEqual([['job 1000'], []]);
    await Promise.all(slow);
  });

  test('is cancelled at its deadline even if its reader does not answer, and says how to narrow it', async () => {
    const history = new History(new Database(undefined), { call: () => new Promise(() => undefined) }, undefined, 10);
    await expect(history.states({})).rejects.toMatchObject({
      kind: 'timeout',
      message: expect.stringMatching(/narrow it with .*"from"/),
    });
  });
});

test.each([
  [60_000, 1],
  [1, 3],
])('with a patience of %i ms, three questions at once start %i of the readers', async (patienceMillis, started) => {
  const { path } = await openStore();
  const threads = () => process.report.getReport().workers.length;
  const [readers, before] = [new ReaderPool(path, 3, 60_000, patienceMillis), threads()];
  expect(await Promise.all([1, 2, 3].map(() => readers.call('nodeNames')))).toEqual([[], [], []]);
  expect(threads() - before).toBe(started);
  await readers.close();
});

test('a question that reads every state run does not wait for a busy reader', async () => {
  const { path } = await openStore();
  const threads = () => process.report.getReport().workers.length;
  const [readers, before] = [new ReaderPool(path, 3, 60_000, 60_000), threads()];
  const answers = await Promise.all([1, 2].map(() => readers.call('states', {}, Infinity)));
  expect(answers.map(({ states }) => states)).toEqual([[], []]);
  expect(threads() - before).toBe(2);
  await readers.close();
});

test('a reader starts with the first question, and ends when it is idle', async () => {
  const { path } = await openStore();
  const threads = () => process.report.getReport().workers.length;
  const [readers, before] = [new ReaderPool(path, 2, 50), threads()];
  expect(await Promise.all([1, 2, 3].map(() => readers.call('nodeNames')))).toEqual([[], [], []]);
  await waitFor('the readers to end', () => threads() === before);
  expect(await readers.call('nodeNames')).toEqual([]);
  await readers.close();
});
