/** A map from Salt, of which nothing is known yet. */
export type SaltMap = Record<string, unknown>;

/** Why an event was not read. These are values of a metric's label. */
export type BadEventKind = 'bad_frame' | 'too_large' | 'too_deep' | 'bad_data' | 'no_tag' | 'not_a_map' | 'forged';

/** Input that cannot be read as an event. The next event is not affected. */
export class BadEvent extends Error {
  readonly kind: BadEventKind;

  constructor(kind: BadEventKind, message: string) {
    super(message);
    this.kind = kind;
  }
}

/** The error for something that is larger than an event may be. */
export const tooLarge = (what: string, maxBytes: number): BadEvent =>
  new BadEvent('too_large', `${what} is over the limit of ${maxBytes} bytes (--max-event-size)`);

/** A map that has not been decoded yet. */
export abstract class Deferred {
  /** The number of keys. */
  abstract readonly size: number;
  /** Decodes one level. Maps further down may be deferred in turn. */
  abstract open(): SaltMap;

  /** The keys that `open` would give, in the same order. */
  keys(): string[] {
    return Object.keys(this.open());
  }
}

/** Whether a value is a decoded map, as opposed to a list, binary data, a date or a deferred map. */
export function isMap(value: unknown): value is SaltMap {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/** The value as a map, decoded now if it was deferred. */
export function mapOf(value: unknown): SaltMap | undefined {
  if (value instanceof Deferred) return value.open();
  return isMap(value) ? value : undefined;
}

/** The keys of a value that is a map. Its values are not decoded. */
export const keysOf = (value: unknown): string[] =>
  value instanceof Deferred ? value.keys() : Object.keys(mapOf(value) ?? {});

/** The value as text. Old minions send text as binary. */
export function textOf(value: unknown): string | undefined {
  if (typeof value === 'string') return value;
  if (value instanceof Uint8Array) return Buffer.from(value.buffer, value.byteOffset, value.length).toString();
  return undefined;
}

/** The value as a name. YAML turns an ID such as `8080` or `on` into a number or a boolean. */
export function nameOf(value: unknown): string | undefined {
  return typeof value === 'number' || typeof value === 'boolean' ? String(value) : textOf(value);
}

/** The names in a list, or the single name that stands in its place. */
export function namesOf(value: unknown): string[] {
  return (Array.isArray(value) ? value : [value]).map(nameOf).filter((name) => name !== undefined);
}

/** Python's idea of true, for the containers and scalars that Salt sends. */
export function isTruthy(value: unknown): boolean {
  if (value instanceof Deferred) return value.size > 0;
  if (Array.isArray(value) || value instanceof Uint8Array) return value.length > 0;
  return isMap(value) ? Object.keys(value).length > 0 : Boolean(value);
}

const MAX_WALK_DEPTH = 32;
const MAX_WALKED_TEXT = 64 * 1024;
/** Visitors search each scalar and every key that leads to it, so those are what is counted. */
const MAX_WALKED_BYTES = 16 * 1024 * 1024;
/** What a key or value counts as, apart from its text. */
const VISIT_BYTES = 32;

/** Visits every scalar in a value, with the keys that lead to it. Long text is cut. Throws `BadEvent` if there is too much. */
export function walk(value: unknown, visit: (scalar: unknown, path: readonly string[]) => void): void {
  const path: string[] = [];
  let walked = 0;
  const count = (bytes: number): void => {
    if ((walked += bytes) <= MAX_WALKED_BYTES) return;
    throw new BadEvent('too_large', 'an event has more than 16 MiB of arguments, metadata or exported data');
  };
  const descend = (item: unknown, depth: number, pathBytes: number): void => {
    count(VISIT_BYTES);
    if (depth > MAX_WALK_DEPTH) return;
    const map = mapOf(item);
    if (map) {
      for (const key in map) {
        path.push(key);
        descend(map[key], depth + 1, pathBytes + VISIT_BYTES + key.length);
        path.pop();
      }
    } else if (Array.isArray(item)) {
      for (const element of item) descend(element, depth + 1, pathBytes);
    } else {
      const text = typeof item === 'string' || item instanceof Uint8Array ? item.slice(0, MAX_WALKED_TEXT) : undefined;
      count(pathBytes + (text?.length ?? 0));
      visit(text ?? item, path);
    }
  };
  descend(value, 0, 0);
}

/** The value at a dotted path of keys. */
export function valueAtPath(value: unknown, path: string): unknown {
  return path.split('.').reduce((found, key) => {
    const map = mapOf(found);
    return map && Object.hasOwn(map, key) ? map[key] : undefined;
  }, value);
}
