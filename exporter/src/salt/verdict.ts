/** The one place that decides an outcome: of a state, a step, a node's part, a job and a run. */
import type { Scrubber } from './scrub.ts';
import type { StateRow } from './state-rows.ts';
import { isTruthy, mapOf, namesOf, type SaltMap, textOf } from './values.ts';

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
  /** It went silent before Salt gave its verdict. */
  unfinished: 'incomplete',
} as const satisfies Record<string, Result>;

/** A result in more detail: the values of `salt.outcome`. */
export type Outcome = keyof typeof RESULT_OF;

/** The kind of a failure: the values of `error.type`. */
export type Cause =
  | 'failed_state'
  | 'failed_step'
  | 'failed_node'
  | 'render_error'
  | 'pillar_error'
  | 'minion_busy'
  | 'no_minions'
  | 'unknown_function'
  | 'exception'
  | 'exit_code'
  | 'unreachable'
  | 'no_return'
  | 'timeout'
  | 'error';

/** How something ended, and why if it did not end well. */
export interface Verdict {
  readonly result: Result;
  readonly outcome: Outcome;
  readonly cause?: Cause;
  readonly reason?: string;
}

/** How many states of a run ended in each way. */
export type StateCounts = Record<'total' | 'changed' | 'failed' | 'blocked' | 'skipped' | 'would_change', number>;

const MAX_REASON_LENGTH = 500;
const TRIMMED = 'VALUE_TRIMMED';

const PLAIN = Object.fromEntries(
  Object.entries(RESULT_OF).map(([outcome, result]) => [outcome, { result, outcome }]),
) as Record<Outcome, Verdict>;

/** The verdict for an outcome that needs no explanation. */
export const plainVerdict = (outcome: Outcome): Verdict => PLAIN[outcome];

const failure = (cause: Cause, reason: string): Verdict => ({ ...PLAIN.failed, cause, reason });

/** The verdict for a node that Salt stopped waiting for. */
export const NEVER_ANSWERED: Verdict = { ...PLAIN.never_answered, cause: 'no_return', reason: 'did not answer' };

/** The verdict for a run, step or job that was given up. */
export const unfinished = (reason: string): Verdict => ({ ...PLAIN.unfinished, cause: 'timeout', reason });

/** Whether a result is one that a person has to look at. */
export const isBad = (result: Result | undefined): boolean =>
  result === 'failure' || result === 'no_return' || result === 'incomplete';

/** Judges a state, or a step, which is a state of an orchestration. */
export function stateOutcome(row: StateRow): Outcome {
  if (row.result === null) return 'would_change';
  if (row.result !== true && !isTruthy(row.result)) {
    return row.commentStartsWith('One or more requisite failed') ? 'blocked' : 'failed';
  }
  if (row.changed) return 'changed';
  return !row.ran || row.commentStartsWith('State was not run because') ? 'skipped' : 'unchanged';
}

/** The outcome of a state with its reason. `isStep` marks a `salt.*` state, whose comment may quote whole returns. */
export function stateVerdict(row: StateRow, scrubber: Scrubber, isStep = false): Verdict {
  const outcome = stateOutcome(row);
  if (RESULT_OF[outcome] === 'success') return PLAIN[outcome];
  // A retried state lists its earlier attempts before the comment of the last.
  let comment = row.comment().replace(/^(?:Attempt \d+: Returned a result of [\s\S]*?"\n)+/, '');
  if (isStep && !comment.includes('Traceback')) comment = comment.split('\n', 1)[0]!;
  // "Command ... run" is all that `cmd.run` says of a failure.
  const exitCode = outcome === 'failed' ? mapOf(row.fields().changes)?.retcode : undefined;
  if (typeof exitCode === 'number' && exitCode !== 0) comment += ` (exit code ${exitCode})`;
  const reason = readable(comment, scrubber) || 'Salt gave no reason';
  if (outcome !== 'failed') return { ...PLAIN[outcome], reason };
  return failure(causeOf(comment) ?? (isStep ? 'failed_step' : 'failed_state'), reason);
}

/** Judges a state run or an orchestration by its states. `firstFailed` is the earliest that failed or was blocked. */
export function statesVerdict(
  counts: StateCounts,
  firstFailed: { id: string; verdict: Verdict } | undefined,
  cause: 'failed_state' | 'failed_step',
): Verdict {
  if (firstFailed) {
    const more = counts.failed > 1 ? ` (and ${counts.failed - 1} more failed)` : '';
    return failure(cause, `${firstFailed.id}: ${firstFailed.verdict.reason}${more}`);
  }
  return PLAIN[counts.would_change ? 'would_change' : counts.changed ? 'changed' : 'unchanged'];
}

/**
 * Judges a return that holds no states: by the return first, then `retcode`, then `success`.
 * `runsStates` says that states were expected, so that text in their place is an error.
 */
export function returnVerdict(data: SaltMap, runsStates: boolean, scrubber: Scrubber): Verdict {
  const value = data.return;
  const isText = Array.isArray(value) || textOf(value) !== undefined;
  if (runsStates && isText && value !== TRIMMED) {
    const text = namesOf(value).join('\n');
    return failure(causeOf(text) ?? 'error', readable(text, scrubber) || 'Salt returned no states');
  }
  const retcode = worstRetcode(data.retcode);
  const succeeded = data.success !== false && !(mapOf(data.success) && someValue(data.success, (ok) => ok === false));
  if (!retcode && succeeded) return PLAIN.done;

  // salt-ssh reports a host that it could not reach with ssh's own output and no return.
  const ssh = value === undefined ? data : mapOf(value);
  if (retcode === 255 && ssh && 'stderr' in ssh) {
    return failure('unreachable', readable(textOf(ssh.stderr) ?? '', scrubber) || 'ssh failed');
  }
  // A function's output is never a reason: only the errors that Salt itself words are.
  const text = textOf(value) ?? '';
  if (SALTS_OWN_ERROR.test(text) || (data.out === 'nested' && text.startsWith('ERROR'))) {
    return failure(causeOf(text) ?? 'error', readable(text, scrubber));
  }
  return retcode ? failure('exit_code', `exit code ${retcode}`) : failure('error', 'Salt reported a failure');
}

/** Judges a job by its nodes, or a step that Salt has not judged by its jobs. `whole` reads like "12 nodes". */
export function combinedVerdict(parts: readonly { name: string; verdict: Verdict }[], whole: string): Verdict {
  for (const result of ['failure', 'no_return', 'incomplete'] as const) {
    const bad = parts.filter((part) => part.verdict.result === result);
    if (!bad[0]) continue;
    const { name, verdict } = bad[0];
    const more = bad.length > 1 ? ` (and ${bad.length - 1} more of ${whole})` : '';
    return { ...verdict, reason: `${name}: ${verdict.reason}${more}` };
  }
  const outcomes = ['would_change', 'changed', 'unchanged'] as const;
  return PLAIN[outcomes.find((outcome) => parts.some((part) => part.verdict.outcome === outcome)) ?? 'done'];
}

/** The verdict for a node that only a step's comment calls failed. */
export const FAILED_BY_COMMENT: Verdict = failure('failed_node', "named as failed in its step's comment");

const SALTS_OWN_ERROR =
  /^(?:'[\w.]+' is not available|The minion function caused an exception|Passed invalid arguments to|Exception occurred in (?:runner|wheel)|ERROR executing '|Unhandled exception running|Command required for ')/;

const CAUSES: [RegExp, Cause][] = [
  [/^Pillar failed to render|^Failed to compile pillar/, 'pillar_error'],
  [
    /^Rendering SLS|^No matching sls|^Detected conflicting IDs|^(?:ID|State|SLS) '.*' (?:in SLS|is not)/,
    'render_error',
  ],
  [/is running as PID|is active as PID|^Another state run/, 'minion_busy'],
  [/^No minions (?:returned|responded|matched)/, 'no_minions'],
  [/^'[\w.]+' is not available/, 'unknown_function'],
  [/Traceback \(most recent call last\)|^Unhandled exception|^Exception occurred/, 'exception'],
];

const causeOf = (text: string): Cause | undefined => CAUSES.find(([pattern]) => pattern.test(text))?.[1];

/** The part of an error that a person needs, without the parts that repeat arguments, templates or the environment. */
function readable(text: string, scrubber: Scrubber): string {
  const short = text
    .replace(/\n+---\n[\s\S]*?(?:\n---(?=\n|$)|$)/g, '')
    .replace(/Unable to run command '[\s\S]*?' with the context '[\s\S]*', reason:/, 'Unable to run command:')
    .replace(/Traceback \(most recent call last\):\n(?:[ \t].*\n|\n)*/g, '')
    .trim();
  return scrubber.scrub(short, MAX_REASON_LENGTH).replace(/\s*\n\s*/g, ' ');
}

/** A job of several functions has a retcode for each. */
function worstRetcode(value: unknown): number {
  if (typeof value === 'number') return value;
  const codes = Array.isArray(value) ? (value as unknown[]) : Object.values(mapOf(value) ?? {});
  return codes.find((code): code is number => typeof code === 'number' && code !== 0) ?? 0;
}

const someValue = (value: unknown, test: (item: unknown) => boolean): boolean =>
  Object.values(mapOf(value) ?? {}).some(test);
