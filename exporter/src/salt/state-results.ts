/** Reads every state of a return, for history and metrics. Spans only get a sample of them. */
import { parseDuration } from './clock.ts';
import type { NotableState, PackageChange, StateKey, StateResults } from './facts.ts';
import type { KnownState } from './known-states.ts';
import type { Policy } from './policy.ts';
import { attemptsOf, type StateRow } from './state-rows.ts';
import { mapOf, namesOf, type SaltMap } from './values.ts';
import { type Outcome, stateVerdict } from './verdict.ts';

/** An upgrade of a whole system changes several hundred packages in one state. */
const MAX_CHANGED_KEYS = 2000;

/** `pkg.purged` puts its packages one level down, under `installed` and `removed`. */
function packagesIn(changes: SaltMap, policy: Policy, depth = 0): PackageChange[] {
  const version = (value: unknown): string => policy.name(namesOf(value).join(','))!;
  return Object.entries(changes).flatMap(([name, value]) => {
    const change = mapOf(value);
    if (!change) return [];
    if (!('old' in change || 'new' in change)) return depth === 0 ? packagesIn(change, policy, 1) : [];
    return { name: policy.name(name)!, old: version(change.old), new: version(change.new) };
  });
}

function describeNotable(row: StateRow, index: number, { function: name }: StateKey, policy: Policy): NotableState {
  const changes = (row.changed && mapOf(row.field('changes'))) || {};
  return {
    index,
    verdict: stateVerdict(row, policy, name.startsWith('salt.')),
    changed: Object.keys(changes)
      .slice(0, MAX_CHANGED_KEYS)
      .map((key) => policy.name(key)!),
    packages: name.startsWith('pkg.') ? packagesIn(changes, policy).slice(0, MAX_CHANGED_KEYS) : [],
    changes: policy.changesOf(row),
    attempts: attemptsOf(row),
  };
}

/** All of these rows, which are in the order that they ran and have these states and outcomes. */
export function readStateResults(
  rows: readonly StateRow[],
  known: readonly KnownState[],
  outcomes: readonly Outcome[],
  partial: boolean,
  policy: Policy,
): StateResults {
  const list = policy.states.listOf(known);
  const durations = new Float32Array(rows.length);
  const notable: NotableState[] = [];
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index]!;
    durations[index] = (parseDuration(row.duration) ?? NaN) / 1000;
    if (outcomes[index] !== 'unchanged') notable.push(describeNotable(row, index, list.states[index]!, policy));
  }
  return { list, durations, notable, partial };
}
