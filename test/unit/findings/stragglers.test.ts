import { expect, test } from 'vitest';
import { formatSeconds } from '../../../exporter/src/contract/wording/durations.ts';
import { describeStraggler } from '../../../exporter/src/contract/wording/findings.ts';
import { findingsOfView } from '../../../exporter/src/findings/findings.ts';
import { atOnce } from '../../../exporter/src/lockstep.ts';
import { LiveRuns } from '../../../exporter/src/progress/live-runs.ts';
import { FleetRun } from '../../grafana/fleet.ts';
import { playerAfter } from '../../support/progress.ts';

/** A made-up run on 60 nodes: 38 take a second, 12 take `slowMillis`, and the last ten have not returned. */
function waitingForTen(slowMillis, clockAheadMillis = 0) {
  const run = new FleetRun(60);
  const start = (run.time = Date.now() + 1000);
  const events = [run.start('orch.fleet'), ...run.step('deploy', 'app')];
  run.nodes.slice(0, 50).forEach((node, index) => {
    run.time = start + (index < 38 ? 1000 : slowMillis);
    events.push(run.answer(node));
  });
  const player = playerAfter();
  player.now = start + clockAheadMillis;
  player.play(events);
  const runs = new LiveRuns(player.tracker, player.pipeline.baselines, () => player.now);
  const stragglers = () => atOnce(findingsOfView(runs.open()[0], player.pipeline.baselines)).stragglers;
  return { player, runs, stragglers, hanging: run.nodes.slice(50) };
}

test.each([0, 86_400_000])('a node that has not returned is timed until now, with our clock %i ms ahead', (ahead) => {
  const { player, runs, stragglers, hanging } = waitingForTen(1000, ahead);
  expect(stragglers()).toEqual([]);
  const { version } = runs;
  player.wait(420_000);
  expect(stragglers()).toMatchObject(hanging.map((node) => ({ node, seconds: 421, peerSeconds: 1, running: true })));
  expect(describeStraggler(stragglers()[0], formatSeconds).detail).toMatch(/^7m 0?1s so far, peers/);
  expect(runs.version).toBeGreaterThan(version);
});

test('the nodes that the run waits for come before the slow ones that have returned', () => {
  const { stragglers, hanging } = waitingForTen(30_000);
  expect(stragglers().map(({ node }) => node)).toEqual(hanging);
});
