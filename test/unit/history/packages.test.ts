import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeSet, encodeSet } from '../../../exporter/src/history/packages/sets.ts';
import { upgradePackages } from '../../../exporter/src/history/packages/upgrade.ts';
import { packPackageJob } from '../../../exporter/src/history/write/packed.ts';
import { plainVerdict } from '../../../exporter/src/salt/verdict.ts';
import { allPages, at, jobOf, openHistory, stateRun } from '../../support/history/fixtures.ts';

function open() {
  const history = openHistory();
  const job = (hour: number, node: string, versions: Record<string, string>, isListing: boolean, manager?: 'pip') => {
    const list = Object.entries(versions).map(([name, now]) => ({ name, old: null, new: now, manager }));
    const packed = packPackageJob({
      ...{ job: jobOf(`j${hour}`), node, master: 'main', time: at(hour) * 1000, live: false, copy: false },
      ...{ function: isListing ? 'pkg.list_pkgs' : 'pkg.upgrade', acts: !isListing, dry: false },
      verdict: plainVerdict('done'),
      contents: { packages: { list, isListing } },
    });
    history.writer.addPacked([packed!], new Map(), at(hour));
  };
  const rows = (query = {}) =>
    history.reader.packages(query).packages.map(({ name, version, nodes }) => `${name} ${version} ${nodes.join()}`);
  const count = (table: string) => history.sql.value(`SELECT count(*) FROM ${table}`);
  return { ...history, job, rows, count };
}

const upgraded = (hour: number, more = {}) =>
  stateRun(
    hour,
    { up: { outcome: 'changed', function: 'pkg.latest', packages: [{ name: 'openssl', old: '1', new: '10' }] } },
    more,
  );

test('gives each version with its nodes, and last those of which nothing is known', () => {
  const { job, add, rows, reader } = open();
  job(1, 'web1', { openssl: '1' }, true);
  job(1, 'web2', { 'openssl.x86_64': '9' }, false);
  job(1, 'web3', { curl: '7' }, true);
  add(upgraded(2), upgraded(3, { node: 'web4', dry: true }));
  expect(rows({ package: ['openssl'] })).toEqual([
    'openssl 9 web2',
    'openssl 10 web1',
    'openssl  web3',
    'openssl null web4',
  ]);
  expect(rows({ package: ['openssl'], to: at(1), node: ['web1'] })).toEqual(['openssl 1 web1']);
  expect(rows({ package: ['openssl'], from: at(2) })).toEqual(['openssl 10 web1', 'openssl null web2,web3,web4']);
  expect(rows({ function: ['pkg.latest'] })).toEqual(['openssl 10 web1']);
  const paged = allPages((cursor?: string) => reader.packages({ package: ['openssl'], limit: 1, cursor }), 'packages');
  expect(paged.map(({ version }) => version)).toEqual(['9', '10', '', null]);
});

test('lists a plain job as a change with the asked package first, and as no state', () => {
  const { job, reader, sql } = open();
  for (let again = 0; again < 2; again++) job(1, 'web1', { curl: '7', 'openssl.x86_64': '3' }, false);
  job(2, 'web1', { openssl: '3' }, true);
  expect(reader.changes({ package: ['openssl'] }).changes).toMatchObject([
    { sls: null, state: null, function: 'pkg.upgrade', packages: [{ name: 'openssl.x86_64' }, { name: 'curl' }] },
  ]);
  expect(sql.all('SELECT state, changed FROM changes')).toEqual([
    { state: null, changed: '["curl","openssl.x86_64"]' },
  ]);
  expect([reader.states({}).states, reader.drift({}).drift, reader.nodeStates('j1', 'web1')]).toEqual([
    [],
    [],
    undefined,
  ]);
});

test("a listing of the system says nothing of pip's packages", () => {
  const { job, rows } = open();
  job(1, 'web1', { six: '1' }, false, 'pip');
  job(2, 'web1', { curl: '7' }, true);
  expect(rows()).toEqual(['curl 7 web1', 'six 1 web1']);
});

test('keeps two whole listings of a node, and when each version came', () => {
  const { job, reader, count } = open();
  for (let hour = 1; hour <= 9; hour++) job(hour, 'web1', { curl: hour < 4 ? '7' : '8', jq: '1' }, true);
  expect(reader.packages({}).packages.map(({ since }) => since)).toEqual([at(4), at(1)]);
  expect(count('history_packages')).toBe(3);
});

test('forgets a node whose key was deleted, also when its name is used again', () => {
  const { job, rows, writer } = open();
  job(1, 'web1', { curl: '7' }, true);
  writer.removeNodes([{ node: 'web1', time: at(2) * 1000 }], at(2));
  expect([rows({ package: ['curl'] }), rows({ to: at(1) })]).toEqual([[], ['curl 7 web1']]);
  job(3, 'web1', { jq: '1' }, false);
  expect(rows({ package: ['curl'] })).toEqual(['curl null web1']);
});

test('retention keeps what a later listing repeats, and in the end leaves nothing', () => {
  const { job, rows, writer, count } = open();
  job(1, 'web1', { curl: '7', old: '1' }, true);
  job(100, 'web1', { curl: '7' }, true);
  while (writer.removeOldest(at(50)));
  expect(rows()).toEqual(['curl 7 web1', 'old  web1']);
  while (writer.removeOldest(at(200)));
  expect(['history_packages', 'history_package_sets', 'history_package_versions'].map(count)).toEqual([0, 0, 0]);
});

test('takes over the rows of formats 2 and 3, without their holds', () => {
  const { add, sql, rows } = open();
  add(stateRun(1, { up: { outcome: 'changed', function: 'pkg.installed' } }));
  sql.exec(`CREATE TABLE old_packages AS
    SELECT time, state_run, position, v.column1 AS name, state, v.column2 AS old, v.column3 AS new FROM history_results,
      (VALUES ('curl', '7', '8'), ('jq', 'install', 'hold'), ('changes', '', 'hold'), ('zstd', '', '')) v`);
  upgradePackages(sql);
  expect(rows()).toEqual(['curl 8 web1']);
});

test('a set gives back its ids, in code and in SQL', () => {
  const { job, sql } = open();
  job(1, 'web1', { curl: '7', jq: '1' }, false);
  const id = fc.oneof(fc.integer({ min: 1, max: 300_000 }), fc.constantFrom(49_999, 50_000, 99_998, 99_999));
  fc.assert(
    fc.property(fc.uniqueArray(id), (ids) => {
      const steps = encodeSet(ids);
      expect(decodeSet(Buffer.from(steps))).toEqual(ids.toSorted((a, b) => a - b));
      sql.run('UPDATE history_package_sets SET steps = ?', [steps]);
      sql.run(`REPLACE INTO history_package_versions SELECT value, value, 'pkg', '', '1', value, 0 FROM json_each(?)`, [
        JSON.stringify(ids),
      ]);
      expect(sql.column('SELECT name FROM packages').map(Number).sort()).toEqual(ids.toSorted());
    }),
    { seed: 1, numRuns: 50 },
  );
});

test('the question and the view agree with a plain replay, in any order of arrival', () => {
  const versions = fc.dictionary(fc.constantFrom('a', 'b', 'c', 'd'), fc.constantFrom('1', '2'), { minKeys: 1 });
  const report = fc.tuple(fc.constantFrom('web1', 'web2'), versions, fc.boolean(), fc.nat(3));
  fc.assert(
    fc.property(fc.array(report, { maxLength: 12 }), (reports) => {
      const { job, reader, sql } = open();
      const model = { web1: {}, web2: {} };
      for (const [node, has, isListing] of reports) model[node] = { ...(!isListing && model[node]), ...has };
      const arrivals = [...reports.entries()].sort((a, b) => a[1][3] - b[1][3]);
      for (const [hour, [node, has, isListing]] of arrivals) job(hour + 1, node, has, isListing);
      const expected = Object.entries(model)
        .flatMap(([node, has]) => Object.entries(has).map((pair) => `${node} ${pair.join(' ')}`))
        .sort();
      const found = allPages((cursor?: string) => reader.packages({ limit: 1, cursor }), 'packages')
        .filter(({ version }) => version)
        .flatMap(({ name, version, nodes }) => nodes.map((node) => `${node} ${name} ${version}`));
      expect(found.sort()).toEqual(expected);
      expect(sql.column("SELECT node || ' ' || name || ' ' || version FROM packages ORDER BY 1")).toEqual(expected);
    }),
    { seed: 1, numRuns: 40 },
  );
});
