import { expect, test } from 'vitest';
import { ChangeLog } from '../../../../exporter/src/cli/terminal/change-log.ts';
import { screenLines } from '../../../../exporter/src/cli/terminal/live.ts';
import { viewOf } from '../../../../exporter/src/progress/live-runs.ts';
import { recorded } from '../../../lab/played-bus.ts';
import { Player } from '../../../support/player.ts';

const [trace] = new Player().play(recorded('incidents/runner-killed')).openTraces();
const { summary, rows } = viewOf(trace);
const stalled = { run: { ...summary, stalledSince: summary.startTime + 5000 }, nodes: rows };
const now = summary.startTime + 305_000;

test('the screen says that a run has stalled, and still fits', () => {
  const lines = screenLines([stalled], now, 60, 8);
  expect(lines.join(' ')).toMatch(/running \(stalled\).*nothing has happened for 5m 00s/);
  expect(lines.length).toBeLessThanOrEqual(8);
});

test('a pipe says so once, however long it lasts', () => {
  const log = new ChangeLog();
  log.lines([{ run: summary, nodes: rows }], now);
  expect(log.lines([stalled], now)).toEqual([
    expect.stringMatching(/run orch.ctrlc {2}running {2}\(stalled since 2026-/),
  ]);
  expect(log.lines([stalled], now + 60_000)).toEqual([]);
});

test("a narrow screen cuts a node's reason before its status", () => {
  const row = { ...rows[0], status: 'running', attempts: 2, reason: 'failed, and Salt may retry it: '.repeat(5) };
  const lines = screenLines([{ run: summary, nodes: [{ ...row, step: 'a long step '.repeat(4) }] }], now, 70, 24);
  expect(lines[3]).toContain('▸ running (attempt 2)');
  expect(lines[3].length).toBeLessThanOrEqual(70);
});
