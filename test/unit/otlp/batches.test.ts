import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { checkBatch, halves, MAX_BATCH_BYTES } from '../../../exporter/src/otlp/batch.ts';
import { openCollector } from '../../../exporter/src/otlp/collector.ts';
import { encodeRecords } from '../../../exporter/src/otlp/protobuf/logs.ts';
import { encodeSpans } from '../../../exporter/src/otlp/protobuf/spans.ts';
import { logsToJson } from '../../../exporter/src/otlp/protobuf/decode.ts';
import { exportRequest } from '../../../exporter/src/otlp/request.ts';
import { readLogsSettings } from '../../../exporter/src/otlp/settings.ts';
import { startLoki } from '../../lab/loki.ts';
import { spansIn } from '../../support/batches.ts';
import { Player } from '../../support/player.ts';
import { fleet, Scene, SCENE_START, SECOND } from '../../support/scene.ts';

const MINUTE = 60 * SECOND;
const record = (at, attributes, body = 'hello') => ({ name: 'salt.event', at, severity: 'INFO', body, attributes });

function streamsOf(batches, now) {
  const { resourceLogs } = JSON.parse(logsToJson(exportRequest(batches, now)));
  return resourceLogs.map(({ resource, scopeLogs }) => [
    resource.attributes.find(({ key }) => key === 'service.instance.id').value.stringValue,
    scopeLogs[0].logRecords.map(({ body }) => body.stringValue),
  ]);
}

test('spans are cut by bytes, and failures never share a batch with healthy states', () => {
  const scene = new Scene();
  scene.job(SCENE_START, { sls: 'app', nodes: fleet(100), states: 30, failsOn: ['node3'] });
  const player = new Player();
  let spans;
  player.pipeline.addOutputs({ stage: 'history', chunkExported: (_chunk, built) => void (spans = built) });
  player.play(scene.take()).waitOut();
  const batches = encodeSpans(spans, expect.unreachable);
  const contents = batches.map((batch) => {
    checkBatch(batch);
    expect(batch.body.length).toBeLessThanOrEqual(MAX_BATCH_BYTES);
    const kinds = spansIn([{ batches: [batch] }]).map(({ attributes: a }) => `${a['salt.kind']} ${a['salt.outcome']}`);
    return `${batch.priority}: ${[...new Set(kinds)].sort().join(', ')}`;
  });
  expect([...new Set(contents)]).toEqual([
    '0: state unchanged',
    expect.stringMatching(/^1: node changed, (node unchanged, )?state changed$/),
    '3: job failed, node failed, state failed',
  ]);
  expect(batches.length).toBeGreaterThan(3);
  expect(spansIn([{ batches }])).toHaveLength(spans.length);
});

test('each master has a stream, and what is sent late has one for its hour', () => {
  const now = Date.UTC(2027, 0, 1, 9, 45) * 1000;
  const of = (master, minutes) => record(now + minutes * MINUTE, { 'salt.master': master }, `${master} ${minutes}`);
  const batches = encodeRecords([of('east', -1), of('west', -2), of('east', -3), of('east', -90)], expect.unreachable);
  expect(streamsOf(batches, now)).toEqual([
    ['east', ['east -1', 'east -3']],
    ['west', ['west -2']],
    ['east@2027-01-01T08Z', ['east -90']],
  ]);
  expect(halves([batches[0]]).map((half) => streamsOf(half, now + 120 * MINUTE))).toEqual([
    [['east@2027-01-01T09Z', ['east -1']]],
    [['east@2027-01-01T09Z', ['east -3']]],
  ]);
});

test('Loki takes records of any size and of any time in the last week, in any order', async () => {
  const loki = await startLoki();
  onTestFinished(async () => void (vi.unstubAllEnvs(), await loki.stop()));
  for (const [name, value] of Object.entries(loki.env)) vi.stubEnv(name, value);
  const send = openCollector(readLogsSettings(process.env).otel);
  const repeated = (most) => fc.tuple(fc.constantFrom('x', '>', '"', '🧂', '\x01'), fc.nat(most));
  const text = (most) => repeated(most).map(([letter, times]) => letter.repeat(times));
  const value = fc.oneof(text(30), text(70_000), fc.array(text(900), { maxLength: 200, size: 'max' }), fc.integer());
  const many = fc.tuple(fc.nat(200), text(600), fc.array(value, { maxLength: 3 }));
  const age = fc.oneof(fc.nat(150), fc.nat(6 * 24 * 60));
  await fc.assert(
    fc.asyncProperty(age, many, text(300_000), async (minutes, [count, same, values], body) => {
      const entries = [...values, ...Array(count).fill(same)].map((each, index) => [`salt.metadata.k${index}`, each]);
      const attributes = { ...Object.fromEntries(entries), 'salt.master': 'east', 'log.record.uid': 'last' };
      const records = [record(Date.now() * 1000 - minutes * MINUTE, attributes, body)];
      expect(await send(encodeRecords(records, expect.unreachable))).toMatchObject({ kind: 'accepted' });
      expect(loki.lines.at(-1).metadata).toMatchObject({ event_name: 'salt.event', log_record_uid: 'last' });
    }),
    { seed: 3100, numRuns: 60 },
  );
});
