import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Sql } from '../../../exporter/src/history/sql.ts';
import { HistoryWriter } from '../../../exporter/src/history/write/writer.ts';
import { openMemoryStore } from '../../../exporter/src/store/memory.ts';
import { usualJobSpan, usualNodeSpan } from '../../../exporter/src/store/runs/hashed-ids.ts';
import { toTemplate } from '../../../exporter/src/store/runs/template-shapes.ts';
import { fromTemplate, packValues } from '../../../exporter/src/store/runs/templates.ts';
import { Writer } from '../../../exporter/src/store/worker/writer.ts';
import { jobOf } from '../../support/history/fixtures.ts';
import { Scene, SCENE_START, SECOND } from '../../support/scene.ts';
import { playerInto } from '../../support/stores.ts';

/** The id of its template, and its JSON as it is read back. */
function stored(value, run, texts = []) {
  const idOf = (text) => (texts.includes(text) ? texts.indexOf(text) : texts.push(text) - 1);
  const templated = toTemplate(value, run);
  const [template, packed] = [idOf(templated.template.text), packValues(templated, run.started, idOf)];
  const read = (text) => Buffer.from(text.replaceAll('\0', '\uFFFD')).toString();
  return {
    template,
    json: fromTemplate(template, packed, { ...run, jid: read(run.jid), node: read(run.node) }, (id) => texts[id]),
  };
}

test('a run with much JSON gets no template, whether or not its shape is known', () => {
  const run = { jid: 'j', traceId: 't', node: 'n', started: 0 };
  expect(toTemplate({ reason: 'x'.repeat(20_000) }, run)).toBeUndefined();
  expect(toTemplate({ reason: 'short' }, run)).toBeDefined();
  expect(toTemplate({ reason: 'x'.repeat(20_000) }, run)).toBeUndefined();
  expect(toTemplate(Array(10_000).fill(true), run)).toBeUndefined();
});

test('any JSON comes back from its template as it was', () => {
  const word = fc.oneof(
    fc.constantFrom('1', 'node', 'a":12', '\\', '"', '\x01', '\x06n0\x07'),
    fc.string({ unit: 'binary' }),
  );
  const time = fc.oneof(fc.integer({ min: 1e12, max: 2e12 }), fc.integer({ min: 1e15, max: 9e15 }));
  const value = fc.oneof(word, time, fc.double(), fc.jsonValue());
  const run = fc.record({ jid: word, traceId: word, node: word, started: fc.integer({ min: 0, max: 2e12 }) });
  fc.assert(
    fc.property(fc.array(fc.dictionary(word, value)), run, (values, { jid, node, ...columns }) => {
      const given = [values, { jid, node, missing: undefined }, [undefined]];
      fc.pre(JSON.stringify(given).length < 3000);
      // The second time, it has the shape of the first.
      for (let time = 0; time < 2; time++)
        expect(stored(given, { jid, node, ...columns }).json).toBe(JSON.stringify(given));
    }),
    { seed: 20_270_101, numRuns: 500 },
  );
});

test('JSON that is like the last one shares its template, and comes back as it was', () => {
  const value = fc.oneof(fc.constantFrom('j', 'n', '', 'a"b', 'x', 0, 1, 7, 2.5, 1e21, 1798000000000), fc.nat());
  const values = fc.array(fc.record({ a: value, b: value, status: value }), { minLength: 20 });
  const run = { jid: 'j', traceId: 't', node: 'n', started: 1798000000123 };
  const texts = [];
  const templateOf = (each) => {
    const { template, json } = stored(each, run, texts);
    expect(json).toBe(JSON.stringify(each));
    return template;
  };
  fc.assert(
    fc.property(values, (all) => all.forEach(templateOf)),
    { seed: 20_270_102, numRuns: 50 },
  );
  expect(templateOf({ id: 'j', count: 12, name: 'one' })).toBe(templateOf({ id: 'j', count: 345, name: 'two' }));
  expect(templateOf({ id: 'j', count: 12, name: 'n' })).not.toBe(templateOf({ id: 'j', count: 345, name: 'two' }));
});

test('the ids that stored runs are read with never change', () => {
  expect([usualJobSpan('1'), usualNodeSpan('1', 'web1')]).toEqual(['7deab82bb6fd4e3d', '2048bd0911932147']);
});

async function withScheduledRuns(count) {
  const sql = Sql.inMemory();
  const store = openMemoryStore(sql);
  const scene = new Scene();
  for (let run = 0; run < count; run++) scene.scheduled(SCENE_START + run * SECOND, `web${run % 10}`, 20);
  playerInto(store).play(scene.take()).waitOut();
  await store.commit();
  return { sql, store, rows: (table) => sql.value(`SELECT count(*) FROM ${table}`) };
}

test('scheduled runs share their templates, and their jobs and nodes with history', async () => {
  const { sql, rows } = await withScheduledRuns(200);
  expect(['runs', 'history_jobs', 'history_nodes', 'run_node_groups'].map(rows)).toEqual([200, 200, 10, 0]);
  expect(sql.value('SELECT count(DISTINCT template) FROM run_records')).toBeLessThan(20);
  expect(sql.value('SELECT avg(length(summary)) FROM run_records')).toBeLessThan(60);
});

test('a run that outlasts its states keeps its jid and its node, and then leaves nothing', async () => {
  const { sql, store, rows } = await withScheduledRuns(20);
  const listed = await store.runs.disk.call('list', { nodes: ['web3'], limit: 9 });
  sql.exec('UPDATE run_records SET closed = closed + 1e13');
  const writer = new Writer(sql);
  expect(writer.expire(5e12)).toMatchObject({ runs: 0, stateRuns: 20 });
  expect(listed).toHaveLength(2);
  expect(await store.runs.disk.call('list', { nodes: ['web3'], limit: 9 })).toEqual(listed);
  expect(writer.gauges().newer).toEqual([]);
  expect(writer.expire(1e15).runs).toBe(20);
  expect(['history_jobs', 'history_nodes', 'history_contexts', 'run_texts', 'run_nodes'].map(rows)).toEqual([
    0, 0, 0, 0, 0,
  ]);
});

test('a trace id is stored once, and a run keeps it when its job moves to another run', async () => {
  const { sql, store } = await withScheduledRuns(1);
  const [{ jid, traceId }] = await store.runs.disk.call('list', { limit: 1 });
  const expectKept = async () => {
    expect(await store.runs.disk.call('find', traceId)).toMatchObject({ jid, traceId });
    expect(sql.column('SELECT trace_id FROM runs')).toEqual([traceId]);
  };
  expect(sql.value('SELECT length(trace_id) FROM run_records')).toBe(4);
  await expectKept();
  new HistoryWriter(sql).link([jobOf(jid, { run: 'parent', traceId: 'ab'.repeat(16) })]);
  expect(sql.column('SELECT trace_id FROM history_jobs')).toEqual(['ab'.repeat(16)]);
  await expectKept();
});
