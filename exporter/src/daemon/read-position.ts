/**
 * How far a source has been read, on the master's clock. A backfill starts there, so where clocks disagree it is the
 * earlier time that counts: fetching a job twice does no harm, and skipping one does.
 */
import { type Micros, SECOND } from '../salt/clock.ts';

/** A smaller difference is the delay of an event on its way, and no step of a clock. */
const MIN_STEP: Micros = 10 * SECOND;
/** How long the exporter is taken to have been stopped, where the clock has been set back so that it cannot tell. */
const PRESUMED_STOP: Micros = 3600 * SECOND;

/** A position, and when it was reached. */
export interface Position {
  at: Micros;
  /** On the clock that never jumps. Absent if the last exporter saved the position. */
  readMillis?: number;
}

/** Where a gap began that opened at `position`, by a clock that shows `now`. That is earlier if it has been set back. */
export function startOfGap({ at, readMillis }: Position, now: Micros, nowMillis: number): Micros {
  if (readMillis === undefined) return now < at - MIN_STEP ? now - PRESUMED_STOP : at;
  const start = now - (nowMillis - readMillis) * 1000;
  return start < at - MIN_STEP ? Math.floor(start) : at;
}

/** Follows the stamps of a source's events. */
export class ReadPosition {
  #at: Micros | undefined;
  #readMillis: number | undefined;
  #lastStamp: Micros | undefined;

  constructor(saved: Micros | undefined) {
    this.#at = saved;
  }

  get current(): Position | undefined {
    return this.#at === undefined ? undefined : { at: this.#at, readMillis: this.#readMillis };
  }

  /** One stamp is believed only as far as this machine's clock, and the stamp before it, bear it out. */
  advance(stamp: Micros, nowMillis: number): void {
    const expected = (this.#lastStamp ?? stamp) + (nowMillis - (this.#readMillis ?? nowMillis)) * 1000;
    this.#at = Math.min(stamp > expected + MIN_STEP ? Math.floor(expected) : stamp, Date.now() * 1000);
    this.#lastStamp = stamp;
    this.#readMillis = nowMillis;
  }

  /** A source that has never been read begins now. */
  begin(nowMillis: number): void {
    if (this.#at !== undefined) return;
    this.#at = Date.now() * 1000;
    this.#readMillis = nowMillis;
  }
}
