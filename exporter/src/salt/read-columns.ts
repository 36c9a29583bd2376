/** Scrubs the table of a return's states into its columns. */
import { type Micros, placeStarts } from './clock.ts';
import { outcomeAt } from './columns.ts';
import { readable } from './error-text.ts';
import type { OwnName, PackageChange, StateColumns, StateDetail, StateKey } from './facts.ts';
import { changesIn, innerRows, MAX_NESTING, mayRunStates } from './inner-states.ts';
import { type Account, type KnownState, shownWith } from './known-states.ts';
import { packagesChangedBy, packagesChangedByEach } from './packages.ts';
import type { Policy } from './policy.ts';
import { attemptsOf, splitStateKey, type StateRow } from './state-rows.ts';
import type { StateTable } from './state-table.ts';
import { keysOf, namesOf } from './values.ts';
import { type Outcome, stateVerdict } from './verdict.ts';

/** An upgrade of a whole system changes several hundred packages in one state. */
const MAX_CHANGED_KEYS = 2000;
/** Of keys and packages together, in one return. The states after that keep none. */
const MAX_IN_ALL = 100_000;
/** A longer list or comment is not kept for the next return. */
const MAX_SHARED_KEYS = 8;
const MAX_SHARED_COMMENT = 300;
const MAX_WARNINGS = 20;

const NONE: never[] = [];

type Scrub = (text: string) => string;

/** The packages that a state changed: itself, through a module, or through the states that it ran. */
function packagesOf(
  row: StateRow,
  { function: fun, name }: Pick<StateKey, 'function' | 'name'>,
  scrub: Scrub,
  depth = 0,
): PackageChange[] {
  if (!mayRunStates(fun)) return packagesChangedBy(fun, row.field('changes'), scrub);
  if (depth >= MAX_NESTING) return [];
  const changes = changesIn(row);
  // An inner state's `test=True` lists the packages that it would change.
  const inner = innerRows(changes).filter(({ changed, result }) => changed && result !== null);
  return [
    // The older syntax has the function as its name, and the return under `ret`.
    ...packagesChangedByEach({ ...changes, [name]: changes?.[name] ?? changes?.ret }, scrub),
    ...inner.flatMap((each) => packagesOf(each, splitStateKey(each.key()), scrub, depth + 1)),
  ];
}

/** How a state ended. */
export const accountOf = (row: StateRow, known: KnownState, policy: Policy): Account => ({
  verdict: stateVerdict(row, policy, known.isStep),
  changes: policy.changesOf(row),
  attempts: attemptsOf(row),
});

/** A state that was skipped, was blocked or failed mostly has the same comment on every node, and in every run. */
function accountWithoutChanges(row: StateRow, known: KnownState, outcome: Outcome, policy: Policy): Account {
  const { sharedVersion: version } = policy.scrubber;
  const last = known.lastAccount;
  if (last?.version === version && last.account.verdict.outcome === outcome && row.hasComment(last.comment))
    return last.account;
  const [account, comment] = [accountOf(row, known, policy), row.comment()];
  if (comment.length <= MAX_SHARED_COMMENT) known.lastAccount = { account, comment, version };
  return account;
}

/** The ID and name that a state's return gives, where either is not that of its key. */
export function returnedNames(row: StateRow, known: KnownState, policy: Policy): { id: string; name: string } {
  const clean = policy.states.scrubbed(known, policy);
  const own = policy.namesIn(row);
  return {
    id: row.differsIn('__id__', known.id) ? own.id : clean.id,
    name: row.differsIn('name', known.name) ? own.name : clean.name,
  };
}

/** Joining the texts would take longer than all the rest, and it only matters once a secret has been learnt. */
function scrubberOf(state: StateKey, policy: Policy): Scrub {
  const shown = policy.scrubber.hasLearnt ? shownWith(state) : '';
  return (text) => policy.name(text, shown)!;
}

/** A state mostly changes the same on every node, and those then share one list. */
function changedKeys(row: StateRow, known: KnownState, state: StateKey, policy: Policy): string[] {
  const { sharedVersion: version } = policy.scrubber;
  if (known.lastChanged?.version === version && row.hasChangedKeys(known.lastChanged.keys))
    return known.lastChanged.keys;
  const given = keysOf(row.field('changes'));
  const keys = given.slice(0, MAX_CHANGED_KEYS).map(scrubberOf(state, policy));
  if (given.length <= MAX_SHARED_KEYS && keys.every((key, at) => key === given[at]))
    known.lastChanged = { keys, version };
  return keys;
}

/** Adds the states that rewrote their IDs or names. */
function withRenamed(names: OwnName[], { kept, known }: StateTable, policy: Policy): OwnName[] {
  if (!kept.some(({ renamed }) => renamed)) return names;
  const all = new Map(names.map((own) => [own.index, own]));
  for (const { index, row } of kept.filter(({ renamed }) => renamed)) {
    const { id, name } = policy.states.scrubbed(known[index]!, policy);
    const returned = returnedNames(row, known[index]!, policy);
    if (returned.id !== id || returned.name !== name) all.set(index, { index, name, returned });
  }
  return [...all.values()].sort((a, b) => a.index - b.index);
}

function warningsIn({ kept }: StateTable, policy: Policy): StateColumns['warnings'] {
  let warnings: StateColumns['warnings'];
  for (let at = 0; at < kept.length; at++) {
    const { index, row } = kept[at]!;
    const given = row.warnings();
    if (given === undefined) continue;
    for (const each of new Set(namesOf(given).slice(0, MAX_WARNINGS))) {
      const text = readable(each, policy.scrubber);
      if (text && (warnings ??= []).push({ index, text }) === MAX_WARNINGS) return warnings;
    }
  }
  return warnings;
}

/** The columns of a return that came at `end`. They take over those of the table, so call it once. */
export function readColumns(
  table: StateTable,
  partial: boolean,
  policy: Policy,
  notBefore: Micros | undefined,
  end: Micros,
): StateColumns {
  const { known, outcomes, starts, durations } = table;
  const { list, names } = policy.states.listFor(known, policy);
  const time = placeStarts(starts, durations, notBefore, end);

  const details: StateDetail[] = [];
  let listed = 0;
  for (let at = 0; at < table.kept.length; at++) {
    const { index, row, renamed } = table.kept[at]!;
    const { verdict, changes, attempts } =
      renamed || row.changed
        ? accountOf(row, known[index]!, policy)
        : accountWithoutChanges(row, known[index]!, outcomeAt(table, index), policy);
    if (verdict.outcome === 'unchanged' && !attempts) continue;
    const detail: StateDetail = { index, verdict, changed: NONE, packages: NONE, changes, attempts };
    if (row.changed && listed < MAX_IN_ALL) {
      const state = list.states[index]!;
      const packages = known[index]!.mayChangePackages ? packagesOf(row, state, scrubberOf(state, policy)) : NONE;
      if (packages.length > 0) detail.packages = packages;
      detail.changed = changedKeys(row, known[index]!, state, policy);
    }
    listed += detail.changed.length + detail.packages.length;
    details.push(detail);
  }
  const own = withRenamed(names, table, policy);
  const warnings = warningsIn(table, policy);
  return {
    start: time.start,
    end: time.end,
    list,
    outcomes,
    starts,
    durations,
    names: own,
    details,
    warnings,
    partial,
  };
}
