import { isNoReturnText } from './error-text.ts';
import type { MinionReturn, RunReport, State, StepReport } from './facts.ts';
import { asStateTable } from './fast-path/minion-events.ts';
import { packageContents } from './packages.ts';
import type { Policy } from './policy.ts';
import { omittedFrom } from './saved-notes.ts';
import { type StateRow, stateRows } from './state-rows.ts';
import { tableOf } from './state-table.ts';
import { describeState, inRunOrder, judgeStates, placeRows, readMinionReturn } from './states.ts';
import { mapOf, nameOf, type SaltMap, valueAtPath } from './values.ts';
import {
  badArgumentsVerdict,
  FAILED_BY_COMMENT,
  NO_RETURN,
  plainVerdict,
  returnVerdict,
  withOmitted,
} from './verdict.ts';

/** Whether stock Salt announces a step of this function. Any other runs on the master without an event. */
export const isAnnounced = (stepFunction: string): boolean =>
  /^salt\.(?:state|function|runner|wheel)$/.test(stepFunction);

/** An orchestration returns `{data: {<the master's id>: steps}}`, or on a render error a list in place of the steps. */
export function stepsIn(value: unknown): unknown {
  const data = mapOf(mapOf(value)?.data);
  const entries = data && Object.entries(data).filter(([key]) => key !== 'retcode');
  return entries?.length === 1 ? entries[0]![1] : value;
}

/** The minions that a step's comment lists after these words. */
function listedAfter(comment: string, words: string): string[] {
  const start = comment.lastIndexOf(words);
  if (start < 0) return [];
  const rest = comment.slice(start + words.length);
  const end = rest.search(/(?<!,) |[^\S ]|,(?! [^\s,])/);
  return (end < 0 ? rest : rest.slice(0, end))
    .split(', ')
    .map((node, index, all) => (index === all.length - 1 && !words.endsWith(': ') ? node.replace(/\.$/, '') : node));
}

/** A step's `changes` copy the returns of its minions, but for those that changed nothing, which its comment lists. */
function copiedReturns(row: StateRow, step: State, policy: Policy): Map<string, MinionReturn> {
  const returns = new Map<string, MinionReturn>();
  const isStateRun = step.function === 'salt.state';
  if (!isStateRun && step.function !== 'salt.function') return returns;
  const comment = row.comment();
  const failed = new Set(listedAfter(comment, 'failed on minions: '));
  for (const [node, value] of Object.entries(mapOf(valueAtPath(row.fields(), 'changes.ret')) ?? {})) {
    if (isStateRun) {
      returns.set(
        node,
        value === false || isNoReturnText(value)
          ? { verdict: NO_RETURN }
          : readMinionReturn({ return: asStateTable(value, policy.states) }, true, policy.ofNode(node)),
      );
    } else {
      const contents = packageContents(step.name, value, null, policy.ofNode(node));
      returns.set(node, {
        verdict: failed.has(node) ? FAILED_BY_COMMENT : plainVerdict('done'),
        ...(contents && { contents }),
      });
    }
  }
  for (const node of listedAfter(comment, 'No changes made to ')) {
    returns.set(node, { verdict: plainVerdict('unchanged') });
  }
  for (const node of failed) if (node && !returns.has(node)) returns.set(node, { verdict: FAILED_BY_COMMENT });
  return returns;
}

function reportStep(row: StateRow, key: string, state: State, policy: Policy): StepReport {
  const fields = row.fields();
  return {
    ...state,
    key,
    jid: nameOf(fields.__jid__),
    returns: () => copiedReturns(row, state, policy),
    nested: () => {
      const value = state.function === 'salt.runner' ? valueAtPath(fields, 'changes.return') : undefined;
      return mapOf(value)?.outputter === 'highstate' ? readRunReport({ return: value }, true, policy) : undefined;
    },
  };
}

/** Reads the return of a runner or wheel job. */
export function readRunReport(data: SaltMap, isOrchestration: boolean, policy: Policy): RunReport {
  const value = isOrchestration ? stepsIn(data.return) : data.return;
  const found = isOrchestration ? stateRows(value) : undefined;
  if (!found) {
    const retcode = data.retcode ?? (isOrchestration ? mapOf(data.return)?.retcode : undefined);
    const verdict =
      badArgumentsVerdict(value, policy) ?? returnVerdict({ ...data, return: value, retcode }, isOrchestration, policy);
    return { verdict, steps: () => [] };
  }
  const rows = inRunOrder(found);
  return {
    verdict: withOmitted(
      judgeStates(tableOf(rows, policy.states), 'failed_step', policy),
      omittedFrom(value),
      'failed_step',
    ),
    steps: (notBefore, end) => {
      const keys = policy.steps.ofRun(rows.map((row) => row.key()));
      return placeRows(rows, notBefore, end).map((time, index) =>
        reportStep(rows[index]!, keys[index]!, describeState(rows[index]!, index, time, policy), policy),
      );
    },
  };
}
