import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { filterOf } from '../../../exporter/src/api/filters.ts';
import { runInMemory } from '../../../exporter/src/api/found-run.ts';
import { RunFinder } from '../../../exporter/src/api/run-finder.ts';
import { newestFirst } from '../../../exporter/src/api/run-ids.ts';
import { viewOf } from '../../../exporter/src/progress/live-runs.ts';
import { openMemoryStore } from '../../../exporter/src/store/memory.ts';
import { Sql } from '../../../exporter/src/history/sql.ts';
import { Writer } from '../../../exporter/src/store/worker/writer.ts';
import { addLateResults } from '../../../exporter/src/trees/late-returns.ts';
import { allWork } from '../../../exporter/src/trees/tree.ts';
import { recorded } from '../../lab/played-bus.ts';
import { fixture } from '../../support/cli.ts';
import { fleet, Scene, SCENE_START } from '../../support/scene.ts';
import { loneJob, playerInto } from '../../support/stores.ts';

function open() {
  const sql = Sql.inMemory();
  const store = openMemoryStore(sql);
  const finder = new RunFinder({ version: 0, open: () => [], nodes: () => [] }, store.runs);
  const add = (trace, closedAt = 0) => store.runs.add(viewOf(trace), {}, closedAt);
  const rowCounts = () =>
    [
      'run_records',
      'run_closings',
      'run_nodes',
      'run_node_groups',
      'run_jobs',
      'run_texts',
      'last_runs',
      'history_nodes',
      'history_jobs',
      'history_contexts',
    ].map((table) => sql.value(`SELECT count(*) FROM ${table}`));
  return { sql, store, finder, add, rowCounts };
}

const plain = (value) => JSON.parse(JSON.stringify(value));
const byNode = (rows) => rows.toSorted((a, b) => (a.node < b.node ? -1 : 1));

const RECORDINGS = ['salt-3008', 'extension', 'incidents', 'demo'].flatMap((folder) =>
  readdirSync(fixture(`recordings/${folder}`))
    .filter((name) => name.endsWith('.bus'))
    .map((name) => `${folder}/${name.replace('.bus', '')}`),
);

test.each(RECORDINGS)('the rows of %s answer as its whole tree does, also for one node alone', async (name) => {
  const { store, finder } = open();
  const player = playerInto(store, { graceMillis: 100 });
  const lateReturns = [];
  player.pipeline.addOutputs({ returnedLate: (late) => late.closed && lateReturns.push(late) });
  player.play(recorded(name)).waitOut();
  const closed = store.runs.unwritten;
  await store.commit();
  expect(store.runs.unwritten).toEqual([]);

  for (const { trace, findings } of closed) {
    const isUpdated = addLateResults(trace, lateReturns);
    const whole = runInMemory(viewOf(trace), () => findings);
    const stored = await finder.run(trace.root.jid);
    const detail = plain(await whole.detail());
    expect(await stored.detail()).toEqual({ ...detail, findings: isUpdated ? expect.anything() : detail.findings });
    expect(byNode(await stored.rows())).toEqual(byNode(await whole.rows()));
    expect(JSON.parse((await stored.rowsBody()).bytes)).toEqual(plain({ nodes: byNode(await whole.rows()) }));
    for (const { node } of await whole.rows()) {
      // A job on its own leaves its states to history, which has no start times and rounds durations.
      const comparable = ({ node: row, events }) => {
        if (trace.tree.kind === 'orchestration') return { row, events };
        const states = events.filter(({ kind }) => kind === 'state').map(({ name, outcome }) => `${name} ${outcome}`);
        return { row, events: events.filter(({ kind }) => kind !== 'state'), states: states.sort() };
      };
      expect(comparable(await stored.node(node))).toEqual(comparable(await whole.node(node)));
    }
    for (const id of [trace.traceId.toUpperCase(), ...[...allWork(trace.tree)].map(({ jid }) => jid)]) {
      expect((await finder.run(id)).summary.traceId).toBe(trace.traceId);
    }
  }
});

describe.each(['job', 'orchestration'])('a node of a large %s', (kind) => {
  async function played() {
    const opened = open();
    const scene = new Scene();
    const plan = { id: 'web', sls: 'web', nodes: fleet(300), states: 60, failsOn: ['node7'] };
    const { jid } = kind === 'job' ? scene.job(SCENE_START, plan) : scene.run(SCENE_START, { sls: 'a', steps: [plan] });
    const events = scene.take();
    playerInto(opened.store).play(events).waitOut();
    await opened.store.commit();
    const salts = Object.values(events.find(({ tag }) => tag.endsWith('/ret/node7')).data.return);
    return { ...opened, run: await opened.finder.run(jid), salts };
  }

  test('has all of its states in order, though its job kept few', async () => {
    const { run, salts } = await played();
    const states = (await run.node('node7')).events.filter((event) => event.kind === 'state');
    expect(states.map(({ name, status }) => [name, status])).toEqual(
      salts.map(({ __id__, result }) => [__id__, result ? 'success' : 'failure']),
    );
    states.forEach(({ seconds }, at) =>
      expect(Math.abs(seconds * 1000 - salts[at].duration)).toBeLessThanOrEqual(Math.max(1, salts[at].duration / 20)),
    );
  });

  test('is not read for the steps and findings of its run', async () => {
    const { sql, run } = await played();
    sql.run(`UPDATE run_node_groups SET records = x'ff'`);
    expect((await run.detail()).findings.firstFailure.node).toBe('node7');
  });

  test('is read without the other groups of nodes', async () => {
    const { sql, run } = await played();
    const own = `SELECT g.id FROM run_node_groups g, json_each(nodes) JOIN history_nodes n ON n.id = value WHERE name = 'node7'`;
    sql.run(`UPDATE run_node_groups SET records = x'ff' WHERE id <> (${own})`);
    expect(sql.value('SELECT changes()')).toBeGreaterThan(5);
    expect((await run.node('node7')).node).toMatchObject({ node: 'node7', status: 'failure' });
    await expect(run.rows()).rejects.toThrow();
  });
});

test("one node alone gets neither another node's events, nor a status that another's late return has changed", async () => {
  const { store, finder, add } = open();
  const job = loneJob({ jid: '2', outcome: 'failed', nodes: { balancer: 'never_answered' } }).tree;
  job.nodes[0].late = { end: 9000, verdict: { result: 'success', outcome: 'changed' } };
  const step = {
    ...job,
    kind: 'step',
    id: 'drain',
    function: 'salt.state',
    children: [job],
    requires: [],
    upcoming: [],
  };
  const events = ['balancer', 'stranger'].map((node) => ({ tag: `about/${node}`, at: 1000, node }));
  const trace = loneJob({ jid: '1', outcome: 'failed' });
  trace.tree = { ...trace.tree, kind: 'orchestration', call: { ...job.call, node: 'web1' }, steps: [step], events };
  add(trace);
  await store.commit();
  const alone = await (await finder.run('1')).node('web1');
  expect(alone).toEqual(await runInMemory(viewOf(trace)).node('web1'));
  expect(alone.events).toMatchObject([{ name: 'drain', status: 'success' }, { name: 'about/stranger' }]);
});

test('every filter and page in SQL gives what testing each run gives', async () => {
  const NODES = ['web1', 'web2', 'db1', "o'x\0y", '%'];
  const pick = (...values) => fc.constantFrom(...values);
  const some = (...values) => fc.option(fc.subarray(values, { minLength: 1 }), { nil: undefined, freq: 2 });
  const outcome = pick('changed', 'failed', 'never_answered');
  const time = fc.integer({ min: 0, max: 12 }).map((hours) => hours * 1_800_000);
  const run = fc.record({
    ...{ start: time, length: time, outcome, name: pick('a', 'b'), master: pick('east', 'west') },
    user: pick('root', 'ci', undefined),
    metadata: fc.dictionary(pick('k', 'l'), pick(1, 'x=y', true), { noNullPrototype: true }),
    nodes: fc.dictionary(pick(...NODES), outcome),
    nested: fc.option(fc.record({ name: pick('b', 'c'), node: pick('web1', undefined) }), { freq: 2 }),
  });
  const filters = fc.record(
    {
      ...{ kind: some('job', 'orchestration'), orchestration: some('a', 'b', 'c'), user: some('root', 'ci') },
      ...{ master: some('east', 'north'), metadata: some('k=1', 'l=x=y'), from: time, to: time },
      ...{ node: some(...NODES, 'web*', '?b1', 'none'), result: some('success', 'failure', 'no_return') },
    },
    { requiredKeys: [] },
  );
  const traceOf = ({ length, nested, ...drawn }, index) => {
    const trace = loneJob({ ...drawn, jid: String((index * 7) % 31), end: drawn.start + length });
    const inner = {
      ...trace.tree,
      kind: 'orchestration',
      jid: `${index}n`,
      name: nested?.name,
      steps: [],
      children: undefined,
    };
    if (nested) trace.tree.children.push({ ...inner, call: { ...inner.call, node: nested.node } });
    return trace;
  };
  let matches = 0;
  const runs = fc.array(run, { maxLength: 30, size: 'max' });
  const questions = fc.array(fc.tuple(filters, fc.integer({ min: 1, max: 6 })), { minLength: 25, maxLength: 25 });
  await fc.assert(
    fc.asyncProperty(runs, questions, async (drawn, asked) => {
      const { store, finder, add } = open();
      const traces = drawn.map(traceOf);
      traces.slice(0, -2).forEach((trace) => add(trace));
      await store.commit();
      // Two are not on disk yet, and one is there and has closed again.
      [...traces.slice(-2), ...traces.slice(0, 1)].forEach((trace) => add(trace));
      for (const [given, limit] of asked) {
        const filter = filterOf(given);
        const expected = traces.map((trace) => viewOf(trace)).filter((view) => filter.matchesView(view));
        const listed = [];
        for (let cursor; cursor !== null;) {
          const page = await finder.runs(filter, { limit, cursor });
          if (page.next !== null) expect(page.runs).toHaveLength(limit);
          listed.push(...page.runs);
          cursor = page.next;
        }
        expect(listed).toEqual(expected.map(({ summary }) => summary).sort(newestFirst));
        matches += listed.length;
      }
    }),
    { seed: 20_261_227, numRuns: Number(process.env.PROPERTY_RUNS ?? 30), endOnFailure: true },
  );
  expect(matches).toBeGreaterThan(1000);
});

test('a run that closes twice keeps its newer record, until that one expires with all of its rows', async () => {
  const { sql, store, finder, add, rowCounts } = open();
  add(loneJob({ jid: '1', outcome: 'unfinished', metadata: { first: true } }), 1000);
  await store.commit();
  add(loneJob({ jid: '1', nodes: { web1: 'changed', web2: 'changed' } }), 2000);
  await store.commit();
  const writer = new Writer(sql);
  expect(writer.expire(1500).runs).toBe(0);
  expect((await finder.runs(filterOf({}), {})).runs).toMatchObject([{ jid: '1', status: 'success' }]);
  expect((await finder.runs(filterOf({ result: ['incomplete'] }), {})).runs).toEqual([]);
  expect(writer.expire(2001).runs).toBe(1);
  expect(rowCounts()).toEqual(Array(10).fill(0));
});

test.each(['a\0b', 'a\ud83d', '"\\\n', '名前 😀'])(
  'a run with the text %j in every name is read back whole',
  async (text) => {
    const { store, finder, add } = open();
    const trace = loneJob({
      jid: text,
      name: text,
      master: text,
      user: text,
      reason: text,
      nodes: { [text]: 'failed' },
    });
    add(trace);
    await store.commit();
    const [run, { summary, rows }] = [await finder.run(text), viewOf(trace)];
    expect([await run.detail(), await run.rows()]).toEqual([{ ...summary, steps: [], findings: {} }, rows]);
    expect((await run.node(text)).node).toEqual(rows[0]);
  },
);

test('a late return changes what a run is found by', async () => {
  const { store, finder, add } = open();
  add(loneJob({ jid: '1', outcome: 'failed', nodes: { web1: 'changed', web2: 'never_answered' } }));
  await store.commit();
  const found = async (result) => (await finder.runs(filterOf({ node: ['web2'], result: [result] }), {})).runs.length;
  expect([await found('no_return'), await found('failure')]).toEqual([1, 0]);
  const result = { end: 5000, verdict: { result: 'failure', outcome: 'failed' } };
  store.runs.addLateReturn('1', { jid: '1', node: 'web2', start: 0, result });
  await store.commit();
  expect([await found('no_return'), await found('failure')]).toEqual([0, 1]);
});

test("each node's last run of each name is known, however many other runs came after it", async () => {
  const { store, add } = open();
  add(loneJob({ jid: 'older', name: 'deploy', start: 0 }));
  add(loneJob({ jid: 'last', name: 'deploy', start: 2 }), 10_000);
  add(loneJob({ jid: 'closed later', name: 'deploy', start: 1 }), 10_001);
  for (let run = 0; run < 2400; run++)
    add(loneJob({ jid: `${run}`, start: run, nodes: { [`n${run % 1200}`]: 'changed' } }));
  await store.commit();
  const jids = [];
  for await (const { rows } of store.runs.lastRuns()) jids.push(...rows.map(({ run }) => run));
  expect(jids).toEqual(['last', ...Array.from({ length: 1200 }, (_, run) => `${1200 + run}`)]);
});

test('following the runs as they close misses none and repeats none, over pages and across a write', async () => {
  const { store, finder, add } = open();
  const jids = Array.from({ length: 2500 }, (_, run) => `${run}`);
  jids.slice(0, 2400).forEach((jid) => add(loneJob({ jid }), Math.floor(jid / 7)));
  await store.commit();
  jids.slice(2400).forEach((jid) => add(loneJob({ jid }), Math.floor(jid / 7)));
  const followed = [];
  for (let page = { next: 0, runs: [0] }; page.runs.length > 0; followed.push(...page.runs)) {
    page = await finder.closedSince(page.next);
  }
  expect(followed.map(({ jid }) => jid)).toEqual(jids);
});
