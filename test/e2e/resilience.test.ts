import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inflateSync } from 'node:zlib';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startExporter } from '../../demo/exporter.ts';
import { RunReader } from '../../exporter/src/store/runs/read.ts';
import { Sql } from '../../exporter/src/history/sql.ts';
import { traceIdOf } from '../../exporter/src/trees/ids.ts';
import { startCollector } from '../lab/collector.ts';
import { startJaeger } from '../lab/jaeger.ts';
import { makeTempDir, waitFor } from '../lab/processes.ts';
import { orchestrate, pillar, SCENARIOS } from '../lab/recording/scenarios.ts';
import { startSalt } from '../lab/salt.ts';
import { startCli } from '../support/cli.ts';
import { expectWellFormed, Forest } from '../support/expect-traces.ts';
import { expectInJaeger, extraFileRoots, observe } from './rig.ts';

let salt, jaeger;
beforeAll(async () => {
  [salt, jaeger] = await Promise.all([
    startSalt({ minions: ['web1', 'web2', 'web3', 'db1'], extraFileRoots }),
    startJaeger(),
  ]);
});
afterAll(() => Promise.all([salt?.stop(), jaeger?.stop()]));

async function exporterOn(options = {}) {
  const args = ['--job-cache', join(salt.cacheDir, 'jobs'), '--grace', '500ms'];
  const exporter = await startExporter({ source: salt.sourceUrl, otlpEndpoint: jaeger.otlpHttpUrl, args, ...options });
  onTestFinished(() => exporter.kill());
  return exporter;
}

/** Starts a run, and returns once it hangs in its second step. */
async function hangingRun(start) {
  const gate = join(makeTempDir('gate'), 'open');
  const bus = await salt.tapBus();
  const ended = start(gate);
  await bus.waitFor('the second step', ({ tag, data }) => tag.endsWith('/new') && data.fun === 'cmd.run');
  const { jid } = bus.events().find(({ tag }) => /^salt\/run\/\d+\/new$/.test(tag)).data;
  bus.close();
  return { jid, ended, release: () => writeFileSync(gate, '') };
}

async function expectGatedTrace(jid) {
  const spans = await jaeger.waitForTrace(traceIdOf({ jid }));
  expectWellFormed(spans);
  const forest = new Forest(spans);
  const steps = forest.children(forest.job(jid), 'step');
  expect(steps.map(({ attributes }) => attributes['salt.step.id'])).toEqual(['before', 'wait at the gate', 'after']);
  for (const step of steps) expect(forest.children(forest.children(step, 'job')[0], 'node')).toHaveLength(1);
  return spans;
}

const throughApi = (gate) => salt.api.runnerAsync('state.orchestrate', { mods: 'e2e.gated', pillar: { gate } });

test('a finished job is in Jaeger while its run goes on, and watch waits for that run', async () => {
  const exporter = await exporterOn();
  const { jid, release } = await hangingRun(throughApi);
  const watch = startCli(['watch', jid, '--url', exporter.url]);
  const early = await jaeger.waitForTrace(traceIdOf({ jid }), (spans) => spans.length > 0);
  expect(early.map(({ attributes }) => attributes['salt.kind']).sort()).toEqual(['job', 'node']);
  await waitFor('watch to show the node', () => /web1 +running/.test(watch.output.stdout));
  release();
  expect(await watch.ended).toMatchObject({ code: 0, stdout: expect.stringMatching(/run e2e\.gated +success/) });
  await expectGatedTrace(jid);
});

test('a run that ends while the exporter is down gets its whole trace', async () => {
  const first = await exporterOn();
  const { jid, release } = await hangingRun(throughApi);
  await first.stop();
  const bus = await salt.tapBus();
  release();
  await bus.waitForTag(`salt/run/${jid}/ret`);
  bus.close();
  const { expected } = await observe(salt, SCENARIOS['failing-rollback']);

  await exporterOn({ dataDir: first.dataDir });
  const spans = await expectGatedTrace(jid);
  expect(new Set(spans.map(({ attributes }) => attributes['salt.result']))).toEqual(new Set(['success']));
  // Salt keeps no custom events.
  await expectInJaeger(jaeger, { ...expected, events: {} });
});

test('no planted secret reaches the spans, the metrics, the API, the log or the data folder', async () => {
  const collector = await startCollector();
  onTestFinished(() => collector.stop());
  const args = ['--trace-jobs', 'all', '--log-level', 'debug', '--metadata-label', 'api_token'];
  const exporter = await exporterOn({ otlpEndpoint: collector.url, env: collector.env, args });
  const values = { db_password: 'CANARY-password', metadata: { api_token: 'CANARY-in-metadata', release: '7' } };
  const { events, expected } = await observe(salt, orchestrate('e2e.leaky', pillar(values)));
  expect(new Set(JSON.stringify(events).match(/CANARY[\w-]+/g)).size).toBeGreaterThanOrEqual(12);

  const [jid] = Object.keys(expected.runs);
  const spans = await collector.waitForTrace(traceIdOf({ jid }));
  expect(spans.map((span) => span.statusMessage).join('\n')).toContain('Access denied for [redacted]');
  const paths = ['metrics', 'api/v1/runs', `api/v1/runs/${jid}`, 'api/v1/nodes', `api/v1/runs/${jid}/nodes/web1`];
  const pages = await Promise.all(paths.map(async (path) => (await fetch(`${exporter.url}/${path}`)).text()));
  await exporter.stop();
  const files = readdirSync(exporter.dataDir, { recursive: true }).map((name) => join(exporter.dataDir, name));
  const raw = files.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, 'latin1'));
  // Runs and spans are stored compressed, so they are also searched as they are read back.
  const sql = Sql.open(join(exporter.dataDir, 'saltscope.db'), 'ro');
  const runs = new RunReader(sql);
  const records = [
    ...sql.column('SELECT run FROM runs').map((each) => JSON.stringify(runs.whole(each))),
    ...sql.column('SELECT batch FROM outbox').map((batch) => inflateSync(batch).toString()),
  ];
  expect(records.join()).toContain('Access denied');

  const places = { spans: [JSON.stringify(collector.spans)], pages, log: [exporter.logs()], raw, records };
  const leaks = Object.entries(places).flatMap(([place, texts]) =>
    (texts.join('\n').match(/.{0,40}CANARY.{0,30}/g) ?? []).map((leak) => `${place}: ${leak}`),
  );
  expect(leaks).toEqual([]);
});

test('the master restarts in the middle of a run, and the run still gets one trace that agrees with Salt', async () => {
  const exporter = await exporterOn();
  const start = (gate) => salt.saltRun(['state.orchestrate', 'e2e.gated', pillar({ gate }), '--out', 'json']);
  const { jid, ended, release } = await hangingRun(start);
  await salt.master.stop();
  await waitFor('the exporter to notice', async () => (await fetch(`${exporter.url}/readyz`)).status === 503);
  await salt.master.start();
  await salt.waitForMinions(['web1']);
  release();

  const said = Object.values(Object.values(JSON.parse((await ended).stdout).data)[0]);
  const forest = new Forest(await jaeger.waitForTrace(traceIdOf({ jid })));
  expectWellFormed(forest.spans);
  expect(forest.job(jid).attributes['salt.gap']).toBe(true);
  const steps = forest.children(forest.job(jid), 'step').map(({ attributes }) => attributes);
  expect(steps.map((step) => [step['salt.step.id'], step['salt.result'] === 'success']).sort()).toEqual(
    said.map((step) => [step.__id__, step.result]).sort(),
  );
});
