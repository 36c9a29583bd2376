import { nameOf, walk } from './values.ts';

const WORD = /[\p{L}\p{N}*]+/gu;

function hash(text: string): number {
  let value = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) value = Math.imul(value ^ text.charCodeAt(index), 0x01000193);
  return Math.imul(value ^ (value >>> 15), 0x2c1b3c6d) >>> 0;
}

/** A short digest of exact text. */
export const textDigest = (text: string): string => `${hash(text).toString(36)}.${text.length.toString(36)}`;

/**
 * A digest of the words in a value, whatever their order and nesting.
 *
 * Salt parses a step's arguments between announcing and publishing them, so that `"a=1"` becomes `{a: 1}` and
 * `"x,y"` a list. The words stay the same. At 32 bits, the digest is of no use for recovering a secret among them.
 */
export function wordDigest(value: unknown): string {
  let sum = 0;
  const add = (text: string): void => {
    for (const word of text.toLowerCase().match(WORD) ?? []) if (word !== 'none' && word !== 'null') sum += hash(word);
  };
  const counted = new Set<string>();
  walk(value, (scalar, path) => {
    // Salt adds `__kwarg__`, `__pub_*` and `_stamp` on the way.
    if (path.some((key) => key.startsWith('__') || key === '_stamp')) return;
    path.forEach((key, depth) => {
      const prefix = path.slice(0, depth + 1).join('\0');
      if (!counted.has(prefix)) add(key);
      counted.add(prefix);
    });
    add(nameOf(scalar) ?? '');
  });
  return (sum % 2 ** 32).toString(36);
}
