import { expect, test } from 'vitest';
import { placeOnMasterClock, SECOND } from '../../../exporter/src/salt/clock.ts';

const NOON = Date.UTC(2026, 2, 11, 12) * 1000;
const HOUR = 3600;

/** Places states of one second that began so many seconds after noon by their own clock. */
function starts(seconds, jobSeconds?) {
  const timings = seconds.map((each) => ({ timeOfDay: (12 * HOUR + each) * SECOND, duration: SECOND }));
  const placed = placeOnMasterClock(timings, jobSeconds && NOON, NOON + (jobSeconds ?? 10) * SECOND);
  return placed.map(({ start }) => (start - placed[0].start) / SECOND);
}

test.each([-8 * HOUR, 5.5 * HOUR])('a time zone that changes by %d s between two states is taken out', (jump) => {
  expect(starts([0, 2 + jump, 4 + jump], 10)).toEqual([0, 2, 4]);
  expect(starts([0, 2 + jump, 4 + jump])).toEqual([0, 2, 4]);
});

test('so is a step of the clock that is longer than the job', () => {
  expect(starts([0, -200, -198], 10)).toEqual([0, 1, 3]);
});

test('a gap that fits in the job stays, since the states in it may have been left out', () => {
  expect(starts([0, HOUR + 1], 2 * HOUR)).toEqual([0, HOUR + 1]);
});
