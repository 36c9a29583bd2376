import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { BusActivity } from '../../../exporter/src/daemon/activity.ts';
import { keepTicking } from '../../../exporter/src/daemon/ticker.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('ticks are rare while nothing is open, and come again with the first event', async () => {
  const openJobs = new Set();
  const activity = new BusActivity(openJobs, () => performance.now());
  const tick = vi.fn(() => true);
  const stop = keepTicking(tick, activity, expect.unreachable);
  const ticksIn = async (millis) => {
    tick.mockClear();
    await vi.advanceTimersByTimeAsync(millis);
    return tick.mock.calls.length;
  };
  await ticksIn(3000);
  expect(await ticksIn(60_000)).toBeLessThanOrEqual(12);

  openJobs.add('a job that stays silent');
  activity.sawEvent(performance.now());
  expect(await ticksIn(450)).toBeGreaterThan(0);
  expect(await ticksIn(60_000)).toBe(300);

  stop();
  expect(await ticksIn(60_000)).toBe(0);
});
