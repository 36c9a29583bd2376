/** Tells a rollback from other steps. Stock Salt's return does not say that a step ran by its `onfail`. */
import { isBad } from '../salt/verdict.ts';
import type { RunTree, StepTree } from '../trees/tree.ts';

const ROLLBACK_NAME = /(?<![a-z])(?:roll(?:ing|ed)?[ _.-]?back|back[ _.-]?out|revert|restore|undo|recover|downgrade)/i;

/** What suggests that a step is a rollback. */
export interface RollbackSigns {
  hasRun: boolean;
  /** Its ID, or what it runs, is named like one, and it does not run when all goes well. */
  named: boolean;
  /** It ran by its `onfail`. */
  certain: boolean;
}

/** The signs of a step that comes after a failed one. Undefined if it is no rollback. */
export function rollbackSigns(step: StepTree, run: RunTree): RollbackSigns | undefined {
  const hasRun = !step.waiting && step.verdict?.result !== 'skip';
  const follows = run.steps.some(
    (other) => isBad(other.verdict?.result) && step.requires.some(({ spanId }) => spanId === other.spanId),
  );
  // An `onchanges` step does not run after a failure, so a conditional step that did run has `onfail`.
  const certain = hasRun && ((step.conditional === true && follows) || (step.named && step.onFailure === true));
  const isRoutine = (run.planned && !step.conditional) || step.onFailure === false;
  const names = [step.id, ...step.children.map(({ name }) => name)];
  const named = !isRoutine && !ROLLBACK_NAME.test(run.name) && names.some((name) => ROLLBACK_NAME.test(name));
  return certain || named || (hasRun && step.onFailure) ? { hasRun, named, certain } : undefined;
}

/** Whether a step that comes after a failed one puts nodes back. An `onfail` step may as well only send a message. */
export function revertsNodes(step: StepTree, run: RunTree): boolean {
  const signs = rollbackSigns(step, run);
  const appliesStates = step.children.some((child) => child.kind === 'orchestration' || child.call.runsStates);
  return !!signs?.hasRun && (signs.named || appliesStates);
}
