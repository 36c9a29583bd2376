import { type Micros, SECOND } from '../salt/clock.ts';

/** A time or a length in seconds, to the millisecond. */
export const toSeconds = (micros: Micros): number => Math.round((micros * 1000) / SECOND) / 1000;

/** The seconds from a stamp to `nowMillis`. A master's clock may be ahead of ours. */
export const secondsSince = (at: Micros, nowMillis: number): number => Math.max(0, toSeconds(nowMillis * 1000 - at));
