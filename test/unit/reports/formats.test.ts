import { readdirSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { exitCodeOf } from '../../../exporter/src/cli/exit-codes.ts';
import { changesOf } from '../../../exporter/src/reports/changes.ts';
import { htmlReport } from '../../../exporter/src/reports/html.ts';
import { junitReport } from '../../../exporter/src/reports/junit.ts';
import { markdownReport } from '../../../exporter/src/reports/markdown.ts';
import { drawnNodes } from '../../../exporter/src/reports/timeline-rows.ts';
import { fixture } from '../../support/cli.ts';
import { junitCases, parseHtml, parseMarkdown, reportsAt, reportsOf } from '../../support/reports.ts';
import { fleet, MILLI, Scene, SCENE_START, timing } from '../../support/scene.ts';

const recorded = (name, settings?) => reportsAt(fixture(`recordings/${name}.bus`), settings);
const caseLines = (reports) =>
  junitCases(junitReport(reports)).map(({ classname, name, result, message }) =>
    [classname, name, result, message].filter(Boolean).join(' | '),
  );
const isRed = ({ result }) => result === 'failure' || result === 'error';

const RECORDINGS = ['incidents', 'rollouts', 'extension'].flatMap((folder) =>
  readdirSync(fixture(`recordings/${folder}`)).flatMap((name) =>
    name.endsWith('.bus') ? `recordings/${folder}/${name}` : [],
  ),
);

test.each([...RECORDINGS, 'text-output/salt-3008/orchestration.txt', 'saved-forms/job-cache'])(
  'the reports of %s are well formed, and their tests agree with the exit code',
  async (path) => {
    for (const report of await reportsAt(fixture(path))) {
      expect(junitCases(junitReport([report])).some(isRed)).toBe(exitCodeOf([report.run]) !== 0);
      const [html, markdown] = [htmlReport([report]), markdownReport([report])];
      expect(
        parseHtml(html).filter(({ name, attributes }) => name === 'script' || attributes.src || attributes.href),
      ).toEqual([]);
      expect(html + markdown).not.toMatch(/undefined|NaN|\[object|url\(/);
      const headline = markdown.split('\n')[2].replace(/\(.*?\)/g, '');
      const [total, ...counts] = headline.match(/\d+/g)?.map(Number) ?? [0];
      const twice = report.rows.filter(({ outcome, rolledBack }) => rolledBack && outcome !== 'rolled_back').length;
      expect(counts.reduce((sum, count) => sum + count, 0) - twice).toBe(total);
    }
  },
);

test('Markdown tells the story of a failed upgrade', async () => {
  await expect(markdownReport(await recorded('incidents/upgrade-stops-at-n2'))).toMatchFileSnapshot(
    'upgrade.golden.txt',
  );
});

test('HTML has the summary, the first failure, the timeline, and the failed and changed states', async () => {
  const elements = parseHtml(htmlReport(await recorded('salt-3008/failing-rollback')));
  const texts = (tag) => elements.filter(({ name }) => name === tag).map(({ text }) => text);
  expect(texts('h2')).toEqual([
    'First failure',
    'Never ran',
    'Nodes',
    'Timeline',
    'Failed states and steps',
    'Changed states',
  ]);
  expect(texts('td')).toEqual(
    expect.arrayContaining(['deploy › start service', 'port 8080 is in use', 'app.install › write config']),
  );
  const rows = elements
    .filter(({ attributes }) => attributes.role === 'img')
    .map(({ attributes }) => attributes['aria-label']);
  expect(rows).toContainEqual(expect.stringMatching(/^deploy: failure, .*; ↩ restore previous release: success, /));
});

test("a command's stderr is published only with --export-change", async () => {
  const [without, withStderr] = [
    await recorded('incidents/upgrade-stops-at-n2'),
    await recorded('incidents/upgrade-stops-at-n2', { exportChange: ['stderr'] }),
  ];
  for (const write of [htmlReport, markdownReport, junitReport]) {
    expect(write(without)).not.toContain('No such file');
    expect(write(withStderr)).toContain('kubelet.conf: No such file or directory');
  }
});

test('a secret is in no report', async () => {
  const reports = await recorded('salt-3008/secret');
  for (const write of [htmlReport, markdownReport, junitReport]) expect(write(reports)).not.toMatch(/CANARY-7f3a/);
});

describe('a test case', () => {
  test('is a step on a node, or the step itself where it reached none', async () => {
    expect(caseLines(await recorded('salt-3008/bad-steps'))).toEqual([
      'orch.nomatch › nobody | (step) | failure | No minions returned',
      expect.stringMatching(
        /^orch.nomatch › render error on node \| web1 \| failure \| Rendering SLS 'base:app.broken'/,
      ),
      'orch.nomatch › bad command | web1 | failure | exit code 3',
      'orch.nomatch › tolerated | web1 | passed',
      'orch.nomatch › tolerated | web2 | skipped | tolerated: start service: port 8080 is in use',
      'orch.nomatch › tolerated | web3 | passed',
    ]);
  });

  test.each([
    ['salt-3008/adhoc-batch', 'app.install | web2 | passed'],
    ['salt-3008/dry-run', 'orch.ordered › verify | (step) | skipped | it ran on no node'],
    ['salt-3008/dead-minion', 'orch.dead › deploy everywhere | (step) | failure | Run failed on minions: web3'],
    ['salt-3008/killed', 'orch.slow | (run) | error | the input ends before its final return'],
    ['incidents/minion-dies', 'orch.die › migrate | n3 | error | did not answer'],
    ['rollouts/failhard-first-batch', 'orch.rolling › deploy | web1 | skipped | not reached'],
  ])('of %s is %s', async (name, line) => {
    expect(caseLines(await recorded(name))).toContain(line);
  });

  test('has the result of its last attempt', async () => {
    expect(caseLines(await recorded('salt-3008/retry-succeeds'))).toEqual([
      'orch.second_try › deploy until it holds | web1 | passed',
      'orch.second_try › verify | web1 | passed',
    ]);
  });

  test('has its reason, also where more nodes failed than a finding names', async () => {
    const [scene, nodes] = [new Scene(), fleet(15)];
    const steps = ['first', 'second'].map((id) => ({ id, sls: id, nodes, failsOn: nodes }));
    scene.run(SCENE_START, { sls: 'orch.all', steps });
    const messages = junitCases(junitReport(await reportsOf(scene.take()))).map(({ message }) => message);
    expect(messages).toEqual(Array(30).fill('configure part 2: No space left on device'));
  });
});

test('changes are gathered from every page, only for the run, and say if history has lost some', async () => {
  const [{ run, timeline }] = await recorded('salt-3008/adhoc-batch');
  const row = (node, jid) => ({
    run: jid,
    node,
    sls: 'a',
    state: 'b',
    function: 'pkg.latest',
    name: 'b',
    result: 'success',
    changed: ['openssl'],
    values: {},
    packages: [{ name: 'openssl', old: '1', new: '2' }],
  });
  const ask =
    (keptSince) =>
    async ({ cursor }) => ({
      changes: cursor ? [row('web2', run.jid), row('web3', 'another')] : [row('web1', run.jid)],
      next: cursor ? null : 'more',
      keptSince,
      notes: [{ code: 'removed' }],
    });
  expect(await changesOf(run, timeline, ask(run.startTime + 1))).toMatchObject({
    states: [{ nodes: new Set(['web1', 'web2']), changed: new Set(['openssl 1 → 2']) }],
    partial: true,
  });
  expect((await changesOf(run, timeline, ask(run.startTime - 1))).partial).toBe(false);
});

test('a long list of changed states starts with those that failed, and then with those on the most nodes', async () => {
  const [report] = await recorded('salt-3008/adhoc-batch');
  const [sample] = report.changes.states;
  const states = fleet(40).map((state, index) => ({
    ...sample,
    state,
    result: index === 3 ? 'failure' : 'success',
    nodes: new Set(fleet(index + 1)),
  }));
  const markdown = markdownReport([{ ...report, changes: { states, partial: false } }]);
  expect(markdown.match(/(?<= › )node\d+/g).slice(0, 3)).toEqual(['node4', 'node40', 'node39']);
});

test('a timeline with a sample of the nodes has the one that the run waited for', async () => {
  const scene = new Scene();
  scene.job(SCENE_START, { sls: 'web', nodes: fleet(500), states: 1 });
  const [{ timeline }] = await reportsOf(scene.take());
  const drawn = drawnNodes(timeline);
  expect([drawn.length, drawn.filter(({ bars }) => bars[0].critical).length]).toEqual([60, 1]);
});

describe('10,000 nodes, of which 2,000 fail in a way of their own', () => {
  const nodes = fleet(10_000).map((name) => `${name}.${'datacenter.'.repeat(5)}example`);
  let reports;

  beforeAll(async () => {
    const scene = new Scene(1, (node, start, _plan, fails) => {
      const last = start + 50 * MILLI;
      const comment = fails ? `error ${nodes.indexOf(node)} ${'障害'.repeat(200)}` : 'fine';
      const state = { name: 'a', __id__: 'a', __sls__: 'web', __run_num__: 0, ...timing(start, last) };
      return {
        states: { 'file_|-a_|-a_|-managed': { ...state, result: !fails, comment, changes: { diff: 'x' } } },
        ends: [last],
        last,
      };
    });
    const failsOn = nodes.slice(0, 2000);
    scene.job(SCENE_START, { sls: 'web', nodes, target: '*', failsOn });
    reports = await reportsOf(scene.take());
  });

  test('fit a comment, which counts what it leaves out', () => {
    const markdown = markdownReport(reports);
    expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(65_536);
    expect(markdown).toContain('10,000 nodes: 2,000 failed, 8,000 done.');
    const failures = markdown.split('### ').find((section) => section.startsWith('Failed states'));
    const leftOut = Number(/_([\d,]+) more left out/.exec(failures)[1].replace(',', ''));
    expect(failures.match(/^- /gm).length + leftOut).toBe(2000);
    expect(markdown).toContain('and 7,990 more');
  });

  test('fit it also among many runs', async () => {
    const [small] = await recorded('incidents/upgrade-stops-at-n2');
    const markdown = markdownReport([reports[0], reports[0], ...Array(19).fill(small)]);
    expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(65_536);
    const leftOut = Number(/(\d+) more runs? left out/.exec(parseMarkdown(markdown).prose)[1]);
    expect(markdown.match(/^## /gm).length + leftOut).toBe(21);
  });

  test('are all named in HTML, which draws a sample', () => {
    const html = htmlReport(reports);
    expect(new Set(html.match(/node\d+\./g)).size).toBe(10_000);
    expect(html).toContain('60 of 10,000 nodes are drawn');
  });

  test('are all cases in JUnit', () => {
    const cases = junitCases(junitReport(reports));
    expect([cases.length, cases.filter(isRed).length]).toEqual([10_000, 2000]);
  });
});

test('every format tells of a gap in history in the time of the run', async () => {
  const [report] = await reportsAt(fixture(RECORDINGS[0]));
  const run = { ...report.run, notes: [{ code: 'lost', text: 'Returns of master east are missing.' }] };
  for (const write of [htmlReport, markdownReport, junitReport])
    expect(write([{ ...report, run }])).toContain('Returns of master east are missing.');
});
