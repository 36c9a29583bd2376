/** Decides which values of pillar, arguments and event data are secrets, to be redacted wherever they appear later. */
import { looksLikePath } from './command-line.ts';
import { isRepeated } from './fast-path/repeated.ts';
import { isSecretKey, MAY_MATCH, PATTERNS } from './secret-patterns.ts';
import { MIN_EMBEDDED_LENGTH } from './secret-set.ts';
import { textOf, walk } from './values.ts';

/** No more of a text is searched for secrets, and so no more of it is kept. */
export const MAX_SCANNED_LENGTH = 16_384;

const MIN_LENGTH = 4;
const MAX_KEY_LENGTH = 100;
const MAX_LINES = 100;
const NOT_SECRETS = /^(?:true|false|none|null|VALUE_TRIMMED|\[redacted\])$/i;
/** A key that says something about a secret, such as `password_file` or the `user` beside a password. */
const DESCRIBES =
  /(?:^|[_.-])(?:user(?:name)?|login|owner|group|role|name|method|type|mode|backend|provider|plugin|realm|host(?:name)?|server|port|url|file|path|dir|ttl|timeout|length|policy|version|enabled?)$/i;
/** A key whose value is a secret however it looks. Others, such as `auth` or `cache_key`, often hold a plain word. */
const HOLDS_SECRET = /(?:pass(?:w(?:or)?d|phrase)?|pwd?|secret|token|(?:api|access|private|secret)[_.-]?key)s?\d*$/i;
/** A map of secrets by their owners or uses. */
const LISTS_SECRETS = /(?:passw(?:or)?d|secret|token)s$/i;
const PLAIN_WORDS = /^[A-Za-z][a-z]{0,15}(?:[ ._-][a-z]{1,15}){0,2}$/;

const endOf = (key: string | undefined): string => key?.slice(-MAX_KEY_LENGTH) ?? '';

function isSecretAt(path: readonly string[], text: string): boolean {
  const key = endOf(path.at(-1));
  if (!path.some(isSecretKey) || DESCRIBES.test(key)) return false;
  if (isSecretKey(key) && HOLDS_SECRET.test(key)) return true;
  if (looksLikePath(text)) return false;
  return LISTS_SECRETS.test(endOf(path.at(-2))) || !PLAIN_WORDS.test(text);
}

/** Without one of these, a text has no secret unless its key says so. */
const GIVES_VALUE = /[=:]| -/;

function secretsInText(text: string, found: (secret: string) => void): void {
  if (!GIVES_VALUE.test(text) || !MAY_MATCH.test(text)) return;
  for (const pattern of PATTERNS) {
    for (const [whole, kept = ''] of text.matchAll(pattern)) {
      const secret = whole.slice(kept.length).replace(/^\\?['"]|\\?['"]$/g, '');
      const key = /[\w-]+(?=\W*$)/.exec(endOf(kept))?.[0] ?? '';
      const isTelling = secret.length >= MIN_EMBEDDED_LENGTH || /\d/.test(secret);
      if (isTelling && (!isSecretKey(key) || isSecretAt([key], secret))) found(secret);
    }
  }
}

/** The last value that had no secret. */
let harmless: unknown;

/** Calls `found` for each secret in a value. */
export function findSecrets(value: unknown, found: (secret: string) => void): void {
  if (value === harmless) return;
  // Most returns repeat no more than the name of an SLS.
  if (Array.isArray(value) && value.every((item) => typeof item === 'string' && !GIVES_VALUE.test(item))) return;
  let hasSecret = false;
  const report = (secret: string): void => {
    if (secret.length < MIN_LENGTH || NOT_SECRETS.test(secret)) return;
    hasSecret = true;
    found(secret);
  };
  walk(value, (scalar, path) => {
    const text = (typeof scalar === 'number' ? String(scalar) : textOf(scalar))?.slice(0, MAX_SCANNED_LENGTH);
    if (text === undefined || text.length < MIN_LENGTH) return;
    if (!isSecretAt(path, text)) return secretsInText(text, report);
    // A key or a certificate is often quoted one line at a time.
    if (text.includes('\n')) for (const line of text.split('\n', MAX_LINES)) report(line.trim());
    report(text);
  });
  if (!hasSecret && isRepeated(value)) harmless = value;
}
