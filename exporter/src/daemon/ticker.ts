import type { Output } from '../pipeline/outputs.ts';
import type { Closer } from '../runs/closer.ts';
import { inTurns, type SomeWork, takeTurn } from '../turns.ts';
import type { BusActivity } from './activity.ts';

const TICK_MILLIS = 200;
const CLOSE_AFTER_RETURNS = 8;

/** Calls `tick` periodically, and again at once while it returns false. Returns a function that stops it. */
export function keepTicking(tick: SomeWork, activity: BusActivity, onError: (error: unknown) => void): () => void {
  let next: NodeJS.Immediate | undefined;
  const turn = (): void => {
    next = undefined;
    try {
      if (!takeTurn(tick)) next = setImmediate(turn);
    } catch (error) {
      onError(error);
    }
  };
  let last = { at: performance.now(), skipped: false };
  const stopped = new AbortController();
  const timer = setTimeout(() => {
    const at = performance.now();
    // Whatever held the timer up has also left events unread. They go first, or they would count as silence.
    last = { at, skipped: at - last.at > 2 * TICK_MILLIS && !last.skipped };
    if (!last.skipped) next ??= setImmediate(turn);
    void activity.whileIdle(stopped.signal).then(() => stopped.signal.aborted || timer.refresh());
  }, TICK_MILLIS);
  return () => {
    stopped.abort();
    clearTimeout(timer);
    clearImmediate(next);
  };
}

/**
 * Closes scheduled runs between the ticks, for when each has a span for every state. A tick's worth of those is tens of
 * megabytes, for which V8 would collect all its garbage.
 */
export function closingOften(closer: Closer, mayClose: () => boolean): Output {
  let returns = 0;
  const close = (): void => {
    returns = 0;
    if (mayClose() && !closer.isClosing) closer.closeCompleteJobs();
  };
  return {
    stage: 'close',
    stateRunEnded({ scheduled }) {
      if (scheduled && ++returns === CLOSE_AFTER_RETURNS) setImmediate(close);
    },
  };
}

/** Waits for the tick to finish a large trace. If each that waits took a step too, their steps would add up to a long pause. */
export const whileClosing = (closer: Closer): Promise<void> => inTurns(() => !closer.isClosing);
