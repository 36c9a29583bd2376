import { expect, test } from 'vitest';
import { runningForTest } from '../support/running.ts';
import { fleet, MILLI, Scene } from '../support/scene.ts';

test('a large run keeps its nodes and spans if the exporter is killed while it closes', async () => {
  const [scene, nodes] = [new Scene(), fleet(1000)];
  const steps = [{ id: 'roll', sls: 'app', nodes, target: '*' }];
  const { jid } = scene.run((Date.now() - 600_000) * MILLI, { sls: 'orch.roll', steps });
  const running = await runningForTest({ args: ['--grace', '2s'] });
  await running.feed(scene.take());
  // This is logged after the run's findings, and before its spans.
  await expect.poll(running.exporter.logs, { interval: 1, timeout: 60_000 }).toContain('orch.roll ended');
  await running.exporter.kill();

  await running.startAgain();
  await running.drained();
  const { runs } = await running.json('runs');
  expect(runs).toMatchObject([{ jid, status: 'success', nodeCounts: { success: nodes.length } }]);
  const names = new Set(running.collector.spans.map(({ name }) => name));
  expect(['orch.roll', 'roll', ...nodes].filter((name) => !names.has(name))).toEqual([]);
});
