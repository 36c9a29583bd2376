import { expect, test } from 'vitest';
import { ReadPosition, startOfGap } from '../../../exporter/src/daemon/read-position.ts';
import { SECOND } from '../../../exporter/src/salt/clock.ts';

const HOUR = 3600 * SECOND;

/** The position after events with these stamps, which arrive a second apart. */
function after(...stamps) {
  const position = new ReadPosition(undefined);
  stamps.forEach((stamp, index) => position.advance(stamp, index * 1000));
  return position.current.at;
}

test('the position follows the stamps, also back', () => {
  expect([after(5 * HOUR, 5 * HOUR + SECOND), after(5 * HOUR, 4 * HOUR)]).toEqual([5 * HOUR + SECOND, 4 * HOUR]);
});

test("one stamp that is ahead does not move it, even if the master's clock is behind this one", () => {
  expect(after(5 * HOUR, 6 * HOUR)).toBe(5 * HOUR + SECOND);
  expect(after(5 * HOUR, 6 * HOUR, 6 * HOUR + SECOND)).toBe(6 * HOUR + SECOND);
});

test('no number of stamps moves it into the future', () => {
  const future = Date.now() * 1000 + HOUR;
  expect(after(future, future, future)).toBeLessThanOrEqual(Date.now() * 1000);
});

test('a gap begins as long ago as it has lasted, if the clock was set back in it', () => {
  const position = { at: 10 * HOUR, readMillis: 0 };
  expect(startOfGap(position, 12 * HOUR - SECOND, 7_200_000)).toBe(10 * HOUR);
  expect(startOfGap(position, 11 * HOUR, 7_200_000)).toBe(9 * HOUR);
});

test('a saved position that is ahead of the clock gives way to the last hour', () => {
  expect([11, 8].map((now) => startOfGap({ at: 10 * HOUR }, now * HOUR, 0))).toEqual([10 * HOUR, 7 * HOUR]);
});
