import type { Log } from './log.ts';

const TICK_MILLIS = 200;
/** When much is due at once, the sources and the HTTP server get a turn this often. */
const TURN_MILLIS = 20;

/** Calls `tick` again and again, and at once while it says that it is not done. It gives the way to stop. */
export function keepTicking(tick: (isTimeUp: () => boolean) => boolean, log: Log): () => void {
  let next: NodeJS.Immediate | undefined;
  const turn = (): void => {
    const turnEnd = performance.now() + TURN_MILLIS;
    next = undefined;
    try {
      if (!tick(() => performance.now() >= turnEnd)) next = setImmediate(turn);
    } catch (error) {
      log.often('tick', `failed on what was due: ${(error as Error).stack}`);
    }
  };
  let last = { at: performance.now(), skipped: false };
  const timer = setInterval(() => {
    const at = performance.now();
    // Whatever held the timer up has also left events unread. They go first, or they would count as silence.
    last = { at, skipped: at - last.at > 2 * TICK_MILLIS && !last.skipped };
    if (!last.skipped) next ??= setImmediate(turn);
  }, TICK_MILLIS);
  return () => {
    clearInterval(timer);
    clearImmediate(next);
  };
}
