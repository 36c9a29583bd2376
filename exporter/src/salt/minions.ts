/** What events say of minions themselves: their keys, their presence, and their version and system. */
import type { Micros } from './clock.ts';
import type { Sighted } from './facts.ts';
import { MAX_ID_LENGTH } from './limits.ts';
import type { Policy } from './policy.ts';
import { mapOf, namesOf, type SaltMap, textOf } from './values.ts';

/** Salt's own limit, that of a file's name. Anybody who can reach the master can send a key under any id. */
const MAX_GRAIN_LENGTH = 64;
const VERSION = /^\d+(?:\.\d+|rc\d+|a\d+)*(?:[+-][\w.+-]+)?$/;

/** `salt-key` of Salt 3008 names the new state, where older ones and `salt/auth` have a verb. */
const ACTS = new Map<string | undefined, Sighted['how']>([
  ['accept', 'accepted'],
  ['accepted', 'accepted'],
  ['pend', 'pending'],
  ['pending', 'pending'],
  ['denied', 'denied'],
  ['reject', 'rejected'],
  ['rejected', 'rejected'],
  ['delete', 'removed'],
]);

/** Reads `salt/auth`, `salt/key` or `salt/presence/present`. */
export function readSighting(tag: string, data: SaltMap, at: Micros): Sighted | undefined {
  if (data.present) return { kind: 'sighted', at, nodes: namesOf(data.present), how: 'presence' };
  const how = ACTS.get(textOf(data.act));
  const nodes = namesOf(data.id).filter(({ length }) => length <= MAX_ID_LENGTH);
  return how && { kind: 'sighted', at, nodes, how, isLogin: how === 'accepted' && tag === 'salt/auth' };
}

function grainsIn(name: string, given: unknown, value: unknown): SaltMap | undefined {
  if (name === 'test.version') return { saltversion: value };
  if (name === 'grains.items' || name === 'grains.item') return mapOf(value);
  if (name === 'grains.get' || name === 'grains.fetch') return { [namesOf(given)[0] ?? '']: value };
  return undefined;
}

/** The two grains that are kept, if a successful return has either. */
export function readGrains(name: string, given: unknown, value: unknown, policy: Policy): Sighted['grains'] {
  const grains = grainsIn(name, given, value);
  if (!grains) return undefined;
  const [version, os] = [grains.saltversion, grains.os].map((each) => {
    const text = textOf(each);
    return text && text.length <= MAX_GRAIN_LENGTH ? policy.name(text) : undefined;
  });
  const saltVersion = VERSION.test(version ?? '') ? version : undefined;
  return saltVersion || os ? { saltVersion, os } : undefined;
}
