import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Steps } from './lockstep.ts';

/** When there is much to do at once, the sources and the HTTP server get a turn this often. */
const TURN_MILLIS = 20;

/** Does some of a piece of work, and says whether that was the last of it. */
export type SomeWork = (isTimeUp: () => boolean) => boolean;

/** Lets `work` have one turn. */
export function takeTurn(work: SomeWork): boolean {
  const end = performance.now() + TURN_MILLIS;
  return work(() => performance.now() >= end);
}

/** Makes a function to await in a long loop, which lets others have their turns. */
export function breather(): () => Promise<void> {
  let last = performance.now();
  return async () => {
    if (performance.now() - last < TURN_MILLIS) return;
    await nextTurn();
    last = performance.now();
  };
}

/** Does all of `work`, and lets others have their turns in between. */
export async function inTurns(work: SomeWork): Promise<void> {
  while (!takeTurn(work)) await nextTurn();
}

/** Takes all the steps, and lets others have their turns in between. */
export async function stepsInTurns<Result>(steps: Steps<Result>): Promise<Result> {
  for (let end = performance.now() + TURN_MILLIS; ;) {
    const step = steps.next();
    if (step.done) return step.value;
    if (performance.now() >= end) end = await nextTurn().then(() => performance.now() + TURN_MILLIS);
  }
}
