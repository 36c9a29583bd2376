/** The one place that decides an outcome: of a state, a step, a node's part, a job and a run. */
import type { Cause } from './cause.ts';
import {
  causeOf,
  isFunctionError,
  isInterruption,
  isSshOutput,
  readable,
  shapeOf,
  sshErrorsIn,
  stateErrorsIn,
} from './error-text.ts';
import { failsWithFalse } from './functions.ts';
import { changesIn, innerRows, MAX_NESTING, mayRunStates } from './inner-states.ts';
import type { Omitted } from './saved-notes.ts';
import type { Scrubber } from './scrub.ts';
import type { StateRow } from './state-rows.ts';
import { type ErrorPolicy, stderrFields } from './stderr.ts';
import { isTruthy, mapOf, type SaltMap, textOf } from './values.ts';

/** The values of `salt.result`. */
export type Result = 'success' | 'failure' | 'skip' | 'no_return' | 'incomplete';

const RESULT_OF = {
  changed: 'success',
  unchanged: 'success',
  would_change: 'success',
  /** It succeeded, and says nothing of changes. */
  done: 'success',
  failed: 'failure',
  /** A requisite failed. */
  blocked: 'skip',
  /** Its `onfail` or `onchanges` did not call for it. */
  skipped: 'skip',
  never_answered: 'no_return',
  /** It went silent before Salt gave its verdict, or the input does not show that verdict. */
  unfinished: 'incomplete',
} as const satisfies Record<string, Result>;

/** A result in more detail: the values of `salt.outcome`. */
export type Outcome = keyof typeof RESULT_OF;

/** How something ended, and why if it did not end well. */
export interface Verdict {
  readonly result: Result;
  readonly outcome: Outcome;
  readonly cause?: Cause;
  readonly reason?: string;
  /** The last lines that a failed command wrote to stderr, where the settings opt them in. */
  readonly stderr?: string;
  /** A failed command wrote to stderr, and the settings do not opt that in. */
  readonly stderrOmitted?: boolean;
}

/** How many states of a run ended in each way. */
export type StateCounts = Record<'total' | 'changed' | 'failed' | 'blocked' | 'skipped' | 'would_change', number>;

const TRIMMED = 'VALUE_TRIMMED';
/** These functions return a command's stderr, mixed with its stdout or alone. */
const RETURNS_STDERR = /^cmd\.(?:run|shell|run_stderr)$/;

const COMPILE_ERRORS: (Cause | undefined)[] = ['render_error', 'pillar_error', 'exception', 'error'];

/** The minion refused the call: `state.disable` has turned it off, or its arguments are wrong. */
const NOT_TRIED = /^(?:Salt highstate run is disabled|The state file "|Passed invalid arguments)/;

/** Every field is there in every verdict. With a shape for each, V8 would compile all that reads them anew at each failure. */
function newVerdict(outcome: Outcome, cause?: Cause, reason?: string, more?: Partial<Verdict>): Verdict {
  return {
    result: RESULT_OF[outcome],
    outcome,
    cause,
    reason,
    stderr: more?.stderr,
    stderrOmitted: more?.stderrOmitted,
  };
}

const PLAIN = Object.fromEntries(
  Object.keys(RESULT_OF).map((outcome) => [outcome, newVerdict(outcome as Outcome)]),
) as Record<Outcome, Verdict>;

/** The verdict for an outcome that needs no explanation. */
export const plainVerdict = (outcome: Outcome): Verdict => PLAIN[outcome];

const failure = (cause: Cause, reason: string, more?: Partial<Verdict>): Verdict =>
  newVerdict('failed', cause, reason, more);

/** The input does not show how it ended. */
const unknown = (reason: string): Verdict => newVerdict('unfinished', 'unknown_result', reason);

/** The verdict for a node that Salt stopped waiting for. */
export const NO_RETURN: Verdict = newVerdict('never_answered', 'no_return', 'did not answer');

/** The verdict for a run, step or job that was given up. */
export const unfinished = (reason: string): Verdict => newVerdict('unfinished', 'timeout', reason);

/** The verdict for a batch that ended with nodes left, although none of those that it reached had failed. */
export const stoppedShort = (left: number): Verdict => unknown(`the batch did not reach ${left} of its nodes`);

/** The verdict for a node whose job somebody killed. */
export const killedBy = (user: string | undefined): Verdict =>
  newVerdict('never_answered', 'killed', user ? `killed by ${user}` : 'killed');

/** The verdict for a node that was still at work when its run was interrupted. */
export const INTERRUPTED_NODE: Verdict = newVerdict('never_answered', 'interrupted', 'the run was interrupted');

/** Whether a person stopped it, so that neither the minions nor the states are at fault. */
export const isStopped = ({ cause }: Verdict): boolean => cause === 'interrupted' || cause === 'killed';

/** Whether a state job that returned no states was not tried, because the minion was busy or states are disabled. */
export const wasRefused = ({ cause, reason }: Verdict): boolean =>
  cause === 'minion_busy' || NOT_TRIED.test(reason ?? '');

/** Whether a state job that returned no states failed on what it was to apply, and not because the minion was busy or refused it. */
export const failedToCompile = ({ result, cause, reason }: Verdict): boolean =>
  result === 'failure' && COMPILE_ERRORS.includes(cause) && !NOT_TRIED.test(reason ?? '');

/** Whether a result is one that a person has to look at. */
export const isBad = (result: Result | undefined): boolean =>
  result === 'failure' || result === 'no_return' || result === 'incomplete';

/** Judges a state, or a step, which is a state of an orchestration. */
export function stateOutcome(row: StateRow): Outcome {
  const { result } = row;
  if (result === null) return 'would_change';
  if (result !== true && !isTruthy(result)) {
    return row.commentStartsWith('One or more requisite failed') ? 'blocked' : 'failed';
  }
  if (row.changed) return 'changed';
  const wasSkipped = row.commentStartsWith('State was not run because') || row.commentStartsWith('Not called, mocked');
  return !row.ran || wasSkipped ? 'skipped' : 'unchanged';
}

/** The first failure among the states that a state ran itself, as `module.run` of `state.apply` does. */
function innerFailure(changes: SaltMap | undefined, scrubber: Scrubber, depth = 0): string | undefined {
  if (depth > MAX_NESTING) return undefined;
  const [first] = innerRows(changes)
    .filter((row) => stateOutcome(row) === 'failed')
    .sort((a, b) => Number(a.order) - Number(b.order));
  if (!first) return undefined;
  const { commands } = scrubber;
  const reason = innerFailure(changesIn(first), scrubber, depth + 1) ?? lastAttempt(commands.inComment(first));
  return `${commands.inRow(first).id}: ${reason}`;
}

/** A retried state lists its earlier attempts before the comment of the last. */
function lastAttempt(comment: string): string {
  const attempt = /Attempt \d+: Returned a result of /y;
  let start = 0;
  while (attempt.test(comment)) {
    const end = comment.indexOf('"\n', attempt.lastIndex);
    if (end < 0) break;
    start = attempt.lastIndex = end + 2;
  }
  return comment.slice(start);
}

/** The outcome of a state with its reason. `isStep` marks a `salt.*` state, whose comment may quote whole returns. */
export function stateVerdict(row: StateRow, policy: ErrorPolicy, isStep = false): Verdict {
  const outcome = stateOutcome(row);
  if (RESULT_OF[outcome] === 'success') return PLAIN[outcome];
  let comment = lastAttempt(policy.scrubber.commands.inComment(row));
  if (isStep && !comment.includes('Traceback')) comment = comment.split('\n', 1)[0]!;
  const changes = outcome === 'failed' ? changesIn(row) : undefined;
  if (changes && mayRunStates(row.key())) comment = innerFailure(changes, policy.scrubber) ?? comment;
  // "Command ... run" is all that `cmd.run` says of a failure.
  const exitCode = changes?.retcode;
  if (typeof exitCode === 'number' && exitCode !== 0) comment += ` (exit code ${exitCode})`;
  const reason = readable(comment, policy.scrubber) || 'Salt gave no reason';
  if (outcome !== 'failed') return newVerdict(outcome, undefined, reason);
  const cause = causeOf(comment) ?? (isStep ? 'failed_step' : 'failed_state');
  return failure(cause, reason, stderrFields(changes?.stderr, policy));
}

/** Judges a state run or an orchestration by its states. `firstFailed` is the earliest that failed or was blocked. */
export function statesVerdict(
  counts: StateCounts,
  firstFailed: { id: string; verdict: Verdict } | undefined,
  cause: 'failed_state' | 'failed_step',
): Verdict {
  if (firstFailed) {
    const more = counts.failed > 1 ? ` (and ${counts.failed - 1} more failed)` : '';
    const { id, verdict } = firstFailed;
    return failure(cause, `${id}: ${verdict.reason}${more}`, verdict);
  }
  return PLAIN[counts.would_change ? 'would_change' : counts.changed ? 'changed' : 'unchanged'];
}

/** Corrects the verdict on the states that a text output shows, by what it leaves out. */
export function withOmitted(shown: Verdict, omitted: Omitted | undefined, cause: Cause): Verdict {
  if (!omitted || shown.result === 'failure') return shown;
  if (omitted.failed > 0)
    return failure(cause, `the summary counts ${omitted.failed} failed, which the text does not show`);
  return omitted.cutOff ? unknown('the output is cut off before its result') : shown;
}

const unreachable = (stderr: unknown, scrubber: Scrubber): Verdict =>
  failure('unreachable', readable(sshErrorsIn(stderr), scrubber) || 'ssh failed with exit code 255');

/** Judges what a state function returned in place of states. Undefined leaves it to the exit code. */
function statelessVerdict(data: SaltMap, failed: boolean, scrubber: Scrubber): Verdict | undefined {
  const value = data.return;
  const errors = stateErrorsIn(value);
  if (errors) return failure(causeOf(errors) ?? 'error', readable(errors, scrubber));
  const reason = `Salt returned ${shapeOf(value)} in place of states`;
  // A list of texts is how a state function returns errors, whatever its exit code.
  if (Array.isArray(value) && textOf(value[0]) !== undefined) return failure('error', reason);
  if (failed) return undefined;
  if (value === TRIMMED) return data.retcode === 0 ? undefined : unknown('Salt trimmed the return');
  return data.retcode === 0 && mapOf(value) ? undefined : unknown(reason);
}

/**
 * Judges a return that holds no states: by the return first, then `retcode`, then `success`.
 * `runsStates` says that states were expected.
 */
export function returnVerdict(data: SaltMap, runsStates: boolean, policy: ErrorPolicy): Verdict {
  const { scrubber } = policy;
  const value = data.return;
  const retcode = worstRetcode(data.retcode);
  const failed =
    retcode !== 0 ||
    data.success === false ||
    (mapOf(data.success) !== undefined && someValue(data.success, (ok) => ok === false)) ||
    // A minion makes its exit code from `result`, but some stores do not keep the code.
    (data.retcode === undefined && mapOf(value)?.result === false);
  if (failed && isInterruption(textOf(value) ?? '')) return failure('interrupted', 'interrupted');
  // On the bus, salt-ssh gives ssh's error as the return, and on 3006 with no result. A minion's `cmd.run` has both.
  const isFromSsh = runsStates || (data.retcode === undefined && data.success === undefined);
  if (isFromSsh && textOf(value)?.startsWith('ssh: ')) return unreachable(value, scrubber);
  const stateless = runsStates ? statelessVerdict(data, failed, scrubber) : undefined;
  if (stateless) return stateless;
  if (value === false && failsWithFalse(textOf(data.fun) ?? '')) return failure('error', 'returned false');
  if (!failed) return PLAIN.done;

  const map = value === undefined ? data : mapOf(value);
  if (retcode === 255 && isSshOutput(map)) return unreachable(map?.stderr, scrubber);
  // A function's output is never a reason: only the errors that Salt itself words, and the comment on a false result.
  const text = textOf(value) ?? '';
  if (isFunctionError(text) || (data.out === 'nested' && text.startsWith('ERROR'))) {
    return failure(causeOf(text) ?? 'error', readable(text, scrubber));
  }
  const comment = map?.result === false ? readable(textOf(map.comment) ?? '', scrubber) : '';
  if (!retcode) return failure('error', comment || 'Salt reported a failure');
  const reason = comment ? `${comment} (exit code ${retcode})` : `exit code ${retcode}`;
  const stderr = RETURNS_STDERR.test(textOf(data.fun) ?? '') ? text : map?.stderr;
  return failure('exit_code', reason, stderrFields(stderr, policy));
}

/** A runner or wheel function that raises `TypeError` returns that with its usage, and Salt calls it a success. */
export function badArgumentsVerdict(value: unknown, { scrubber }: ErrorPolicy): Verdict | undefined {
  const text = textOf(value)?.trimStart();
  if (!text?.startsWith('Passed invalid arguments: ')) return undefined;
  return failure('error', readable(text.split('\n', 1)[0]!, scrubber));
}

/** In a real run, what was changed counts for more than what a state or step with its own `test: True` would change. */
export const withRealChanges = (verdict: Verdict, dry: boolean, hasChanges: () => boolean): Verdict =>
  verdict.outcome === 'would_change' && !dry && hasChanges() ? PLAIN.changed : verdict;

/** Judges a job by its nodes, or a step that Salt has not judged by its jobs. `whole` reads like "12 nodes". */
export function combinedVerdict(parts: readonly { name: string; verdict: Verdict }[], whole: string): Verdict {
  for (const result of ['failure', 'no_return', 'incomplete'] as const) {
    const bad = parts.filter((part) => part.verdict.result === result);
    if (!bad[0]) continue;
    // A node that was stopped on purpose must not hide one that went missing.
    const { name, verdict } = bad.find((part) => !isStopped(part.verdict)) ?? bad[0];
    const more = bad.length > 1 ? ` (and ${bad.length - 1} more of ${whole})` : '';
    return newVerdict(verdict.outcome, verdict.cause, `${name}: ${verdict.reason}${more}`, verdict);
  }
  const outcomes = ['would_change', 'changed', 'unchanged'] as const;
  return PLAIN[outcomes.find((outcome) => parts.some((part) => part.verdict.outcome === outcome)) ?? 'done'];
}

/** The verdict for a node that only a step's comment calls failed. */
export const FAILED_BY_COMMENT: Verdict = failure('failed_node', "named as failed in its step's comment");

/** A job of several functions has a retcode for each. */
function worstRetcode(value: unknown): number {
  if (typeof value === 'number') return value;
  const codes = Array.isArray(value) ? (value as unknown[]) : Object.values(mapOf(value) ?? {});
  return codes.find((code): code is number => typeof code === 'number' && code !== 0) ?? 0;
}

const someValue = (value: unknown, test: (item: unknown) => boolean): boolean =>
  Object.values(mapOf(value) ?? {}).some(test);
