/** The states and state lists seen lately. Nodes mostly send what others have sent, so each is split and scrubbed once. */
import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { textHash } from './digest.ts';
import type { OwnName, StateDetail, StateKey, StateList } from './facts.ts';
import { BytesTable } from './fast-path/bytes-table.ts';
import { mix } from './fast-path/words.ts';
import { CHANGES_PACKAGES } from './functions.ts';
import { mayRunStates } from './inner-states.ts';
import type { Scrubber } from './scrub.ts';
import { NO_TEMPLATE, splitStateKey, type StateRow, type StateTemplate } from './state-rows.ts';

const MAX_STATE_BYTES = 18_000_000;
const MAX_LISTED_STATES = 500_000;
/** A list is made anew once its returns have had so many names of their own, as after a release that renames states. */
const MAX_OWN_NAMES = 200_000;

const digestOf = (text: string): string => createHash('sha256').update(text).digest().toString('base64url', 0, 9);

/** The `key` of the state that is known by these scrubbed texts. */
export const stateKeyOf = (...texts: (string | undefined)[]): string => digestOf(texts.join('\0'));

/** A state's scrubbed text. */
export type StateNames = Omit<StateKey, 'key' | 'sharesId'>;

/** The keys made lately, so that the lists that have a state share one object for it. */
const lastKeys = new WeakMap<StateNames, { identity: string; state: StateKey }>();

const declarationOf = ({ sls = '', id, function: stateFunction }: StateNames): string =>
  `${sls}\0${id}\0${stateFunction}`;

/**
 * Gives the states of one return their keys. A key is stored, so it is made of scrubbed text alone, and of the state's
 * position among those that then read alike.
 */
export function withKeys(states: readonly StateNames[]): StateKey[] {
  const counts = new Map<string, number>();
  const count = (text: string): number => counts.set(text, (counts.get(text) ?? 0) + 1).get(text)!;
  const declarations = states.map(declarationOf);
  declarations.forEach(count);
  return states.map((names, index) => {
    const { sls, id, function: stateFunction, name } = names;
    let identity = declarations[index]!;
    const sharesId = counts.get(identity)! > 1;
    if (sharesId) identity += `\0${name}\0${count(`${identity}\0${name}`)}`;
    const last = lastKeys.get(names);
    if (last?.identity === identity) return last.state;
    const state = { key: stateKeyOf(identity), sls, id, function: stateFunction, name, ...(sharesId && { sharesId }) };
    lastKeys.set(names, { identity, state });
    return state;
  });
}

/** The list of these states. */
export const listOf = (states: readonly StateKey[]): StateList => ({
  digest: digestOf(states.map(({ key, name }) => `${key}${name}`).join('\0')),
  states,
});

/** How a state ended. */
export type Account = Pick<StateDetail, 'verdict' | 'changes' | 'attempts'>;

/** A state as Salt names it, which is not scrubbed. A state may rewrite the `name` in its return, but never this one. */
export interface KnownState {
  readonly key: string;
  readonly sls: string;
  readonly id: string;
  readonly name: string;
  readonly function: string;
  readonly isStep: boolean;
  readonly mayChangePackages: boolean;
  /** A hash of its SLS, ID and function. */
  readonly declaration: number;
  /** A hash of its name. */
  readonly nameHash: number;
  /** The template of a row in which it changed nothing, and how often such a row has not had the template. */
  template: StateTemplate;
  misses: number;
  /** The state that ran after it last time. */
  next: KnownState | undefined;
  /** Its ID and name with their command lines shortened, which is the text that learnt secrets are looked for in. */
  readonly short: { readonly id: string; readonly name: string; readonly both: string };
  /** Without the secrets that hold for all nodes. */
  clean: StateNames | undefined;
  /** The version of those secrets that `clean` was last checked against. */
  cleanVersion: number;
  /** The keys of its last `changes`, if scrubbing left them as they were under this version of the secrets. */
  lastChanged: { keys: string[]; version: number } | undefined;
  /** How it last ended with no changes, the comment that it had then, and the version of the secrets. */
  lastAccount: { account: Account; comment: string; version: number } | undefined;
}

/** The part of the policy that scrubs names. */
export interface NamePolicy {
  readonly scrubber: Scrubber;
  name(value: string, shownBeside?: string): string | undefined;
  identifier(value: string): string | undefined;
}

/** What is shown beside a state's name, and is never redacted. */
export const shownWith = ({ sls = '', function: name }: Pick<StateKey, 'sls' | 'function'>): string =>
  `${sls}\0${name}`;

function scrubNames(known: KnownState, policy: NamePolicy): StateNames {
  const { sls, function: stateFunction, short } = known;
  const shown = shownWith(known);
  return {
    sls: sls ? policy.identifier(sls) : undefined,
    id: policy.name(short.id, shown)!,
    function: policy.identifier(stateFunction)!,
    name: policy.name(short.name, shown)!,
  };
}

/** A row's state, and the scrubbed text that the row itself gives it. */
export interface ReportedNames {
  known: KnownState;
  names: StateNames;
  /** That of the secrets that hold for all nodes. */
  version: number;
}

interface SharedList {
  list: StateList;
  /** What the list was made of. */
  names: StateNames[];
  /** How many names of their own its returns have had. */
  ownNames: number;
}

/** One for each policy, since the text is scrubbed by it. */
export class KnownStates {
  readonly #policy: NamePolicy;
  /** By Salt's key. They are read with `peek`: a state that is dropped while in use is cheap to add again. */
  readonly #states = new LRUCache<string, KnownState>({
    maxSize: MAX_STATE_BYTES,
    sizeCalculation: (_state, key) => 600 + 9 * key.length,
    dispose: (state) => (state.next = undefined),
  });
  /** By a hash of what their states are known by. */
  readonly #lists = new LRUCache<number, SharedList>({
    maxSize: MAX_LISTED_STATES,
    sizeCalculation: ({ names }) => 20 + names.length,
  });

  #byNames: BytesTable<KnownState> | undefined;
  #byResult: BytesTable<ReportedNames> | undefined;

  constructor(policy: NamePolicy) {
    this.#policy = policy;
  }

  /** The states whose rows have the ID and name of their keys, for `findByNames`. */
  get byNames(): BytesTable<KnownState> {
    return (this.#byNames ??= new BytesTable(160));
  }

  /** What progress events have called the states that changed nothing, for `findByResult`. */
  get byResult(): BytesTable<ReportedNames> {
    return (this.#byResult ??= new BytesTable(160));
  }

  of(row: StateRow): KnownState {
    const key = row.key();
    const sls = row.sls();
    const known = this.#states.peek(key);
    if (known === undefined || known.sls === sls) return known ?? this.#add(key, row);
    // Two SLS files can have a state with the same key, for different nodes.
    const both = `${sls}\0${key}`;
    const other = this.#states.peek(both);
    return other?.sls === sls ? other : this.#add(both, row);
  }

  /** The state's names without the secrets that are known by now. `policy` is that of the node that sent it. */
  scrubbed(known: KnownState, policy: NamePolicy): StateNames {
    const { common, own } = policy.scrubber;
    if (own?.foundIn(known.short.both).length) return scrubNames(known, policy);
    if (known.clean && known.cleanVersion === common.version) return known.clean;
    if (!known.clean || common.mayAffect(known.short.both, known.cleanVersion)) {
      known.clean = scrubNames(known, this.#policy);
    }
    known.cleanVersion = common.version;
    return known.clean;
  }

  /** A list with the keys of these states, which other returns share, and the names in which they differ from it. */
  listFor(all: readonly KnownState[], policy: NamePolicy): { list: StateList; names: OwnName[] } {
    let mixed = all.length;
    for (let index = 0; index < all.length; index++) {
      const { declaration, nameHash } = all[index]!;
      // The states that `names:` makes of one ID are known by their names too.
      const sharesId = index > 0 && all[index - 1]!.declaration === declaration;
      mixed = mix(mixed, sharesId ? nameHash ^ mix(declaration, all[index - 1]!.nameHash) : declaration);
    }
    const shared = this.#lists.get(mixed);
    const own = shared && this.#ownNames(shared, all, policy);
    if (own && (shared.ownNames += own.length) < MAX_OWN_NAMES) return { list: shared.list, names: own };
    const names = all.map((known) => this.scrubbed(known, policy));
    const list = listOf(withKeys(names));
    this.#lists.set(mixed, { list, names, ownNames: 0 });
    return { list, names: [] };
  }

  /** Undefined if the list has other keys than these states, or a name with a secret that has been learnt since. */
  #ownNames({ list, names }: SharedList, all: readonly KnownState[], policy: NamePolicy): OwnName[] | undefined {
    if (names.length !== all.length) return undefined;
    const own: OwnName[] = [];
    const { sharedVersion: version } = policy.scrubber;
    for (let index = 0; index < all.length; index++) {
      const known = all[index]!;
      const clean = known.clean && known.cleanVersion === version ? known.clean : this.scrubbed(known, policy);
      if (clean === names[index]) continue;
      const listed = list.states[index]!;
      if (clean.id !== listed.id || clean.sls !== listed.sls || clean.function !== listed.function) return undefined;
      if (clean.name === listed.name) {
        // It was dropped from the cache and met again.
        names[index] = clean;
        continue;
      }
      const hasSecret = policy.scrubber.withoutLearnt(listed.name, shownWith(listed)) !== listed.name;
      if (hasSecret || listed.sharesId) return undefined;
      own.push({ index, name: clean.name });
    }
    return own;
  }

  #add(cacheKey: string, row: StateRow): KnownState {
    // A copy, since V8 reads a piece of another string more slowly, and these are read for every span.
    const parts = JSON.parse(JSON.stringify(splitStateKey(row.key()))) as KnownState;
    const { id, name, function: stateFunction } = parts;
    const sls = row.sls();
    const short = this.#policy.scrubber.commands.inState(id, name, stateFunction);
    // What every return reads comes first, so that it takes one line of the processor's cache.
    const known = {
      next: undefined,
      template: NO_TEMPLATE,
      clean: undefined,
      cleanVersion: 0,
      declaration: mix(mix(textHash(sls), textHash(short.id)), textHash(stateFunction)),
      nameHash: textHash(short.name) | 0,
      lastChanged: undefined,
      lastAccount: undefined,
      isStep: stateFunction.startsWith('salt.'),
      mayChangePackages: mayRunStates(stateFunction) || CHANGES_PACKAGES.test(stateFunction),
      misses: 0,
      key: row.key(),
      sls,
      id,
      name,
      function: stateFunction,
      short: {
        id: short.id,
        name: short.name,
        both: short.id === short.name ? short.id : `${short.id}\0${short.name}`,
      },
    };
    this.#states.set(cacheKey, known);
    return known;
  }
}
