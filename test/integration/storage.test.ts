import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ClassicLevel } from 'classic-level';
import { expect, test } from 'vitest';
import { recorded, recording } from '../lab/played-bus.ts';
import { makeTempDir, waitFor } from '../lab/processes.ts';
import { cli, fixture } from '../support/cli.ts';
import { expectTraces } from '../support/expect-traces.ts';
import { copyOfFolder } from '../support/data-folders.ts';
import { runningForTest } from '../support/running.ts';

const runOn = (dataDir) =>
  cli(['run', '--data-dir', dataDir, '--source', `ipc://${dataDir}/none.ipc`], { OTEL_TRACES_EXPORTER: 'none' });
const expectedOf = (name) => JSON.parse(readFileSync(fixture(`recordings/${name}.expected.json`), 'utf8'));

test('a newer format is refused and left untouched', async () => {
  const dir = makeTempDir('data');
  writeFileSync(join(dir, 'FORMAT'), '{"format":999}');
  expect(await runOn(dir)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('format 999, from a newer Saltscope'),
  });
  expect(readdirSync(dir)).toEqual(['FORMAT']);
});

test('two exporters cannot share a folder', async () => {
  const { exporter } = await runningForTest();
  expect(await runOn(exporter.dataDir)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('another exporter is using'),
  });
});

test('SIGTERM in the middle of a run loses nothing, and history and last results outlast it', async () => {
  const running = await runningForTest();
  const events = recording('salt-3007/api-nested');
  await running.feed(recording('salt-3007/ordered'));
  await running.drained();
  await running.feed(events.slice(0, 14));
  expect(await running.exporter.stop()).toBe(0);
  await running.startAgain();
  await running.feed(events.slice(14));
  await running.drained();
  expectTraces(running.collector.spans, expectedOf('salt-3007/api-nested'));
  expect((await running.json('runs')).runs.map(({ name }) => name).sort()).toEqual(['orch.ordered', 'orch.stage']);
  expect(await running.metric('salt_run_last_info{master="salt",orchestration="orch.ordered",')).toBe(1);
});

test('a folder of format 1 opens whole: its history, its unsent spans and its open run', async () => {
  const dataDir = copyOfFolder('format-1');
  const running = await runningForTest({ dataDir, args: ['--retention', '36500d'] });
  const { runs } = await running.json('runs');
  expect(runs.map(({ name, status }) => [name, status])).toEqual([
    ['orch.stage', 'running'],
    ['orch.failing', 'failure'],
  ]);
  expect((await running.json(`runs/${runs[1].jid}`)).findings.firstFailure).toMatchObject({
    step: 'deploy',
    node: 'web2',
  });

  await running.feed(recorded('salt-3007/api-nested').slice(14));
  await running.drained();
  for (const name of ['failing-rollback', 'api-nested'])
    expectTraces(running.collector.spans, expectedOf(`salt-3007/${name}`));
});

test('history is kept until its retention ends', async () => {
  const running = await runningForTest();
  await running.feed(recording('salt-3007/ordered'));
  await running.drained();
  await running.exporter.stop();
  await running.startAgain();
  const { runs } = await running.json('runs');
  expect(runs).toMatchObject([{ name: 'orch.ordered' }]);
  await running.exporter.stop();

  const brief = await runningForTest({ dataDir: running.exporter.dataDir, args: ['--retention', '1s'] });
  await expect.poll(() => brief.json('runs')).toMatchObject({ runs: [] });
  expect((await brief.get(`/api/v1/runs/${runs[0].jid}`)).status).toBe(404);
});

test('a damaged batch is counted and logged, and the spans behind it are delivered', async () => {
  const dataDir = copyOfFolder('format-1');
  const level = new ClassicLevel(join(dataDir, 'db'));
  const [[key, text]] = await level.iterator({ gt: 'outbox/', lt: 'outbox0' }).all();
  const damaged = JSON.parse(text).length;
  await level.put(key, '[{"traceId":');
  await level.put(key.replace(/\d+/, '9'.padEnd(15, '0')), text);
  await level.close();

  const { collector, exporter, metric } = await runningForTest({ dataDir });
  await waitFor('the queue to empty', async () => (await metric('saltscope_spans_waiting')) === 0);
  expect(collector.spans.length).toBeGreaterThanOrEqual(damaged);
  expect(await metric('saltscope_spans_dropped_total{reason="damaged"')).toBe(damaged);
  await expect.poll(exporter.logs).toMatch(new RegExp(`^\\S+Z WARN  set aside a damaged batch of ${damaged} `, 'm'));
});
