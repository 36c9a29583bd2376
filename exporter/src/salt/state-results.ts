/** Reads every state of a return, for history and metrics. Spans only get a sample of them. */
import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { parseDuration } from './clock.ts';
import type { NotableState, PackageChange, StateKey, StateList, StateResults } from './facts.ts';
import type { Policy } from './policy.ts';
import { attemptsOf, type RawStateKey, splitStateKey, type StateRow } from './state-rows.ts';
import { mapOf, namesOf, type SaltMap } from './values.ts';
import { type Outcome, stateVerdict } from './verdict.ts';

/** An upgrade of a whole system changes several hundred packages in one state. */
const MAX_CHANGED_KEYS = 2000;
const MAX_CACHED_BYTES = 4_000_000;
const MAX_CACHED_STATES = 200_000;
const LISTS_OF_ONE_LENGTH = 24;

const digestOf = (text: string): string => createHash('sha256').update(text).digest().toString('base64url', 0, 9);

/** The `key` of a state, from text that has not been scrubbed or cut. */
export const stateKeyOf = (sls: string | undefined, id: string, stateFunction: string, name: string): string =>
  digestOf(JSON.stringify([sls ?? '', id, stateFunction, name]));

interface KnownState extends RawStateKey {
  state: StateKey;
}

interface KnownList {
  known: KnownState[];
  list: StateList;
}

/** The state lists seen lately. Most nodes send a list that another has sent, so it is compared and not decoded. */
class StateLists {
  readonly #policy: Policy;
  /** By their length, the most recently used first. */
  readonly #lists = new LRUCache<number, KnownList[]>({
    maxSize: MAX_CACHED_STATES,
    sizeCalculation: (lists, length) => 1 + lists.length * length,
  });
  readonly #states = new LRUCache<string, KnownState>({
    maxSize: MAX_CACHED_BYTES,
    sizeCalculation: (_state, text) => 200 + 3 * text.length,
  });

  constructor(policy: Policy) {
    this.#policy = policy;
  }

  of(rows: readonly StateRow[]): StateList {
    const lists = this.#lists.get(rows.length) ?? [];
    const found = lists.find(({ known }) => rows.every((row, index) => row.is(known[index]!)));
    if (found && found === lists[0]) return found.list;
    const entry = found ?? this.#build(rows, lists[0]);
    this.#lists.set(rows.length, [entry, ...lists.filter((other) => other !== found)].slice(0, LISTS_OF_ONE_LENGTH));
    return entry.list;
  }

  /** Where a state's name has the host's name in it, each node's list differs from `similar` in only that state. */
  #build(rows: readonly StateRow[], similar: KnownList | undefined): KnownList {
    const known = rows.map((row, index) => {
      const same = similar?.known[index];
      return same && row.is(same) ? same : this.#state(row);
    });
    const states = known.map(({ state }) => state);
    return { known, list: { digest: digestOf(states.map(({ key }) => key).join('')), states } };
  }

  #state(row: StateRow): KnownState {
    const [key, sls] = [row.key(), row.sls()];
    const text = `${sls.length}:${sls}${key}`;
    let known = this.#states.get(text);
    if (!known) {
      // A state may rewrite the `name` in its return, but never the one in its key.
      const raw = splitStateKey(key);
      const clean = (value: string): string => this.#policy.name(value)!;
      const state = {
        key: stateKeyOf(sls, raw.id, raw.function, raw.name),
        sls: sls ? clean(sls) : undefined,
        id: clean(raw.id),
        function: clean(raw.function),
        name: clean(raw.name),
      };
      known = { key, sls, keyBytes: Buffer.from(key), slsBytes: Buffer.from(sls), state };
      this.#states.set(text, known);
    }
    return known;
  }
}

/** Text is scrubbed as a list is built, so each policy has its own lists. */
const listsByPolicy = new WeakMap<Policy, StateLists>();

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
  const changes = (row.changed && mapOf(row.fields().changes)) || {};
  return {
    index,
    verdict: stateVerdict(row, policy, name.startsWith('salt.')),
    changed: Object.keys(changes)
      .slice(0, MAX_CHANGED_KEYS)
      .map((key) => policy.name(key)!),
    packages: name.startsWith('pkg.') ? packagesIn(changes, policy).slice(0, MAX_CHANGED_KEYS) : [],
    changes: policy.pick(changes, policy.settings.exportChanges),
    attempts: attemptsOf(row),
  };
}

/** All of these rows, which are in the order that they ran and have these outcomes. */
export function readStateResults(
  rows: readonly StateRow[],
  outcomes: readonly Outcome[],
  partial: boolean,
  policy: Policy,
): StateResults {
  let lists = listsByPolicy.get(policy);
  if (!lists) listsByPolicy.set(policy, (lists = new StateLists(policy)));
  const list = lists.of(rows);
  const durations = new Float32Array(rows.length);
  const notable: NotableState[] = [];
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index]!;
    durations[index] = (parseDuration(row.duration) ?? NaN) / 1000;
    if (outcomes[index] !== 'unchanged') notable.push(describeNotable(row, index, list.states[index]!, policy));
  }
  return { list, durations, notable, partial };
}
