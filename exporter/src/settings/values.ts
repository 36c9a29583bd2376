/** Parsers for setting values. Each throws an `Error` that says what was expected. */
import { TRACE_ID } from '../contract/page-links.ts';
import { parseDuration, parseTime } from '../contract/time-text.ts';

/** Parses a setting's text. */
export type Parse<T> = (text: string) => T;

/** Where the HTTP server listens. */
export interface Address {
  host: string;
  port: number;
}

const SIZE = /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i?))?b?$/i;

/** A non-empty string. */
export const text: Parse<string> = (value) => {
  if (value === '') throw new Error('expected a non-empty value');
  return value;
};

/** A boolean, in any of its usual spellings. */
export const flag: Parse<boolean> = (value) => {
  if (/^(?:true|yes|on|1)$/i.test(value)) return true;
  if (/^(?:false|no|off|0)$/i.test(value)) return false;
  throw new Error('expected true or false');
};

/** A positive integer. */
export const count: Parse<number> = (value) => {
  if (!/^[1-9]\d{0,14}$/.test(value)) throw new Error('expected a whole number above 0');
  return Number(value);
};

/** One of the allowed words. */
export function choice<const T extends string>(allowed: readonly T[]): Parse<T> {
  return (value) => {
    if (!allowed.includes(value as T)) throw new Error(`expected one of ${allowed.join(', ')}`);
    return value as T;
  };
}

/** A duration, in milliseconds. */
export const duration: Parse<number> = (value) => {
  const millis = parseDuration(value);
  if (millis === undefined) throw new Error('expected a duration such as 500ms, 30s, 1h30m or 7d');
  return millis;
};

/** A size in bytes, no smaller than `minimum`. */
export function size(minimum: string): Parse<number> {
  const bytesOf = (value: string): number => {
    const [, amount, prefix = '', binary] = SIZE.exec(value) ?? [];
    return Math.round(
      Number(amount) * (binary ? 1024 : 1000) ** (prefix ? 'kmgt'.indexOf(prefix.toLowerCase()) + 1 : 0),
    );
  };
  return (value) => {
    if (!(bytesOf(value) >= bytesOf(minimum))) throw new Error(`expected a size such as 64MB, of at least ${minimum}`);
    return bytesOf(value);
  };
}

/** Microseconds since the epoch, from a date and time (UTC unless it has an offset) or a duration before now. */
export const instant: Parse<number> = (value) => {
  const millis = parseTime(value, Date.now());
  if (millis === undefined) throw new Error('expected a time such as 2030-01-31T09:30Z, or 2h for two hours ago');
  return millis * 1000;
};

/** `HOST:PORT`. An empty host means all interfaces. */
export const address: Parse<Address> = (value) => {
  const [, bracketed, host, port] = /^(?:\[([\da-f:.]+)\]|([\w.-]*)):(\d{1,5})$/i.exec(value) ?? [];
  if (!(Number(port) <= 65_535)) throw new Error('expected HOST:PORT, such as 127.0.0.1:9736');
  return { host: bracketed ?? (host || '0.0.0.0'), port: Number(port) };
};

/** A URL with one of these schemes. */
export function url(schemes: readonly string[]): Parse<URL> {
  return (value) => {
    const parsed = URL.canParse(value) && value.includes('://') ? new URL(value) : undefined;
    if (!parsed || !schemes.includes(parsed.protocol.slice(0, -1))) {
      throw new Error(`expected a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(', ')}`);
    }
    return parsed;
  };
}

/** An HTTP address that paths are appended to, without the slash at its end. It is shown to all, so it has no login. */
export const baseUrl: Parse<string> = (value) => {
  const { origin, pathname, username, password } = url(['http', 'https'])(value);
  if (username || password) throw new Error('expected a URL with no user or password');
  if (/[?#]/.test(value)) throw new Error('expected a URL with no query or fragment');
  const prefix = pathname.replace(/\/+$/, '');
  if (!/^(?:\/(?:[\w.~-]|%[\da-f]{2})+)*$/i.test(prefix)) {
    throw new Error('expected a path prefix of letters, digits and "-._~", such as /saltscope');
  }
  return origin + prefix;
};

/** An HTTP address with a place for a trace's id. What would end a link in a chat is percent-encoded. */
export const traceUrl: Parse<string> = (value) => {
  const parts = value.split(/\{traceId\}|%7BtraceId%7D/i);
  const { username, password } = url(['http', 'https'])(parts[0]!);
  if (username || password) throw new Error('expected a URL with no user or password');
  if (parts.length < 2)
    throw new Error(`expected a URL with ${TRACE_ID}, such as http://jaeger:16686/trace/${TRACE_ID}`);
  return parts.map((part) => part.replace(/[^!-~]|["<>\\^`{|}]/gu, encodeURIComponent)).join(TRACE_ID);
};

/** A regular expression. */
export const pattern: Parse<RegExp> = (value) => {
  const expression = new RegExp(value);
  if (expression.test('')) throw new Error('expected a pattern that does not match empty text');
  return expression;
};
