/** Finds the rollback step that follows a failure. */
import { stepStatus } from '../progress/node-rows.ts';
import { rollbackSigns } from '../progress/rollbacks.ts';
import type { Failure } from './failures.ts';
import { nestedIn, type StepLocation } from './locations.ts';
import type { Rollback } from './views.ts';

/** The rollback after the first failure of a run, if there is one. */
export function rollbackOf(first: Failure, locations: readonly StepLocation[]): Rollback | null {
  const failedIn = new Set([...first.above, first.step]);
  const candidates = locations.flatMap(({ step, run, above }) => {
    // A rollback is a later step of a run that the failure reached.
    if (failedIn.has(step) || !above.every((outer) => failedIn.has(outer))) return [];
    const failed = run.steps.find((other) => failedIn.has(other));
    if (!failed || run.steps.indexOf(step) < run.steps.indexOf(failed)) return [];

    const signs = rollbackSigns(step, run);
    if (!signs) return [];
    const { hasRun, named, certain } = signs;
    const rank = 4 * Number(hasRun) + 2 * Number(named) + Number(certain);
    return [{ rank, rollback: { step: step.id, ...nestedIn(above), status: stepStatus(step), certain } }];
  });
  return candidates.sort((a, b) => b.rank - a.rank)[0]?.rollback ?? null;
}
