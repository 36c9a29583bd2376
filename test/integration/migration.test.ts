import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { toOtlpJson } from '../../exporter/src/otlp/json-spans.ts';
import { PAST_RUN } from '../../exporter/src/store/records/past-run.ts';
import { RunReader } from '../../exporter/src/store/runs/read.ts';
import { Sql } from '../../exporter/src/history/sql.ts';
import { parseOtlpJson } from '../lab/otlp-json.ts';
import { recorded } from '../lab/played-bus.ts';
import { waitFor } from '../lab/processes.ts';
import { spansIn } from '../support/batches.ts';
import { startCli } from '../support/cli.ts';
import { copyOfFolder, largeFormat1, migratedContents, withLevel } from '../support/data-folders.ts';
import { runningForTest } from '../support/running.ts';
import { openStore } from '../support/stores.ts';

const formatOf = (path) => JSON.parse(readFileSync(join(path, 'FORMAT'), 'utf8'));
const connect = (path) => Sql.open(join(path, 'saltscope.db'), 'ro');

async function migrated(path) {
  const opened = await openStore({ path });
  await opened.close();
  return opened;
}

test.each(['format-1', 'format-1-open-runs'])(
  'every record of %s is migrated, and LevelDB is deleted',
  async (name) => {
    const path = copyOfFolder(name);
    const before = formatOf(path);
    const records = await withLevel(path, async (level) => {
      await level.put('note/gap-jids', '{"salt":["1"]}');
      await level.put('upcoming/1', '{"batch":["web1"]}');
      await level.put('loose', '[{"kind":"fired","at":1,"event":{"tag":"a","at":1},"jids":[],"fromMinion":false}]');
      return level.iterator().all();
    });
    const under = (prefix) => records.filter(([key]) => key.startsWith(prefix)).map(([, text]) => JSON.parse(text));
    const { store, work, baselines, positions, observer, close } = await openStore({ path });

    expect([formatOf(path), store.owner, existsSync(join(path, 'db'))]).toEqual([
      { ...before, format: 4 },
      before.owner,
      false,
    ]);
    expect(observer.migrated.mock.calls).toEqual([[{ runs: under('run/').length, damaged: [] }]]);
    expect([positions, store.note('gap-jids'), store.note('metrics')]).toEqual(
      ['positions', 'gap-jids', 'metrics'].map((note) => under(`note/${note}`)[0]),
    );
    expect(positions.salt).toBeGreaterThan(0);
    expect(baselines).toEqual(under('baseline/'));
    const { jobs, orchestrationJids, closedJobs, upcomingJobs, unlinkedEvents } = work;
    expect([jobs, orchestrationJids, closedJobs, upcomingJobs].map(({ length }) => length)).toEqual(
      ['job/', 'scope/', 'closed/', 'upcoming/'].map((prefix) => under(prefix).length),
    );
    expect(unlinkedEvents).toEqual(under('loose')[0]);
    const byId = (a, b) => a.spanId.localeCompare(b.spanId);
    const waiting = await store.outboxes.traces.peek(1e9, new Set());
    expect(waiting.map((each) => spansIn([each]).sort(byId))).toEqual(
      under('outbox/').map((spans) => parseOtlpJson(Buffer.from(toOtlpJson(spans)).toString()).sort(byId)),
    );
    await close();

    const sql = connect(path);
    const runs = new RunReader(sql);
    for (const { trace, closedAt } of under('run/').map(PAST_RUN.decode)) {
      const stored = runs.whole(trace.root.jid);
      expect([stored.trace, stored.closedAt]).toEqual([trace, closedAt]);
    }
  },
);

test('a finished run from format 1 answers with the states that it kept', async () => {
  const { store } = await openStore({ path: copyOfFolder('format-1') });
  expect((await store.history.drift({})).drift).toMatchObject([
    { node: 'web2', state: 'start service', kind: 'failing' },
  ]);
});

test('a run that was open in format 1 has its changes from before and after the migration, each once', async () => {
  const dataDir = copyOfFolder('format-1-open-runs');
  const running = await runningForTest({ dataDir, args: ['--retention', '36500d'] });
  const events = recorded('salt-3008/batch');
  const half = Math.floor(events.length / 2);
  await running.feed(events.slice(half));
  const sql = connect(dataDir);
  const run = await waitFor('the run to close', () => sql.value(`SELECT run FROM runs WHERE name = 'orch.batch'`));
  const changed = events.flatMap(({ tag, data }, at) =>
    /^salt\/job\/\d+\/ret\//.test(tag) && data.fun.startsWith('state.')
      ? Object.values(data.return).flatMap(({ changes }) => (Object.keys(changes).length > 0 ? at : []))
      : [],
  );
  expect(changed[0]).toBeLessThan(half);
  expect(sql.value('SELECT count(*) FROM changes WHERE run = ?', [run])).toBe(changed.length);
});

test('a run that cannot be read is set aside and reported, and the rest is migrated', async () => {
  const path = await largeFormat1(2);
  const key = await withLevel(path, async (level) => {
    const [first] = await level.keys({ gt: 'run/', lt: 'run0' }).all();
    await level.put(first, '{"trace":');
    return first;
  });
  const { observer } = await migrated(path);
  expect(observer.migrated.mock.calls).toEqual([[{ runs: 2, damaged: [key] }]]);
  expect(String(connect(path).value('SELECT record FROM damaged_records WHERE source = ?', [key]))).toBe('{"trace":');
});

test('a folder that an older exporter is using is not migrated', async () => {
  const path = copyOfFolder('format-1');
  await withLevel(path, async (level) => {
    await level.open();
    const { ended } = startCli(['run', '--data-dir', path, '--source', `ipc://${path}/none.ipc`]);
    expect(await ended).toMatchObject({ code: 1, stderr: expect.stringContaining('another exporter is using') });
  });
  expect([formatOf(path).format, existsSync(join(path, 'saltscope.db'))]).toEqual([1, false]);
});

test('a migration that is killed again and again, and stopped, ends as one that was not', async () => {
  const path = await largeFormat1(500);
  const expected = migratedContents((await migrated(copyOfFolder(path))).path);
  expect(expected.runs[0]).toBe(501);

  const copied = () => {
    try {
      return connect(path).value('SELECT count(*) FROM run_records');
    } catch {
      return -1;
    }
  };
  // As it begins, once its tables are there, and twice in the middle of the runs.
  for (const isDue of [() => true, () => copied() >= 0, () => copied() > 0, () => copied() > 150]) {
    const { child, output, ended } = startCli(['run', '--data-dir', path, '--source', `ipc://${path}/none.ipc`]);
    await waitFor('the migration to begin', () => (output.stdout + output.stderr).includes('migrating'));
    while (!isDue()) await sleep(5);
    child.kill('SIGKILL');
    await ended;
    expect(formatOf(path).format).toBe(1);
  }
  const { child, output, ended } = startCli(['run', '--data-dir', path, '--source', `ipc://${path}/none.ipc`]);
  await waitFor('the migration to begin', () => (output.stdout + output.stderr).includes('migrating'));
  child.kill('SIGTERM');
  expect(await ended).toMatchObject({ code: 0, stderr: expect.stringContaining('stopped while migrating') });
  expect(copied()).toBeGreaterThan(150);
  await migrated(path);
  expect(migratedContents(path)).toEqual(expected);
});

test.each(['before FORMAT changed', 'while LevelDB was deleted'])(
  'a migration that was killed %s is finished',
  async (when) => {
    const { path } = await migrated(copyOfFolder('format-1-open-runs'));
    const expected = migratedContents(path);
    const original = copyOfFolder('format-1-open-runs');
    cpSync(join(original, 'db'), join(path, 'db'), { recursive: true });
    if (when === 'before FORMAT changed') cpSync(join(original, 'FORMAT'), join(path, 'FORMAT'));
    else rmSync(join(path, 'db/CURRENT'));
    writeFileSync(join(path, 'db/notes.txt'), "not Saltscope's");
    await migrated(path);
    expect([migratedContents(path), formatOf(path).format, readdirSync(join(path, 'db'))]).toEqual([
      expected,
      4,
      ['notes.txt'],
    ]);
  },
);

test('what an older exporter wrote after a migration was cut short is what counts', async () => {
  const { path } = await migrated(copyOfFolder('format-1-open-runs'));
  copyOfFolder('format-1-open-runs', path);
  await withLevel(path, (level) => level.clear({ gt: 'outbox/', lt: 'outbox0' }));
  expect((await migrated(path)).store.outboxes.traces.waiting).toBe(0);
});

test('format 2 is upgraded with all of its records, and is then marked so that an older exporter refuses it', async () => {
  const path = copyOfFolder('format-2');
  const [format, contents] = [formatOf(path), migratedContents(path)];
  expect(
    Math.min(...['open_jobs', 'outbox', 'runs', 'changes', 'drift'].map((name) => contents[name][0])),
  ).toBeGreaterThan(0);
  await migrated(path);
  expect([formatOf(path), connect(path).value('PRAGMA user_version')]).toEqual([{ ...format, format: 4 }, 4]);
  expect(migratedContents(path)).toEqual(contents);
  expect(connect(path).value("SELECT count(*) FROM runs WHERE user = 'schedule:hs'")).toBe(15);
});

/** A folder of format 3 in whose file deleted text is still readable. */
function withDeletedText(rows) {
  const path = copyOfFolder('format-3');
  const sql = Sql.open(join(path, 'saltscope.db'), 'rwc');
  sql.exec(`
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${rows})
    INSERT INTO damaged_records SELECT i, 9e15, iif(i % 2, 'kept', 'hunter2'), randomblob(1000) FROM n;
    DELETE FROM damaged_records WHERE source = 'hunter2';
    PRAGMA wal_checkpoint(TRUNCATE)`);
  // A copy, since this process keeps the file open.
  return copyOfFolder(path);
}
const filesWithText = (path) => readdirSync(path).filter((name) => readFileSync(join(path, name)).includes('hunter2'));

test('an upgrade leaves nothing readable that was deleted, and is done once', async () => {
  const path = withDeletedText(100);
  expect(filesWithText(path)).toEqual(['saltscope.db']);
  const { observer } = await migrated(path);
  expect([filesWithText(path), observer.failed.mock.calls, formatOf(path).format]).toEqual([[], [], 4]);
  expect((await migrated(path)).observer.rewriting).not.toHaveBeenCalled();
});

test.each(['format-1-open-runs', 'format-2', 'format-3'])(
  'no plain digest of a call in %s stays in the file',
  async (name) => {
    const plain = /"digest":"(?:minion|runner|wheel):|"hints":\["[\da-z]+\./;
    const path = copyOfFolder(name);
    const fileText = () => readFileSync(join(path, 'saltscope.db'), 'latin1');
    const levelText = async () => (await withLevel(path, (level) => level.values().all())).join();
    expect(plain.test(existsSync(join(path, 'db')) ? await levelText() : fileText())).toBe(true);
    const { work } = await migrated(path);
    expect([plain.test(fileText()), work.jobs.length > 0]).toEqual([false, true]);
  },
);

test('an upgrade from format 3 that is killed again and again ends as one that was not', async () => {
  const path = withDeletedText(40_000);
  const expected = migratedContents((await migrated(copyOfFolder(path))).path);
  for (const millis of [0, 20, 40]) {
    const { child, output, ended } = startCli(['run', '--data-dir', path, '--source', `ipc://${path}/none.ipc`]);
    while (!/rewriting|keeping data/.test(output.stderr)) await sleep(2);
    await sleep(millis);
    child.kill('SIGKILL');
    await ended;
  }
  await migrated(path);
  expect(filesWithText(path)).toEqual([]);
  const { runs, changes, failures, drift, integrity } = expected;
  expect(migratedContents(path)).toMatchObject({ runs, changes, failures, drift, integrity });
});

test('LevelDB is not loaded for a new folder', async () => {
  const { exporter } = await runningForTest();
  const libraries = readFileSync(`/proc/${exporter.pid}/maps`, 'utf8');
  expect([libraries.includes('libsql'), libraries.includes('classic-level')]).toEqual([true, false]);
});
