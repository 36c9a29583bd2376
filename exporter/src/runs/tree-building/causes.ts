/** Salt blames a step's minions when somebody has interrupted the run or killed a job. This names the real cause. */
import { isBad, isStopped, type Verdict } from '../../salt/verdict.ts';

/** A failed step's or run's verdict, with the cause of the first failure below it if a person caused that. */
export function withCauseOf(own: Verdict | undefined, below: Verdict | undefined, name?: string): Verdict | undefined {
  if (!own || !below || !isBad(own.result) || isStopped(own) || !isStopped(below)) return own;
  return { ...own, cause: below.cause, reason: name === undefined ? below.reason : `${name}: ${below.reason}` };
}
