import { type Micros, parseDuration, parseTimeOfDay, placeOnMasterClock, SECOND } from './clock.ts';
import type { Answer, State, StateAllowance } from './facts.ts';
import type { Policy } from './policy.ts';
import { splitStateKey, type StateRow, stateRows } from './state-rows.ts';
import { mapOf, type SaltMap } from './values.ts';
import { type Outcome, returnVerdict, type StateCounts, stateOutcome, statesVerdict, stateVerdict } from './verdict.ts';

/** A state that takes this long is worth a span even if it changed nothing. */
const SLOW: Micros = SECOND;
const TIER = 1e15;

/** How much a state tells: failures most, then slow and changed states, then the rest, each by its length. */
export function interest(outcome: Outcome, duration: Micros): number {
  if (outcome === 'failed') return 3 * TIER;
  if (duration >= SLOW || outcome === 'changed' || outcome === 'would_change') return 2 * TIER + duration;
  return (outcome === 'blocked' ? TIER : 0) + duration;
}

/** Whether an `interest` is that of a failed, slow or changed state. */
export const isTelling = (score: number): boolean => score >= 2 * TIER;

/** The rows in the order that they ran, which a map that was sorted or stored no longer has. */
export function inRunOrder(rows: StateRow[]): StateRow[] {
  const position = (row: StateRow): number => (typeof row.order === 'number' ? row.order : Number.MAX_SAFE_INTEGER);
  const isSorted = rows.every((row, index) => index === 0 || position(rows[index - 1]!) <= position(row));
  return isSorted ? rows : rows.toSorted((a, b) => position(a) - position(b));
}

/** Counts the states by outcome, and finds the first that failed, or else the first that was blocked. */
export function tally(rows: StateRow[]): { counts: StateCounts; outcomes: Outcome[]; culprit: StateRow | undefined } {
  const counts: StateCounts = { total: rows.length, changed: 0, failed: 0, blocked: 0, skipped: 0, would_change: 0 };
  const outcomes = rows.map(stateOutcome);
  for (const outcome of outcomes) if (outcome !== 'unchanged') counts[outcome as keyof StateCounts]++;
  const culprit =
    counts.failed || counts.blocked ? rows[outcomes.indexOf(counts.failed ? 'failed' : 'blocked')] : undefined;
  return { counts, outcomes, culprit };
}

/** Describes a state, as yet without its time. */
export function describeState(row: StateRow, fields: SaltMap, index: number, policy: Policy): State {
  const key = splitStateKey(row.key());
  return {
    id: policy.name(fields.__id__ ?? key.id) ?? '',
    name: policy.name(fields.name ?? key.name) ?? '',
    function: policy.name(key.function)!,
    sls: policy.name(fields.__sls__),
    order: index,
    start: 0,
    end: 0,
    timed: parseDuration(row.duration) !== undefined,
    verdict: stateVerdict(row, policy.scrubber, key.function.startsWith('salt.')),
    changes: policy.pick(fields.changes, policy.settings.exportChanges),
  };
}

/** Describes the rows at these positions, and places them on the master's clock. */
export function placeStates(
  rows: StateRow[],
  positions: number[],
  notBefore: Micros | undefined,
  end: Micros,
  policy: Policy,
): State[] {
  const states: State[] = [];
  const timings = positions.map((position) => {
    const row = rows[position]!;
    const fields = row.fields();
    states.push(describeState(row, fields, position, policy));
    return { timeOfDay: parseTimeOfDay(fields.start_time), duration: parseDuration(row.duration) };
  });
  placeOnMasterClock(timings, notBefore, end).forEach((interval, index) => Object.assign(states[index]!, interval));
  return states;
}

/** The positions of the states to keep. */
function choose(rows: StateRow[], outcomes: Outcome[], keep: StateAllowance): Set<number> {
  const failed: number[] = [];
  const best: { position: number; score: number }[] = [];
  const keepsAll = rows.length <= keep.others;
  outcomes.forEach((outcome, position) => {
    if (outcome === 'failed') {
      if (failed.length < keep.failed) failed.push(position);
      return;
    }
    const score = keepsAll ? 0 : interest(outcome, parseDuration(rows[position]!.duration) ?? 0);
    if (best.length >= keep.others && score <= (best.at(-1)?.score ?? Infinity)) return;
    best.splice(best.findLastIndex((other) => other.score >= score) + 1, 0, { position, score });
    if (best.length > keep.others) best.pop();
  });
  return new Set([...failed, ...best.map(({ position }) => position)]);
}

function stateAnswer(unordered: StateRow[], policy: Policy): Answer {
  const rows = inRunOrder(unordered);
  const { counts, outcomes, culprit } = tally(rows);
  return {
    verdict: statesVerdict(counts, culprit && describeState(culprit, culprit.fields(), 0, policy), 'failed_state'),
    counts,
    mark: () => parseTimeOfDay(rows[0]?.fields().start_time),
    states: (keep, notBefore, end) => {
      if (rows.length === 0) return { start: notBefore ?? end, end, kept: [] };
      const chosen = choose(rows, outcomes, keep);
      // The first and the last state fix where the rest lie, whether or not they are kept.
      const positions = [...new Set([0, ...chosen, rows.length - 1])].sort((a, b) => a - b);
      const states = placeStates(rows, positions, notBefore, end, policy);
      const start = states.reduce((least, state) => Math.min(least, state.start), end);
      const last = states.reduce((most, state) => Math.max(most, state.end), start);
      return { start, end: last, kept: states.filter((state) => chosen.has(state.order)) };
    },
  };
}

/** The states in the return of a job of several functions, which has one entry for each. */
function rowsOfSeveral(value: unknown): StateRow[] | undefined {
  const returns: unknown[] = Array.isArray(value) ? value : Object.values(mapOf(value) ?? {});
  const rows = returns.flatMap((item) => stateRows(item) ?? []);
  return rows.length > 0 ? rows : undefined;
}

/** Reads a minion's return. `runsStates` says that its function is one that returns states. */
export function readAnswer(data: SaltMap, runsStates: boolean, policy: Policy): Answer {
  const rows = runsStates ? stateRows(data.return) : Array.isArray(data.fun) ? rowsOfSeveral(data.return) : undefined;
  if (!rows) return { verdict: returnVerdict(data, runsStates, policy.scrubber) };
  const answer = stateAnswer(rows, policy);
  if (answer.verdict.result === 'failure') return answer;
  // The states are the better witness. The retcode counts where there are none, or other functions beside them.
  const byCode = rows.length === 0 || !runsStates ? returnVerdict(data, false, policy.scrubber) : undefined;
  return byCode?.result === 'failure' ? { ...answer, verdict: byCode } : answer;
}
