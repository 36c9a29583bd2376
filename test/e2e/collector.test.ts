import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startExporter } from '../../demo/exporter.ts';
import { startJaeger } from '../lab/jaeger.ts';
import { freePort, LOOPBACK } from '../lab/loopback.ts';
import { recording, startPlayedBus } from '../lab/played-bus.ts';
import { makeTempDir, waitFor } from '../lab/processes.ts';
import { cli, fixture } from '../support/cli.ts';

let jaeger, bus;
beforeAll(async () => void ([jaeger, bus] = await Promise.all([startJaeger(), startPlayedBus()])));
afterAll(() => Promise.all([jaeger?.stop(), bus?.stop()]));

async function doctorAndReplay(protocol, endpoint, name) {
  const env = { OTEL_EXPORTER_OTLP_PROTOCOL: protocol, OTEL_EXPORTER_OTLP_ENDPOINT: endpoint };
  const dir = makeTempDir('doctor');
  const own = [
    '--source',
    bus.sourceUrl,
    '--salt-config',
    dir,
    '--data-dir',
    dir,
    '--url',
    `http://${LOOPBACK}:${await freePort()}`,
  ];
  const [doctor, replay] = await Promise.all([
    cli(['doctor', ...own], env),
    cli(['replay', fixture(`recordings/salt-3007/${name}.bus`), '--output', 'otlp'], env),
  ]);
  return { doctor, replay };
}

test.each([
  ['http/protobuf', 'otlpHttpUrl', 'nested'],
  ['http/json', 'otlpHttpUrl', 'batch'],
  ['grpc', 'otlpGrpcUrl', 'parallel'],
])("doctor and replay succeed with %s on Jaeger's OTLP port", async (protocol, port, name) => {
  const { doctor, replay } = await doctorAndReplay(protocol, jaeger[port], name);
  expect(doctor.stdout).toMatch(/^✓ Collector/m);
  expect(replay.code, replay.stderr).toBe(0);
  const [, count, traceId] = /Sent (\d+) spans .* as trace (\w+)/.exec(replay.stdout);
  expect(await jaeger.waitForTrace(traceId)).toHaveLength(Number(count));
});

test.each(['http/protobuf', 'http/json'])("doctor and replay fail with %s on Jaeger's UI port", async (protocol) => {
  const { doctor, replay } = await doctorAndReplay(protocol, jaeger.queryUrl, 'nested');
  expect(doctor.stdout).toMatch(/Collector .*does not accept/);
  expect(replay).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('not an OTLP response') });
});

test("spans sent to Jaeger's UI port are kept, and arrive once the endpoint is corrected", async () => {
  const source = bus.sourceUrl;
  const wrong = await startExporter({ source, otlpEndpoint: jaeger.queryUrl, args: ['--grace', '100ms'] });
  onTestFinished(() => wrong.kill());
  bus.publish(recording('salt-3007/ordered'));
  const [, traceId] = await waitFor('the run to end', () => /orch\.ordered ended: .* trace (\w+)/.exec(wrong.logs()));
  await waitFor('a failure', () => wrong.logs().includes('(text/html) is not an OTLP response'), {
    timeoutMillis: 30_000,
  });
  await wrong.stop();

  const right = await startExporter({ source, otlpEndpoint: jaeger.otlpHttpUrl, dataDir: wrong.dataDir });
  onTestFinished(() => right.kill());
  expect((await jaeger.waitForTrace(traceId)).map(({ name }) => name)).toContain('orch.ordered');
});
