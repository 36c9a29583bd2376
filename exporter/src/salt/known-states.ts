/** The states and state lists seen lately. Nodes mostly send what others have sent, so each is split and scrubbed once. */
import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { StateKey, StateList } from './facts.ts';
import { mix } from './fast-path/words.ts';
import { splitStateKey, STATE_KEY_SEPARATOR, type StateRow } from './state-rows.ts';

const MAX_STATE_BYTES = 12_000_000;
const MAX_LISTED_STATES = 500_000;

const digestOf = (text: string): string => createHash('sha256').update(text).digest().toString('base64url', 0, 9);

/** The `key` of a state, from text that has not been scrubbed or cut. */
export const stateKeyOf = (sls: string | undefined, id: string, stateFunction: string, name: string): string =>
  digestOf(JSON.stringify([sls ?? '', id, stateFunction, name]));

/** A state as Salt names it, which is not scrubbed. A state may rewrite the `name` in its return, but never this one. */
export interface KnownState {
  readonly sls: string;
  readonly id: string;
  readonly name: string;
  readonly function: string;
  /** How the keys of all the states begin that `names:` makes of its ID. */
  readonly declaration: string;
  /** Tells it from other known states, for the hash of a list. */
  readonly number: number;
  /** The `signature` of the row that it was first met in. */
  readonly signature: readonly number[] | undefined;
  /** The state that ran after it last time. */
  next: KnownState | undefined;
  clean: StateKey | undefined;
  /** The scrubber's version when `clean` was made. */
  cleanVersion: number;
}

interface Cleaner {
  readonly scrubber: { readonly version: number };
  name(value: string): string | undefined;
}

/** One for each policy, since the text is scrubbed by it. */
export class KnownStates {
  readonly #cleaner: Cleaner;
  /** By Salt's key. They are read with `peek`: a state that is dropped while in use is cheap to add again. */
  readonly #states = new LRUCache<string, KnownState>({
    maxSize: MAX_STATE_BYTES,
    sizeCalculation: (_state, key) => 400 + 5 * key.length,
    dispose: (state) => (state.next = undefined),
  });
  /** By a hash of their states' numbers. */
  readonly #lists = new LRUCache<number, StateList>({
    maxSize: MAX_LISTED_STATES,
    sizeCalculation: ({ states }) => 20 + states.length,
  });
  #count = 0;

  constructor(cleaner: Cleaner) {
    this.#cleaner = cleaner;
  }

  of(row: StateRow): KnownState {
    const [key, sls] = [row.key(), row.sls()];
    const known = this.#states.peek(key);
    if (known === undefined || known.sls === sls) return known ?? this.#add(key, row);
    // Two SLS files can have a state with the same key, for different nodes.
    const both = `${sls}\0${key}`;
    const other = this.#states.peek(both);
    return other?.sls === sls ? other : this.#add(both, row);
  }

  /** The state's names without the secrets that are known by now. */
  scrubbed(known: KnownState): StateKey {
    const cleaner = this.#cleaner;
    if (known.clean && known.cleanVersion === cleaner.scrubber.version) return known.clean;
    const { sls, id, name, clean: before } = known;
    const clean = {
      key: before?.key ?? stateKeyOf(sls, id, known.function, name),
      sls: sls ? cleaner.name(sls) : undefined,
      id: cleaner.name(id)!,
      function: cleaner.name(known.function)!,
      name: cleaner.name(name)!,
    };
    const isSame = (field: keyof StateKey): boolean => before?.[field] === clean[field];
    known.cleanVersion = cleaner.scrubber.version;
    return (known.clean =
      before && isSame('sls') && isSame('id') && isSame('function') && isSame('name') ? before : clean);
  }

  /** The states of these rows, which are in the order that they ran. */
  allOf(rows: readonly StateRow[]): KnownState[] {
    let before: KnownState | undefined;
    return rows.map((row) => {
      const expected = before?.next;
      const known: KnownState = expected?.signature && row.hasSignature(expected.signature) ? expected : this.of(row);
      if (before && known !== expected) before.next = known;
      return (before = known);
    });
  }

  /** The list of these states. The same states give the same object again. */
  listOf(all: readonly KnownState[]): StateList {
    const states = all.map((known) => this.scrubbed(known));
    const hash = all.reduce((mixed, known) => mix(mixed, known.number), all.length);
    const seen = this.#lists.get(hash);
    if (seen?.states.length === states.length && seen.states.every((state, index) => state === states[index]))
      return seen;
    const list = { digest: digestOf(states.map(({ key }) => key).join('')), states };
    this.#lists.set(hash, list);
    return list;
  }

  #add(cacheKey: string, row: StateRow): KnownState {
    const key = row.key();
    // A copy, since V8 reads a piece of another string more slowly, and these are read for every span.
    const { id, name, function: stateFunction } = JSON.parse(JSON.stringify(splitStateKey(key))) as KnownState;
    const declaration = `${key.split(STATE_KEY_SEPARATOR, 1)[0]}${STATE_KEY_SEPARATOR}${id}${STATE_KEY_SEPARATOR}`;
    const known = {
      sls: row.sls(),
      id,
      name,
      function: stateFunction,
      declaration,
      number: this.#count++ | 0,
      signature: row.signature(),
      next: undefined,
      clean: undefined,
      cleanVersion: 0,
    };
    this.#states.set(cacheKey, known);
    return known;
  }
}
