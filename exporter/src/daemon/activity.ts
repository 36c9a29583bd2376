import { Wakeup } from '../wakeup.ts';
import { watchHeap } from './v8-flags.ts';

/** Longer than it takes to write what the last event changed. */
const IDLE_AFTER_MILLIS = 2000;
/** What changes without an event, such as the saved counters, waits no longer than this. */
const MAX_SLEEP_MILLIS = 5000;

/** Says when the daemon's loops have nothing to do: no job is open, and no event has come for a while. */
export class BusActivity {
  readonly #openJobs: { readonly size: number };
  readonly #clock: () => number;
  readonly #wakeup = new Wakeup();
  #busyAt: number;

  constructor(openJobs: { readonly size: number }, clock: () => number) {
    this.#openJobs = openJobs;
    this.#clock = clock;
    this.#busyAt = clock();
  }

  sawEvent(now: number): void {
    this.#busyAt = now;
    watchHeap(now);
    this.#wakeup.wake();
  }

  get isIdle(): boolean {
    const now = this.#clock();
    if (this.#openJobs.size > 0) this.#busyAt = now;
    return now - this.#busyAt >= IDLE_AFTER_MILLIS;
  }

  /** Resolves at once unless the daemon is idle, and then at the next event or after some seconds. */
  async whileIdle(signal: AbortSignal): Promise<void> {
    if (this.isIdle) await this.#wakeup.sleep(MAX_SLEEP_MILLIS, signal);
  }
}
