/** Which of a node's returns is the newest. Stamps alone do not say, since a master's clock can step. */
import { DAY_MILLIS } from '../contract/time-text.ts';
import { type Micros, SECOND } from '../salt/clock.ts';

/** A stamp that is this far ahead of the exporter's clock is in the future. */
const CLOCK_TOLERANCE: Micros = 60 * SECOND;

/** No clock steps back this far, where a wrong time zone makes 14 hours at most. */
const MAX_STEP_BACK: Micros = DAY_MILLIS * 1000;

/** Whether what came off the bus is an old event that was sent again, beside the `latest` that is known. */
export const isReplayed = (time: Micros, latest: Micros, now: Micros): boolean =>
  time < latest - MAX_STEP_BACK && latest <= now + CLOCK_TOLERANCE;

/** `live` says that it came off the bus. `arrived` and `now` are on the exporter's clock. */
export function isNewest(time: Micros, live: boolean, latest: { time: Micros; arrived: Micros }, now: Micros): boolean {
  if (time >= latest.time || (live && !isReplayed(time, latest.time, now))) return true;
  // A backfilled return is also newer than one from the future that arrived before it happened.
  return latest.time > now + CLOCK_TOLERANCE && time > latest.arrived && time <= now;
}
