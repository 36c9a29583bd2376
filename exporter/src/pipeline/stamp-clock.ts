/** Feeds a pipeline with old events, whose stamps are then the clock. */
import type { Origin } from '../runs/intake/jobs.ts';
import type { SaltEvent } from '../salt/event.ts';
import type { Pipeline } from './pipeline.ts';

/** Nobody waits for these jobs, so each stays open long enough to take in what follows its return. */
export const BY_STAMPS = { graceMillis: 30_000, sendEarly: false };
/** A tick looks at every open job, so it comes less often while many are open. */
const TICK_MILLIS = { least: 1000, perJob: 20 };

/** Gives the function that takes each event. That throws `BadEvent`. */
export function feedByStamps({ reader, tracker }: Pipeline, origin: Origin): (event: SaltEvent) => void {
  let [now, ticked] = [0, 0];
  return (event) => {
    const fact = reader.read(event, (now || Date.now()) * 1000);
    if (!fact) return;
    now = Math.max(now, fact.at / 1000);
    // The fact goes first: a final return after a long silence must not find its run timed out.
    tracker.accept(fact, origin, now);
    const pause = Math.max(TICK_MILLIS.least, TICK_MILLIS.perJob * tracker.state.exports.unsent.size);
    if (now - ticked >= Math.min(pause, BY_STAMPS.graceMillis)) tracker.closer.tick((ticked = now));
  };
}
