/** Finds the rollback step that follows a failure. Stock Salt's return does not say that a step ran by its `onfail`. */
import type { Baseline } from '../baselines/baselines.ts';
import { stepStatus } from '../progress/node-rows.ts';
import { isBad } from '../salt/verdict.ts';
import type { Failure } from './failures.ts';
import { nestedIn, type StepLocation } from './locations.ts';
import type { Rollback } from './views.ts';

const ROLLBACK_NAME = /(?<![a-z])(?:roll(?:ing|ed)?[ _.-]?back|back[ _.-]?out|revert|restore|undo|recover|downgrade)/i;

/** The rollback after the first failure of a run, if there is one. */
export function rollbackOf(
  first: Failure,
  locations: readonly StepLocation[],
  baselineOf: (name: string) => Baseline | undefined,
): Rollback | null {
  const failedIn = new Set([...first.above, first.step]);
  const candidates = locations.flatMap(({ step, run, above }) => {
    // A rollback is a later step of a run that the failure reached.
    if (failedIn.has(step) || !above.every((outer) => failedIn.has(outer))) return [];
    const failed = run.steps.find((other) => failedIn.has(other));
    if (!failed || run.steps.indexOf(step) < run.steps.indexOf(failed)) return [];

    const baseline = baselineOf(run.name);
    const usual = baseline?.steps.find(({ id }) => id === step.id);
    const status = stepStatus(step);
    const follows = run.steps.some(
      (other) => isBad(other.verdict?.result) && step.requires.some(({ spanId }) => spanId === other.spanId),
    );
    // An `onchanges` step does not run after a failure, so a conditional step that did run has `onfail`.
    const hasRun = status !== 'skip' && status !== 'waiting';
    const certain = hasRun && ((step.conditional === true && follows) || (step.named && usual?.onFailure === true));
    const isRoutine = (run.planned && !step.conditional) || (baseline?.proven === true && usual?.skipped === false);
    const names = [step.id, ...step.children.map(({ name }) => name)];
    const isNamed = !isRoutine && !ROLLBACK_NAME.test(run.name) && names.some((name) => ROLLBACK_NAME.test(name));
    if (!certain && !isNamed && !(hasRun && usual?.onFailure)) return [];
    const rank = 4 * Number(hasRun) + 2 * Number(isNamed) + Number(certain);
    return [{ rank, rollback: { step: step.id, ...nestedIn(above), status, certain } }];
  });
  return candidates.sort((a, b) => b.rank - a.rank)[0]?.rollback ?? null;
}
