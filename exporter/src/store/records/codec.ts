/** Maps records in memory to records on disk, so that a field can be renamed or moved without breaking a data folder. */

/** Turns a value into the JSON that is stored, and back. */
export interface Codec<T> {
  encode(this: void, value: T): unknown;
  decode(this: void, stored: unknown): T;
}

type Json = Record<string, unknown>;
type KeyOf<T> = T extends unknown ? keyof T : never;
type ValueOf<T, K> = T extends unknown ? (K extends keyof T ? NonNullable<T[K]> : never) : never;
type IsPlain<V> = V extends string | number | boolean | readonly (string | number)[] ? true : false;

/**
 * How one field is stored: under a name, with a codec if it is no scalar or list of them; `inline`, with its own fields
 * beside its parent's; or not at all.
 */
type Field<V> = (IsPlain<V> extends true ? string : never) | [name: string, Codec<V>] | { inline: Codec<V> } | null;
type Fields<T> = { [K in KeyOf<T>]: Field<ValueOf<T, K>> };

const SAME: Codec<unknown> = { encode: (value) => value, decode: (stored) => stored };

/** For values whose keys are the user's, such as metadata, or are fixed as public names, such as span attributes. */
export const verbatim = <T>(): Codec<T> => SAME as Codec<T>;

/** Fields that have the same name on disk. To rename one in memory, take it out and write `newName: 'oldName'`. */
export const sameNames = <Name extends string>(...names: Name[]): Record<Name, string> =>
  Object.fromEntries(names.map((name) => [name, name])) as Record<Name, Name>;

/** A list. It gives the array type that the field has, read-only or not. */
export function list<T>(item: Codec<T>): Codec<T[]> & Codec<readonly T[]> {
  if (item === SAME) return verbatim<never>();
  return { encode: (values) => values.map(item.encode), decode: (stored) => (stored as unknown[]).map(item.decode) };
}

/** For a record that contains itself. */
export const lazy = <T>(codec: () => Codec<T>): Codec<T> => ({
  encode: (value) => codec().encode(value),
  decode: (stored) => codec().decode(stored),
});

/**
 * A record, or a union of them. Every field has to be listed, so a new or renamed one does not compile until it has a
 * name on disk. While all its names agree, a record is stored as it is, which costs nothing.
 */
export function record<T>(fields: Fields<T>): Codec<T> {
  const isSame = ([key, field]: [string, unknown]): boolean =>
    field === key || (Array.isArray(field) && field[0] === key && field[1] === SAME);
  return Object.entries(fields).every(isSame) ? verbatim() : fieldByField(fields);
}

/** A record whose fields are stored beside those of its parent. */
export const inline = <T>(fields: Fields<T>): { inline: Codec<T> } => ({ inline: fieldByField(fields) });

function fieldByField<T>(fields: Fields<T>): Codec<T> {
  const all = Object.entries<string | [string, Codec<unknown>] | { inline: Codec<unknown> } | null>(fields);
  const named = all.flatMap(([key, field]) => {
    if (typeof field === 'string') return { key, name: field, codec: SAME };
    return Array.isArray(field) ? { key, name: field[0], codec: field[1] } : [];
  });
  const inlined = all.flatMap(([key, field]) =>
    typeof field === 'object' && field !== null && 'inline' in field ? { key, codec: field.inline } : [],
  );
  return {
    encode(value) {
      const stored: Json = {};
      for (let at = 0; at < named.length; at++) {
        const { key, name, codec } = named[at]!;
        const given = (value as Json)[key];
        if (given !== undefined) stored[name] = codec === SAME ? given : codec.encode(given);
      }
      if (inlined.length > 0)
        for (const { key, codec } of inlined) Object.assign(stored, codec.encode((value as Json)[key]));
      return stored;
    },
    decode(stored) {
      const [given, value] = [stored as Json, {} as Json];
      for (const { key, name, codec } of named) if (given[name] !== undefined) value[key] = codec.decode(given[name]);
      for (const { key, codec } of inlined) value[key] = codec.decode(given);
      return value as T;
    },
  };
}
