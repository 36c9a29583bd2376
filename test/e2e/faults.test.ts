import { statfsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { recording } from '../lab/played-bus.ts';
import { makeTempDir, runCommand, waitFor } from '../lab/processes.ts';
import { runningForTest } from '../support/running.ts';
import { seeded } from '../support/scene.ts';

const KILLS = 50;
const RECORDINGS = [
  'ordered',
  'failing-rollback',
  'api-nested',
  'batch',
  'parallel-nested',
  'milestones',
  'retry-subset-wait',
  'step-kinds',
];

/** A job that goes out early is `inferred`, and a restart rightly marks the runs that were open with `salt.gap`. */
function comparable(spans) {
  const byId = new Map(spans.map((span) => [span.traceId + span.spanId, span]));
  return [...byId.keys()].sort().map((id) => {
    const { resource: _resource, attributes, ...span } = byId.get(id);
    const { 'salt.gap': _gap, 'salt.link': link, ...rest } = attributes;
    return { ...span, attributes: rest, isGuess: link === 'ambiguous' };
  });
}

async function expectSameDespiteKills(names, kills, seed) {
  const args = ['--grace', '2s'];
  const start = Date.now() - 3_600_000;
  const events = names.flatMap((name, index) => recording(`salt-3007/${name}`, () => true, start + index * 60_000));
  const calm = await runningForTest({ args });
  await calm.feed(events);
  await calm.drained();

  const random = seeded(seed);
  const cuts = Array.from({ length: kills }, () => Math.floor(random() * events.length)).sort((a, b) => a - b);
  const rough = await runningForTest({ args });
  for (const [index, cut] of cuts.entries()) {
    const failure = [undefined, undefined, 'reset', 'hang', { status: 503 }][Math.floor(random() * 5)];
    rough.collector.reply = () => failure;
    await rough.feed(events.slice(cuts[index - 1] ?? 0, cut));
    // The promise covers what was read over a second ago. Past that, the kill falls anywhere in the next write.
    await sleep(1000 + random() * 400);
    await rough.exporter.kill();
    await rough.startAgain();
  }
  rough.collector.reply = () => undefined;
  await rough.feed(events.slice(cuts.at(-1)));
  await rough.drained();
  expect(comparable(rough.collector.spans)).toEqual(comparable(calm.collector.spans));
}

test(`killed ${KILLS} times, with the collector failing on and off, every trace ends as the undisturbed one`, async () => {
  // It is mostly waiting, so two exporters share the work.
  const halves = [RECORDINGS.slice(0, 4), RECORDINGS.slice(4)];
  await Promise.all(halves.map((names, seed) => expectSameDespiteKills(names, KILLS / 2, seed)));
});

test('on a full disk it reads and serves, says so, and writes again once there is room', async (context) => {
  const disk = makeTempDir('disk');
  const mounted = await runCommand('mount', ['-t', 'tmpfs', '-o', 'size=40m', 'tmpfs', disk]);
  if (mounted.code !== 0) context.skip(`a small disk needs the right to mount one: ${mounted.stderr}`);
  onTestFinished(async () => void (await runCommand('umount', ['--lazy', disk])));
  const running = await runningForTest({ dataDir: join(disk, 'data') });
  await waitFor('its reserve', () => running.metric('saltscope_store_bytes'));
  const { bavail, bsize } = statfsSync(disk);
  writeFileSync(join(disk, 'filler'), Buffer.alloc(bavail * bsize));

  await running.feed(recording('demo/deploy'));
  await running.drained();
  await waitFor('the failure to be counted', () => running.metric('saltscope_store_failures_total'));
  expect(running.exporter.logs()).toContain('cannot write to the data folder');
  expect((await running.json('nodes')).nodes).toHaveLength(12);

  rmSync(join(disk, 'filler'));
  await waitFor('a write', () => running.metric('saltscope_store_writable'));
  await running.feed(recording('salt-3007/ordered'));
  await running.drained();
  expect(await running.exporter.stop()).toBe(0);
  await running.startAgain();
  expect((await running.json('runs')).runs.map(({ name }) => name)).toContain('orch.ordered');
});
