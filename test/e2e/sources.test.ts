import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startExporter } from '../../demo/exporter.ts';
import { traceIdOf } from '../../exporter/src/trees/ids.ts';
import { startCollector } from '../lab/collector.ts';
import { saltOptionsForEtcd, startEtcd } from '../lab/etcd.ts';
import { freePort } from '../lab/loopback.ts';
import { SCENARIOS } from '../lab/recording/scenarios.ts';
import { startSalt } from '../lab/salt.ts';
import { expectTraces } from '../support/expect-traces.ts';
import { engineAccess } from './extension/engine-suite.ts';
import { startSaltWithExtension } from './extension/lab.ts';
import { observe } from './rig.ts';

/** Starts an exporter with a collector of its own, and returns a function that compares a run's trace with Salt's results. */
async function reader(source, args = [], env = {}) {
  const collector = await startCollector();
  const exporter = await startExporter({
    source,
    args,
    otlpEndpoint: collector.url,
    env: { ...collector.env, ...env },
  });
  onTestFinished(async () => void (await Promise.all([exporter.kill(), collector.stop()])));
  return async (expected) => {
    const jid = Object.keys(expected.runs).find((each) => expected.runs[each].parent === null);
    const spans = await collector.waitForTrace(traceIdOf({ jid }));
    expectTraces(spans, { ...expected, events: {} });
    return spans;
  };
}

let salt, port;
beforeAll(async () => {
  port = await freePort();
  salt = await startSaltWithExtension({ masterConfig: { engines: [{ saltscope: { port } }] } });
  await salt.waitForMinions();
});
afterAll(() => salt?.stop());

test('one run gives the same steps, nodes and results through the socket, salt-api, ZeroMQ and the job cache', async () => {
  const { username, password, eauth } = salt.api.credentials;
  const api = [['--api-user', username, '--api-eauth', eauth], { SALTSCOPE_API_PASSWORD: password }];
  const engine = await engineAccess(salt, port, 'exporter');
  const checks = await Promise.all([
    reader(salt.sourceUrl),
    reader(salt.api.url, ...api),
    reader(engine.url, ['--zmq-server-key', engine.serverKey, '--zmq-key', engine.key]),
    reader(`cache://${join(salt.cacheDir, 'jobs')}`),
    // Each event arrives twice here, and has to count once.
    reader([`${salt.sourceUrl}#one`, `${salt.api.url}#one`], ...api),
  ]);
  const { expected } = await observe(salt, SCENARIOS['failing-rollback']);
  const traces = await Promise.all(checks.map((check) => check(expected)));
  // The time before the first state has a span from a second on, and the job cache dates a job a little earlier.
  const kinds = traces.map((spans) =>
    spans
      .map(({ attributes }) => attributes['salt.kind'])
      .filter((kind) => kind !== 'preparation')
      .sort(),
  );
  expect(kinds).toEqual(kinds.map(() => kinds[0]));
  expect(kinds[0]).toContain('state');
});

test.each([2, 3])(
  'a second master that writes to etcd API v%i is read beside the first, and kept apart',
  async (api) => {
    const etcd = await startEtcd({ v2: api === 2 });
    onTestFinished(() => etcd.stop());
    const other = await startSalt({ ...(await saltOptionsForEtcd(etcd, api)), api: false });
    onTestFinished(() => other.stop());
    const check = await reader([`${salt.sourceUrl}#east`, `etcd://${etcd.host}:${etcd.port}/salt/return#west`]);
    const runs = await Promise.all([salt, other].map((lab) => observe(lab, SCENARIOS['failing-rollback'])));
    for (const [index, master] of ['east', 'west'].entries()) {
      const spans = await check(runs[index].expected);
      expect(new Set(spans.map(({ attributes }) => attributes['salt.master']))).toEqual(new Set([master]));
    }
  },
);
