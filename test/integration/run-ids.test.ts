import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { formatFrame } from '../../exporter/src/salt/frames.ts';
import { traceIdOf } from '../../exporter/src/trees/ids.ts';
import { recording } from '../lab/played-bus.ts';
import { cli, fixture } from '../support/cli.ts';
import { startRunning } from '../support/running.ts';
import { MILLI, Scene } from '../support/scene.ts';

const HOUR = 3_600_000;
const jidsOf = (events, tag) => events.flatMap((event) => tag.exec(event.tag)?.[1] ?? []);
const explained = async (args, input = undefined) => {
  const { stdout, stderr } = await cli(['explain', ...args, '-o', 'json'], {}, input);
  return stdout ? JSON.parse(stdout).runs.map(({ jid }) => jid) : stderr;
};

describe('after a good upgrade, one that stops at n2, and a highstate on n2', () => {
  const good = recording('incidents/upgrade-succeeds', undefined, Date.now() - 20 * HOUR);
  const stopped = recording('incidents/upgrade-stops-at-n2', undefined, Date.now() - 2 * HOUR);
  const scene = new Scene();
  scene.job((Date.now() - HOUR) * MILLI, { sls: 'motd', nodes: ['n2'] }, 'state.highstate');
  const highstate = scene.take();
  const file = Buffer.concat([...good, ...stopped, ...highstate].map(formatFrame));

  const [goodJid] = jidsOf(good, /^salt\/run\/(\d+)\/new$/);
  const [jid, ...inner] = jidsOf(stopped, /^salt\/run\/(\d+)\/new$/);
  const highstateJid = highstate[0].data.jid;
  const isStateJob = ({ data }) => data.fun?.startsWith('state.');
  const stepJob = jidsOf(stopped.filter(isStateJob), /^salt\/job\/(\d+)\/new$/).at(-1);

  let running, nested;
  beforeAll(async () => {
    running = await startRunning();
    for (const events of [good, stopped, highstate]) await running.feed(events).then(running.closed);
    nested = (await running.json(`runs/${jid}`)).nested.at(-1);
    expect(inner).toContain(nested.jid);
  });
  afterAll(() => running?.stop());

  test.each([
    ["a nested run's jid", () => [nested.jid], jid],
    ["a step's job's jid", () => [stepJob], jid],
    ['a trace id in capitals', () => [traceIdOf({ jid: goodJid }).toUpperCase()], goodJid],
    ['last', () => ['last'], highstateJid],
    ['last of a nested orchestration', () => ['last', '--orchestration', nested.name], jid],
    ['last of a node whose deployment failed', () => ['last', '--node', 'n2'], jid],
    [
      "last with a node's result",
      () => ['last', '--node', 'n2', '--result', 'Success', '--kind', 'orchestration'],
      goodJid,
    ],
  ])('explain takes %s, from the exporter and in a file', async (_name, args, wanted) => {
    const found = [explained([...args(), '--url', running.exporter.url]), explained(['-', ...args()], file)];
    expect(await Promise.all(found)).toEqual([[wanted], [wanted]]);
  });

  test('explain says which run a job is part of', async () => {
    const { stderr } = await cli(['explain', stepJob, '--url', running.exporter.url]);
    expect(stderr).toBe(`Job ${stepJob} is part of run ${jid}.\n`);
  });

  test('watch takes them too, and exits with the result of the whole run', async () => {
    const watch = (...args) => cli(['watch', ...args, '--url', running.exporter.url]);
    const results = [watch(stepJob), watch('last', '--node', 'n2'), watch(traceIdOf({ jid: goodJid }))];
    expect(await Promise.all(results)).toMatchObject([
      { code: 1, stdout: expect.stringMatching(new RegExp(`${jid} +n3 +not reached`)) },
      { code: 1, stdout: expect.stringContaining(`jid ${jid}`) },
      { code: 0, stdout: expect.stringContaining(`jid ${goodJid}`) },
    ]);
  });

  test('an id that finds nothing, or comes with a filter, is an error that says so', async () => {
    const url = ['--url', running.exporter.url];
    const errors = [
      explained(['last', '--node', 'n9', ...url]),
      explained(['-', 'last', '--node', 'n9'], file),
      explained([jid, '--node', 'n1', ...url]),
      explained(['last', '--result', 'broken', ...url]),
    ];
    expect(await Promise.all(errors)).toEqual(
      [
        /knows no run with --node n9/,
        /has no run with --node n9/,
        /--node goes with "last"/,
        /Use waiting, running/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  test.each([
    [() => `orchestration=${nested.name}`, [jid, goodJid]],
    [() => `orchestration=${nested.name}&node=n3`, [goodJid]],
    [() => 'node=n1&result=failure', []],
    [() => 'node=n2&result=FAILURE', [jid]],
    [() => 'node=?2&result=success', [highstateJid, goodJid]],
    [() => 'from=12h', [highstateJid, jid]],
    [() => 'from=1d&to=90m', [jid, goodJid]],
  ])('/runs with %s', async (query, wanted) => {
    expect((await running.json(`runs?${query()}`)).runs.map((run) => run.jid)).toEqual(wanted);
  });

  test("a run's nodes are found by any of its ids", async () => {
    expect((await running.json(`nodes?run=${stepJob}&result=failure`)).nodes).toMatchObject([{ node: 'n2', run: jid }]);
    expect((await running.json('runs/last/nodes/n2')).node).toMatchObject({ run: jid, status: 'failure' });
  });

  test("a later highstate does not hide a node's failed deployment, also when history is searched", async () => {
    for (const query of ['node=n2', 'node=n2&to=1m']) {
      expect((await running.json(`nodes?${query}`)).nodes).toMatchObject([{ run: jid, status: 'failure' }]);
    }
  });
});

test.each(['job-cache', 'salt-3008/job-cache'])("in %s, a nested run's jid finds the run around it", async (path) => {
  const cache = fixture(`saved-forms/${path}`);
  const { runs } = JSON.parse((await cli(['explain', cache, '-o', 'json'])).stdout);
  const run = runs.find(({ nested }) => nested.length > 0);
  const found = [run.jid, run.nested[0].jid, run.traceId].map((id) => explained([cache, '--jid', id]));
  expect(await Promise.all(found)).toEqual([[run.jid], [run.jid], [run.jid]]);
});

test('a run that is asked for by its jid in a job cache has the problem that it has among all', async () => {
  const cache = fixture('saved-forms/job-cache');
  const { runs } = JSON.parse((await cli(['explain', cache, '-o', 'json'])).stdout);
  const { jid, problem } = runs.find((run) => run.problem);
  const [all, one] = await Promise.all([cli(['explain', cache]), cli(['explain', cache, jid])]);
  const [said] = /^Problem .*(?:\n(?: |Suspect).*)*/m.exec(one.stdout);
  expect(said).toContain(`${problem}: `);
  expect(all.stdout).toContain(said);
});
