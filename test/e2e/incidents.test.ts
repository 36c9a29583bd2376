import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startExporter } from '../../demo/exporter.ts';
import { startJaeger } from '../lab/jaeger.ts';
import { makeTempDir, waitFor } from '../lab/processes.ts';
import { pillar } from '../lab/recording/scenarios.ts';
import { cli, startCli } from '../support/cli.ts';
import { startSaltWithExtension } from './extension/lab.ts';
import { extraFileRoots } from './rig.ts';

const NODES = ['n1', 'n2', 'n3'];
let salt, jaeger, orphaned;

async function startSaltscope(args = []) {
  const exporter = await startExporter({
    source: salt.sourceUrl,
    otlpEndpoint: jaeger.otlpHttpUrl,
    args: ['--grace', '500ms', ...args],
  });
  const json = async (path) => (await fetch(`${exporter.url}/api/v1/${path}`)).json();
  return {
    ...exporter,
    json,
    /** Waits until this run has ended, and gives it. */
    ended: (jid) =>
      waitFor('the run to end', async () => {
        const isOpen = /^saltscope_open_jobs [^0]/m.test(await (await fetch(`${exporter.url}/metrics`)).text());
        const run = await json(`runs/${jid}`);
        return !isOpen && run.endTime && run;
      }),
    rows: async (jid) => Object.fromEntries((await json(`nodes?run=${jid}`)).nodes.map((row) => [row.node, row])),
    /** The series of a metric that are not zero. */
    series: async (name) =>
      (await (await fetch(`${exporter.url}/metrics`)).text())
        .split('\n')
        .filter((line) => line.startsWith(`${name}{`) && !line.endsWith(' 0')),
    explain: async (...more) => (await cli(['explain', ...more, '--url', exporter.url], { COLUMNS: '200' })).stdout,
  };
}

async function saltscopeForTest(args?) {
  const saltscope = await startSaltscope(args);
  onTestFinished(() => saltscope.kill());
  return saltscope;
}

/** Starts an orchestration, and gives its jid and the command's end. */
async function start(sls, values = {}, { runner = 'state.orchestrate', args = [], ...options } = {}) {
  const bus = await salt.tapBus();
  const done = salt.saltRun([runner, sls, pillar({ ...values, runner }), ...args], options);
  const { data } = await bus.waitForTag(/^salt\/run\/\d+\/new$/);
  bus.close();
  return { jid: String(data.jid), done };
}

async function run(saltscope, ...how) {
  const { jid, done } = await start(...how);
  await done;
  return saltscope.ended(jid);
}

/** Starts the migration, and returns once every node hangs in it. */
async function hangingMigration(options = {}) {
  const gate = join(makeTempDir('gate'), 'open');
  const bus = await salt.tapBus();
  const started = await start('rollout.migration', { gate }, options);
  const { data } = await bus.waitFor('its job', ({ tag, data }) => tag.endsWith('/new') && data.fun === 'state.sls');
  bus.close();
  await waitFor('the nodes to begin', () => NODES.every((node) => existsSync(`${gate}.${node}`)));
  const release = () => writeFileSync(gate, '');
  onTestFinished(release);
  return { ...started, job: String(data.jid), release };
}

async function expectLateSuccess(saltscope, jid) {
  const rows = await waitFor('the late returns', async () => {
    const found = Object.values(await saltscope.rows(jid));
    return found.every(({ late }) => late) && found;
  });
  expect(rows.map(({ status }) => ['success', 'skip'].includes(status))).toEqual([true, true, true]);
  expect(await saltscope.series('salt_unanswered_nodes')).toEqual([]);
  expect(await saltscope.explain(jid)).toMatch(/late/);
}

beforeAll(async () => {
  [salt, jaeger] = await Promise.all([
    startSaltWithExtension({
      version: '3008',
      minions: NODES,
      api: false,
      extraFileRoots,
      masterConfig: { gather_job_timeout: 4 },
    }),
    startJaeger(),
  ]);
  await salt.waitForMinions();
});
afterAll(() => Promise.all([salt?.stop(), jaeger?.stop(), orphaned?.saltscope.kill()]));

// A run only counts as stalled after two minutes, so the last test looks at this one again.
test('a run whose runner was killed is not stalled while its job is at work', async () => {
  const saltscope = await startSaltscope();
  const killer = new AbortController();
  const { jid, done, release } = await hangingMigration({ signal: killer.signal });
  orphaned = { saltscope, jid };
  killer.abort();
  await done;
  expect(await saltscope.json(`runs/${jid}`)).toMatchObject({ status: 'running', stalledSince: null });
  release();
  await waitFor('the returns', async () => Object.values(await saltscope.rows(jid)).every((row) => row.statesDone));
  await salt.waitForMinions();
});

test('a rollout that stops at n2 says where it stopped and why, with and without earlier runs', async () => {
  const saltscope = await saltscopeForTest(['--export-change', 'stderr']);
  const first = await run(saltscope, 'rollout.upgrade', { broken: 'n2' });
  expect(first).toMatchObject({ status: 'failure', stoppedEarly: true });
  expect(await saltscope.rows(first.jid)).toMatchObject({
    n1: { status: 'success', stoppedEarly: false },
    n2: { status: 'failure', rolledBack: true },
    n3: { step: 'precheck', stoppedEarly: true },
  });
  expect(await saltscope.explain(first.nested[1].jid)).toContain('port 6443 is in use\n');

  await salt.salt(['n2', 'state.apply', 'app.install']);
  await saltscope.ended(first.jid);
  expect((await saltscope.json('nodes?node=n2')).nodes).toMatchObject([{ run: first.jid, status: 'failure' }]);

  const good = await run(saltscope, 'rollout.upgrade');
  expect(good.status).toBe('success');

  const third = await run(saltscope, 'rollout.upgrade', { broken: 'n1' });
  expect(await saltscope.rows(third.jid)).toMatchObject({
    n1: { status: 'failure' },
    n2: { status: 'skip', notReached: true, step: 'deploy n2' },
    n3: { status: 'skip', notReached: true, step: 'deploy n3' },
  });
  expect(third.findings.differences.map(({ kind }) => kind)).toContain('new_failure');
  expect(await saltscope.explain('last', '--node', 'n3')).toMatch(/Not reached +n2 at deploy n2\n +n3 at deploy n3/);
});

test('with the extension, the nodes that were not reached are known without an earlier run', async () => {
  const saltscope = await saltscopeForTest();
  const { jid } = await run(saltscope, 'rollout.upgrade', { broken: 'n1' }, { runner: 'saltscope.orchestrate' });
  expect(await saltscope.rows(jid)).toMatchObject({
    n2: { status: 'skip', notReached: true, step: 'deploy n2', expected: false },
    n3: { status: 'skip', notReached: true, step: 'deploy n3', expected: false },
  });
  expect(await saltscope.explain(jid)).toContain('--export-change stderr');
});

const outcomes = async (saltscope, jid) =>
  Object.values(await saltscope.rows(jid)).map(
    ({ outcome, rolledBack }) => outcome + (rolledBack && outcome === 'failed' ? ', rolled back' : ''),
  );

test('an `onfail` step is a rollback only if its name or its metadata says so', async () => {
  const saltscope = await saltscopeForTest();
  const logs = await run(saltscope, 'rollout.canary', { after: 'collect logs' });
  expect(logs.findings).toMatchObject({ rollback: null, afterFailure: [{ step: 'collect logs', status: 'success' }] });
  expect(await outcomes(saltscope, logs.jid)).toEqual(['failed', 'done', 'done']);
  expect(await saltscope.explain(logs.jid)).toMatch(/Then ran +collect logs: succeeded/);

  const named = await run(saltscope, 'rollout.canary', { after: 'roll back' });
  const marked = await run(
    saltscope,
    'rollout.canary',
    { after: 'plan B', marked: true },
    { runner: 'saltscope.orchestrate' },
  );
  for (const { jid, traceId, findings } of [named, marked]) {
    expect(await outcomes(saltscope, jid)).toEqual(['failed, rolled back', 'rolled_back', 'rolled_back']);
    const steps = (await jaeger.waitForTrace(traceId)).flatMap(
      ({ attributes }) => attributes['salt.rollback.step'] ?? [],
    );
    expect(steps).toEqual([findings.rollback.step]);
  }
});

test('after `failhard` in a first run, no node is done', async () => {
  const saltscope = await saltscopeForTest();
  const { jid } = await run(saltscope, 'rollout.canary');
  expect(await outcomes(saltscope, jid)).toEqual(['failed', 'stopped', 'stopped']);
  expect(await saltscope.explain(jid)).toMatch(/Got as far as +prepare: n2, n3/);
  expect((await saltscope.json('runs?node=n2&result=success')).runs).toEqual([]);
});

/** Applies an SLS to one node after another, and gives the run. */
async function batch(saltscope, ...args) {
  await salt.salt(['-b', '1', '-t', '3', 'n*', 'state.apply', ...args]);
  const { jid } = await waitFor(
    'the batch',
    async () => (await saltscope.json(`runs?orchestration=${args[0]}`)).runs[0],
  );
  return saltscope.ended(jid);
}

test('`salt -b --failhard` shows the nodes that it did not reach', async () => {
  const saltscope = await saltscopeForTest();
  const stopped = await batch(saltscope, 'app.broken', '--failhard');
  expect(stopped).toMatchObject({
    status: 'failure',
    stoppedEarly: true,
    outcomeCounts: { failed: 1, not_reached: 2 },
  });
});

test('an SLS that does not render is failing drift until it does', async () => {
  const saltscope = await saltscopeForTest();
  const { n1: cache } = JSON.parse((await salt.salt(['n1', 'config.get', 'cachedir', '--out=json'])).stdout);
  const drift = async () => (await saltscope.json('drift')).drift;
  writeFileSync(join(cache, 'typo'), '');
  await salt.salt(['n1', 'state.apply', 'rollout.typo']);
  const failing = {
    node: 'n1',
    kind: 'failing',
    sls: 'rollout.typo',
    state: null,
    reason: expect.stringContaining('no_such_variable'),
  };
  await expect.poll(drift).toMatchObject([failing]);
  rmSync(join(cache, 'typo'));
  await salt.salt(['n1', 'state.apply', 'rollout.typo']);
  await expect.poll(drift).toEqual([]);
});

test('Ctrl-C reads as interrupted, and the nodes show their late results', async () => {
  const saltscope = await saltscopeForTest();
  const terminal = new AbortController();
  const { jid, done, release } = await hangingMigration({ signal: terminal.signal, killWith: 'SIGINT' });
  terminal.abort();
  await done;
  expect(await saltscope.ended(jid)).toMatchObject({ status: 'failure', cause: 'interrupted', reason: 'interrupted' });
  release();
  await expectLateSuccess(saltscope, jid);
});

test('a killed job names the user who killed it, in the run and in its trace', async () => {
  const saltscope = await saltscopeForTest();
  const { jid, job, done, release } = await hangingMigration();
  await salt.salt(['n2', 'saltutil.kill_job', job]);
  release();
  await done;
  const { cause, user, traceId } = await saltscope.ended(jid);
  expect(cause).toBe('killed');
  expect((await saltscope.rows(jid)).n2).toMatchObject({ cause: 'killed', reason: `killed by ${user}` });
  const spans = await jaeger.waitForTrace(traceId);
  expect(spans.flatMap(({ events }) => events.map(({ name }) => name))).toContain('saltutil.kill_job');
});

test('retries are counted, and between them the node is still running', async () => {
  const saltscope = await saltscopeForTest();
  const { jid, done } = await start('rollout.retried');
  const between = await waitFor('the first attempt to fail', async () => {
    const { n1 } = await saltscope.rows(jid);
    return n1?.reason?.includes('may retry') && n1;
  });
  expect(between.status).toBe('running');
  await done;
  const { status, steps, traceId } = await saltscope.ended(jid);
  expect([status, steps[0].attempts]).toEqual(['success', 2]);
  const retried = (await jaeger.waitForTrace(traceId)).filter(({ attributes }) => attributes['salt.attempts'] === 2);
  expect(retried.map(({ name }) => name).sort()).toEqual(['service is up', 'take the lock']);
});

test("a dry run is marked, lists what it would change, and leaves a node's status alone", async () => {
  const saltscope = await saltscopeForTest();
  const node = { orchestrate: { node_name: 'n1' } };
  const real = await run(saltscope, 'rollout.node', { ...node, broken: 'n1' });
  const dry = await run(saltscope, 'rollout.node', node, { args: ['test=True'] });
  expect(dry.dry).toBe(true);
  expect(await saltscope.explain(dry.jid)).toMatch(/would change[^]*start service/i);
  expect((await saltscope.json('nodes?node=n1')).nodes).toMatchObject([{ run: real.jid, status: 'failure' }]);
});

test('piped watch prints the end of every scheduled state run', async () => {
  const saltscope = await saltscopeForTest();
  const watch = startCli(['watch', '--url', saltscope.url]);
  onTestFinished(() => void watch.child.kill());
  const schedule = ['function=state.apply', 'job_args=[app.broken]', 'seconds=2', 'persist=False'];
  await salt.salt(['n1', 'schedule.add', 'often', ...schedule]);
  const finished = async () =>
    (await saltscope.json('runs?orchestration=app.broken')).runs.filter(({ endTime }) => endTime);
  await waitFor('watch to follow a run', () => watch.output.stdout);
  const earlier = (await finished()).map(({ jid }) => jid);
  await waitFor('three more runs', async () => (await finished()).length >= earlier.length + 3);
  await salt.salt(['n1', 'schedule.delete', 'often', 'persist=False']);
  const jids = (await finished()).map(({ jid }) => jid).filter((jid) => !earlier.includes(jid));
  await expect.poll(() => jids.filter((jid) => !watch.output.stdout.includes(jid))).toEqual([]);
});

test('a run whose runner was killed is stalled once nothing has happened for long', async () => {
  const { saltscope, jid } = orphaned;
  const isStalled = async () => (await saltscope.json(`runs/${jid}`)).stalledSince;
  await waitFor('the run to stall', isStalled, { timeoutMillis: 180_000 });
  expect(await saltscope.explain(jid)).toMatch(/stalled/i);
});

test('after a master restart the late results are shown, and a minion that dies later is blamed on its own run', async () => {
  // If the restart is slow, the runner ends while there is no bus, and only the job cache has its return.
  const saltscope = await saltscopeForTest(['--job-cache', join(salt.cacheDir, 'jobs')]);
  const first = await hangingMigration();
  await salt.master.restart();
  await first.done;
  await saltscope.ended(first.jid);
  await salt.waitForMinions();
  first.release();
  await expectLateSuccess(saltscope, first.jid);

  const second = await hangingMigration();
  salt.minion('n3').signal('SIGKILL');
  second.release();
  await second.done;
  await saltscope.ended(second.jid);
  expect((await saltscope.rows(second.jid)).n3).toMatchObject({ status: 'no_return', cause: 'no_return', late: false });
  const unanswered = await saltscope.series('salt_node_unanswered');
  expect(unanswered).toEqual([expect.stringContaining(second.jid)]);
});

test('`salt -b` shows a dead minion, which it passes over', async () => {
  const saltscope = await saltscopeForTest();
  salt.minion('n3').signal('SIGKILL');
  const { jid, status } = await batch(saltscope, 'rollout.install');
  expect(status).not.toBe('success');
  expect(await outcomes(saltscope, jid)).toEqual(['done', 'done', 'no_return']);
});
