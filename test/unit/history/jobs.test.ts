import fc from 'fast-check';
import { expect, test } from 'vitest';
import { countJobs, findJobs } from '../../../exporter/src/history/jobs/question.ts';
import { openJobs } from '../../../exporter/src/history/jobs/rows.ts';
import { findJobRecord, readJob } from '../../../exporter/src/history/jobs/stored.ts';
import { addJobs, addLateNodes, removeOldestJobs } from '../../../exporter/src/history/jobs/write.ts';
import { Sql } from '../../../exporter/src/history/sql.ts';
import { acts } from '../../../exporter/src/salt/functions.ts';
import { plainVerdict } from '../../../exporter/src/salt/verdict.ts';
import { prepareForWriting } from '../../../exporter/src/store/schema.ts';

const DAY = 86_400_000;
const NONE_OPEN = { rows: [], jids: [] };

function open(...jobs) {
  const sql = Sql.inMemory();
  prepareForWriting(sql);
  addJobs(sql, jobs, 1);
  return sql;
}

function job(jid, nodes, { name = 'cmd.run', at = 1, run = jid, user = 'root', ...more } = {}) {
  const groups = ['done', 'failed', 'never_answered'].map((outcome) => ({
    verdict: plainVerdict(outcome),
    nodes: Object.keys(nodes).filter((node) => nodes[node] === outcome),
  }));
  return {
    job: { jid, run, traceId: 'ab'.repeat(16), orchestrations: [name], steps: [], user },
    ...{ master: 'salt', client: 'minion', function: name, acts: acts(name), dry: false, inRun: false },
    ...{ start: at * 1000, end: (at + 2) * 1000, verdict: plainVerdict(groups[1].nodes[0] ? 'failed' : 'done') },
    groups: groups.filter((group) => group.nodes.length > 0),
    ...more,
  };
}

const list = (sql, query = {}) => findJobs(sql, query, NONE_OPEN, Infinity).jobs;
const nodesOf = (sql) => sql.column(`SELECT jid || ' ' || node || ' ' || status FROM job_nodes ORDER BY 1`);

test('stored jobs give the rows that the same jobs give while open, page by page, and the view has their nodes', () => {
  const node = fc.constantFrom('web1', 'web2', 'web3', 'web4', 'db1', 'db2');
  const some = (...values) => fc.subarray(values);
  const made = fc.record({
    nodes: fc.dictionary(node, fc.constantFrom('done', 'failed', 'never_answered')),
    name: fc.constantFrom('cmd.run', 'pkg.upgrade', 'test.ping'),
    at: fc.integer({ min: 1, max: 9 }),
    user: fc.constantFrom('root', 'sudo_ops'),
    run: fc.constantFrom(undefined, 'outer'),
  });
  const filters = {
    ...{ node: some('web1', 'db*', 'none'), function: some('*', 'pkg.*'), user: some('ops'), run: some('outer', 'j1') },
    ...{ result: some('success', 'failure', 'no_return'), from: fc.nat(5), to: fc.integer({ min: 5, max: 9 }) },
  };
  const property = fc.property(fc.array(made), fc.array(fc.record(filters, { requiredKeys: [] })), (plans, queries) => {
    const jobs = plans.map(({ nodes, ...more }, at) => job(`j${at}`, nodes, more));
    const sql = open(...jobs, ...jobs);
    const parts = jobs.flatMap(({ job: { jid }, groups }) =>
      groups.flatMap(({ nodes, verdict }) => nodes.map((each) => `${jid} ${each} ${verdict.result}`)),
    );
    expect(nodesOf(sql)).toEqual(parts.sort());
    for (const query of queries) {
      const rows = [];
      for (let cursor; cursor !== null;) {
        const page = findJobs(sql, { ...query, limit: 2, cursor }, NONE_OPEN, Infinity);
        rows.push(...page.jobs);
        cursor = page.next;
      }
      expect(rows).toEqual(openJobs(jobs, query).rows.sort((a, b) => b.time - a.time || (a.jid < b.jid ? 1 : -1)));
      const started = rows.filter(({ time }) => time >= (query.from ?? 0));
      expect(countJobs(sql, query).reduce((sum, { count }) => sum + count, 0)).toBe(started.length);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test('a batch takes in its ping and slices, whichever comes first', () => {
  const batch = job('first', { web1: 'done', web2: 'failed' }, { ping: 'ping', slices: ['second'] });
  const parts = [job('ping', { web1: 'done', web2: 'done' }, { name: 'test.ping' }), job('second', { web2: 'failed' })];
  for (const sql of [open(batch, ...parts), open(...parts, batch), open(batch, job('first', { web1: 'done' }))]) {
    expect(nodesOf(sql)).toEqual(['first web1 success', 'first web2 failure']);
    expect(findJobRecord(sql, 'ping').jid).toBe('first');
  }
});

test("a late return changes its node, and a late answer to a batch's ping does not", () => {
  const sql = open(job('j', { web1: 'done', web2: 'never_answered' }, { ping: 'ping', slices: [] }));
  const late = { node: 'web2', verdict: plainVerdict('failed'), end: 9000 };
  addLateNodes(sql, [{ ...late, jid: 'ping', function: 'test.ping' }], 2);
  expect(list(sql, { node: ['web2'] })[0].nodeStatus).toBe('no_return');
  addLateNodes(sql, [{ ...late, jid: 'j', function: 'cmd.run' }], 2);
  expect(nodesOf(sql)).toEqual(['j web1 success', 'j web2 failure']);
});

test('a job on its own is judged anew after a late return, and one in a run is not', () => {
  const unanswered = (jid, more) =>
    job(jid, { web1: 'done', web2: 'never_answered' }, { verdict: plainVerdict('never_answered'), ...more });
  const sql = open(unanswered('good'), unanswered('bad'), unanswered('step', { inRun: true }));
  const late = (jid, outcome) => ({
    jid,
    function: 'cmd.run',
    node: 'web2',
    verdict: plainVerdict(outcome),
    end: 9000,
  });
  addLateNodes(sql, [late('good', 'done'), late('bad', 'failed'), late('step', 'done')], 2);
  expect(list(sql).map(({ jid, status }) => `${jid} ${status}`)).toEqual([
    'step no_return',
    'good success',
    'bad failure',
  ]);
  expect(list(sql, { result: ['success'] })).toMatchObject([
    { reason: null, nodeCounts: { success: 2, no_return: 0 } },
  ]);
});

test('retention removes a job with all that only it had', () => {
  const sql = open(job('old', { gone: 'done', web1: 'failed' }, { subject: 'old-subject', ping: 'ping' }));
  addJobs(sql, [job('new', { web1: 'done', web2: 'done' })], 3 * DAY);
  expect(removeOldestJobs(sql, 2 * DAY)).toBe(1);
  expect(readJob(sql, findJobRecord(sql, 'new')).groups[0].nodes).toEqual(['web1', 'web2']);
  expect(sql.column('SELECT name FROM job_node_names ORDER BY 1')).toEqual(['web1', 'web2']);
  expect(removeOldestJobs(sql, 3 * DAY)).toBe(1);
  for (const table of ['job_records', 'job_closings', 'job_texts', 'job_node_names', 'job_parts', 'history_jobs'])
    expect(sql.value(`SELECT count(*) FROM ${table}`), table).toBe(0);
});

test.each([
  ['test.ping grains.items mine.update pkg.list_pkgs service.status key.list_all manage.up file.file_exists', false],
  ['pkg.upgrade service.restart cmd.run grains.setval key.accept state.apply own.thing test.ping,cmd.run', true],
])('whether these act: %s', (names, expected) => {
  expect(names.split(' ').filter((name) => acts(name) !== expected)).toEqual([]);
});
