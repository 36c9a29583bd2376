import { type Interval, type Micros, stateDuration, placeOnMasterClock, SECOND } from './clock.ts';
import { stateOf } from './columns.ts';
import type { MinionReturn, State, StateColumns } from './facts.ts';
import type { ReportedNames } from './known-states.ts';
import type { Policy } from './policy.ts';
import { accountOf, readColumns, returnedNames } from './read-columns.ts';
import { type Omitted, omittedFrom } from './saved-notes.ts';
import { isRenamed, positionOf, type StateRow, stateRows } from './state-rows.ts';
import { StateTable, tableOf } from './state-table.ts';
import { mapOf, type SaltMap } from './values.ts';
import { type Outcome, returnVerdict, stateOutcome, statesVerdict, type Verdict, withOmitted } from './verdict.ts';

/** A state that takes this long gets a span even if it changed nothing. */
export const SLOW: Micros = SECOND;
const TIER = 1e15;

/** A state's priority for a span: failures first, then slow and changed states, then the rest, each by its length. */
export function interest(outcome: Outcome, duration: Micros): number {
  if (outcome === 'failed') return 3 * TIER;
  if (duration >= SLOW || outcome === 'changed' || outcome === 'would_change') return 2 * TIER + duration;
  return (outcome === 'blocked' ? TIER : 0) + duration;
}

/** Whether an `interest` is that of a failed, slow or changed state. */
export const isTelling = (score: number): boolean => score >= 2 * TIER;

/** The rows in the order that they ran, which a map that was sorted or stored no longer has. */
export const inRunOrder = (rows: StateRow[]): StateRow[] => rows.toSorted((a, b) => positionOf(a) - positionOf(b));

/** Judges states that ran together. A failure's reason is that of the first that failed, or else was blocked. */
export function judgeStates(table: StateTable, cause: 'failed_state' | 'failed_step', policy: Policy): Verdict {
  const { counts, kept, known } = table;
  if (!counts.failed && !counts.blocked) return statesVerdict(counts, undefined, cause);
  const { index, row } = kept.find((each) => stateOutcome(each.row) === (counts.failed ? 'failed' : 'blocked'))!;
  const { sharesId } = policy.states.listFor(known, policy).list.states[index]!;
  const culprit = describeState(row, index, { start: 0, end: 0 }, policy, sharesId);
  return statesVerdict(counts, { id: stateLabel(culprit), verdict: culprit.verdict }, cause);
}

function readNames(row: StateRow, policy: Policy): ReportedNames {
  const known = policy.states.of(row);
  const clean = policy.states.scrubbed(known, policy);
  const { id, name } = isRenamed(row, known) ? returnedNames(row, known, policy) : clean;
  return {
    known,
    names: { sls: clean.sls, id, function: clean.function, name },
    version: policy.scrubber.common.version,
  };
}

/** Every node reports the same states. The keys of `changes`, and a node's own secrets, can make their names differ. */
function namesOfRow(row: StateRow, policy: Policy): ReportedNames {
  if (row.changed || policy.scrubber.own) return readNames(row, policy);
  const { byResult } = policy.states;
  const met = row.findByResult(byResult) ?? byResult.keep(readNames(row, policy));
  return met.version === policy.scrubber.common.version ? met : Object.assign(met, readNames(row, policy));
}

/** Describes a state by itself, as a step or a progress event needs. `index` is its position in its run. */
export function describeState(row: StateRow, index: number, time: Interval, policy: Policy, sharesId = false): State {
  const { known, names } = namesOfRow(row, policy);
  const timed = stateDuration(row.duration) !== undefined;
  return stateOf(names, names, sharesId, index, time, timed, accountOf(row, known, policy));
}

/** What people know a state by: its ID, and its name too where `names:` gives several states that ID. */
export const stateLabel = ({ id, name, sharesId }: State): string => (sharesId ? `${id} (${name})` : id);

/** When each of these rows ran, on the master's clock. */
export function placeRows(rows: StateRow[], notBefore: Micros | undefined, end: Micros): Interval[] {
  const timings = rows.map((row) => ({ timeOfDay: row.timeOfDay(), duration: stateDuration(row.duration) }));
  return placeOnMasterClock(timings, notBefore, end);
}

function readStates(table: StateTable, omitted: Omitted | undefined, policy: Policy): MinionReturn {
  const { counts } = table;
  const firstStart = table.starts[0];
  let columns: StateColumns | undefined;
  const partial = !!omitted && (omitted.states > 0 || omitted.cutOff);
  return {
    verdict: withOmitted(judgeStates(table, 'failed_state', policy), omitted, 'failed_state'),
    counts: omitted
      ? { ...counts, total: counts.total + omitted.states, failed: counts.failed + omitted.failed }
      : counts,
    columns: (notBefore, end) => (columns ??= readColumns(table, partial, policy, notBefore, end)),
    fingerprint: () => (Number.isNaN(firstStart) ? undefined : firstStart),
  };
}

/** The states in the return of a job of several functions, which has one entry for each. */
function rowsOfSeveral(value: unknown): StateRow[] | undefined {
  const returns: unknown[] = Array.isArray(value) ? value : Object.values(mapOf(value) ?? {});
  const rows = returns.flatMap((item) => stateRows(item) ?? []);
  return rows.length > 0 ? rows : undefined;
}

function tableIn(data: SaltMap, runsStates: boolean, policy: Policy): StateTable | undefined {
  if (runsStates && data.return instanceof StateTable) return data.return;
  const rows = runsStates ? stateRows(data.return) : Array.isArray(data.fun) ? rowsOfSeveral(data.return) : undefined;
  return rows && tableOf(rows, policy.states);
}

/** Reads a minion's return. `runsStates` says that its function is one that returns states. */
export function readMinionReturn(data: SaltMap, runsStates: boolean, policy: Policy): MinionReturn {
  const table = tableIn(data, runsStates, policy);
  if (!table) return { verdict: returnVerdict(data, runsStates, policy) };
  const returned = readStates(table, omittedFrom(data.return), policy);
  if (returned.verdict.result !== 'success') return returned;
  // The states decide. The retcode counts where there are none, or other functions beside them.
  const byCode = table.size === 0 || !runsStates ? returnVerdict(data, false, policy) : undefined;
  return byCode?.result === 'failure' ? { ...returned, verdict: byCode } : returned;
}
