/**
 * Shortens a command line to what is safe by its place and shape: programs, subcommands, flags' names and paths.
 * Any other word may be a password. Where the shell's syntax is not understood, more is redacted and never less.
 */
import {
  ONE_DASH_FLAGS,
  SHELLS,
  SUBCOMMANDS,
  TAKES_NAMES,
  TAKES_SUBCOMMAND,
  TAKES_TEXT,
  WRAPPERS,
} from './command-words.ts';
import { REDACTED } from './secret-patterns.ts';

const MAX_LENGTH = 2048;
const MAX_DEPTH = 2;

const TOKEN = new RegExp(
  [
    /(?<skipped>\\\r?\n|#.*)/,
    /(?<heredoc><<(?!<)[\s\S]*)/,
    /(?<redirect>\d?>&\d|[\d&]?>>?|<<<|<)/,
    /(?<separator>\|\|?|&&?|;;?|\n)/,
    /(?:'[^']*'?|"(?:\\[\s\S]?|[^"\\])*"?|`[^`]*`?|\$\([^)]*\)?|\\[^\r\n]?|[^\s|&;<>'"`\\])+/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

const NAME = /^[A-Za-z_][\w.:@+-]{0,63}$/;
const PATH = /^(?:~?\/|salt:\/\/|\.\.?(?:[/\\]|$)|[A-Za-z]:[/\\])[\w./\\@*-]{0,255}$/;
const WINDOWS_PATH = /^[A-Za-z]:\\[\w.\\ ()-]{0,255}$/;
const FILE =
  /^[\w./-]{1,255}\.(?:sh|py|rb|pl|php|js|ps1|bat|exe|msi|jar|war|sql|ya?ml|json|toml|xml|conf|cfg|ini|txt|log|pem|crt|key|tar|t?gz|xz|zip|deb|rpm|service)$/;
const URL_HOST = /^([a-z][a-z\d+]{1,15}:\/\/)(\S*@)?([a-z\d.-]{1,100}(?::\d{1,5}(?=\/|$))?)([/?]\S*)?$/;
const LONG_FLAG = /^(--(?:[a-z][A-Za-z\d.-]{0,40})?)(?:=([\s\S]*))?$/;
const ONE_DASH_FLAG = /^(-[A-Za-z][A-Za-z-]{1,30})(?:=([\s\S]*))?$/;
const SUBCOMMAND = /^[a-z]{1,14}(?:[_:-][a-z]{1,14}){0,2}$/;
const CMDLET = /^[A-Z][A-Za-z]+-[A-Z][A-Za-z]+$/;
/** After such a flag or word, even a word that looks like a subcommand is taken for a password. */
const BEFORE_SECRET = /^-[pPaw]$|pass|pw|secret|token|key|auth|cred|login|pin|unseal/;

const looksRandom = (word: string): boolean =>
  word
    .split(/[/\\._ -]/)
    .some(
      (part) => /\d/.test(part) && (part.length > 16 || /[A-Z].*[A-Za-z]\d|[a-z].*[A-Z]|[A-Z].*\d[A-Za-z]/.test(part)),
    );

/** Whether a word is a file's path, and not base64 that happens to begin with a slash. */
export const looksLikePath = (word: string): boolean =>
  (PATH.test(word) || WINDOWS_PATH.test(word)) && !looksRandom(word);

const isName = (word: string): boolean => NAME.test(word) && !looksRandom(word);
const isFile = (word: string): boolean => looksLikePath(word) || (FILE.test(word) && !looksRandom(word));
const unquoted = (word: string): string => /^(['"])([\s\S]*)\1$/.exec(word)?.[2] ?? word;

/** A word that is safe wherever it stands. A URL's path can be a token, as a webhook's is. */
function location(word: string): string | undefined {
  const text = unquoted(word);
  if (isFile(text)) return word;
  const [, scheme, user, host, rest] = URL_HOST.exec(text) ?? [];
  return (
    scheme && `${scheme}${user ? `${REDACTED}@` : ''}${host}${rest && rest !== '/' ? `/${REDACTED}` : (rest ?? '')}`
  );
}

/** One program with its arguments. */
class Command {
  readonly #depth: number;
  #program: string | undefined;
  #previous = '';
  #position = 0;
  /** An operand was redacted, so the subcommands are over. */
  #inOperands = false;

  constructor(depth: number) {
    this.#depth = depth;
  }

  /** What is kept of the next word. */
  take(word: string): string {
    const kept = this.#program === undefined ? this.#beforeArguments(word) : this.#argument(word, this.#program);
    this.#previous = word;
    return kept;
  }

  #beforeArguments(word: string): string {
    const [, variable] = /^([A-Za-z_]\w{0,63})=/.exec(word) ?? [];
    if (variable && isName(variable)) return `${variable}=${REDACTED}`;
    if (WRAPPERS.has(word)) return word;
    if (this.#previous) {
      if (word.startsWith('-')) return this.#flag(word, '');
      if (/^\d{1,4}[smh]?$/.test(word) || (/^(?:-[ug]|--user)$/.test(this.#previous) && isName(word))) return word;
    }
    const text = unquoted(word).replace(/^\(+/, '');
    const isProgram = isFile(text) || /^(?:\[\[?|\})$/.test(text) || text.split('/').every(isName);
    this.#program = isProgram ? text.replace(/^.*[/\\]/, '').replace(/\.exe$/, '') : 'echo';
    // `cmd.script` can take its script from a URL.
    return isProgram ? word : (location(word) ?? REDACTED);
  }

  #argument(word: string, program: string): string {
    const previous = this.#previous;
    const isFirst = this.#position++ === 0;
    if (/^(?:echo|printf)$/.test(program)) return /^-[neE]$/.test(word) ? word : REDACTED;
    if (word.startsWith('-')) return this.#flag(word, program);
    if (SHELLS.has(program) && /^-[a-z]{0,3}c$/.test(previous) && this.#depth < MAX_DEPTH) {
      const script = unquoted(word);
      const quote = script === word ? '' : word[0]!;
      return `${quote}${shortenCommand(script, this.#depth + 1)}${quote}`;
    }
    const maySecret = !isFirst && BEFORE_SECRET.test(previous);
    const place = maySecret && /^['"]?\/[^/]*$/.test(word) && !TAKES_NAMES.has(program) ? undefined : location(word);
    if (place) return place;
    if (TAKES_NAMES.has(program) && !(maySecret && previous.startsWith('--'))) {
      if (isName(word) || /^(?:\d{1,4}|[ugoa]*[+-][rwx]+)$/.test(word)) return word;
    }
    if (!maySecret && (/^(?:[a-z\d]{1,3}|\]\]?)$/.test(word) || this.#isSubcommand(word, program, isFirst)))
      return word;
    if (!previous.startsWith('-')) this.#inOperands = true;
    return REDACTED;
  }

  #isSubcommand(word: string, program: string, isFirst: boolean): boolean {
    if (isFirst && program === 'openssl') return /^[a-z\d]{1,10}$/.test(word);
    if (this.#inOperands || !SUBCOMMAND.test(word) || TAKES_TEXT.test(program)) return false;
    // An unknown program's first argument can be anything.
    if (isFirst && TAKES_SUBCOMMAND.has(program)) return true;
    const parts = word.split(/[_:-]/);
    return parts.every((part) => SUBCOMMANDS.has(part)) && !(isFirst && BEFORE_SECRET.test(word));
  }

  #flag(word: string, program: string): string {
    const hasLongFlags = ONE_DASH_FLAGS.has(program) || CMDLET.test(program);
    const [, name, value] = LONG_FLAG.exec(word) ?? (hasLongFlags ? ONE_DASH_FLAG.exec(word) : null) ?? [];
    if (name && !looksRandom(name)) return value === undefined ? name : `${name}=${location(value) ?? REDACTED}`;
    // A password can follow its flag with no space, so only a few letters are taken for a group of flags.
    if (/^-(?:[A-Za-z\d]?|[A-Za-z]{2,3}|(?![pPaw])[A-Za-z](?:[A-Za-z]{3}|\d{1,3}))$/.test(word)) return word;
    const isValue = this.#previous.startsWith('-') && BEFORE_SECRET.test(this.#previous);
    return !isValue && /^-[A-Za-z]/.test(word) ? `${word.slice(0, 2)}${location(word.slice(2)) ?? REDACTED}` : REDACTED;
  }
}

/** The command line with `[redacted]` for each run of words that are not safe to keep. */
export function shortenCommand(line: string, depth = 0): string {
  const text = line.slice(0, MAX_LENGTH).trim();
  const kept: string[] = [];
  let command = new Command(depth);
  let target: 'file' | 'text' | undefined;
  /** Where the last word ended, if it may be a password or the start of one. */
  let redactedTo = -1;
  for (const { 0: token, index, groups } of text.matchAll(TOKEN)) {
    const { skipped, heredoc, redirect, separator } = groups!;
    const end = index + token.length;
    // An unquoted password can have `&` or `;` in it, and what follows is then no program.
    const isGlued = index === redactedTo && token !== '\n' && !(separator && /^\s?$/.test(text.charAt(end)));
    if (skipped) continue;
    if (isGlued) {
      if (!kept.at(-1)!.endsWith(REDACTED)) kept.push(REDACTED);
      redactedTo = end;
    } else if (heredoc) {
      kept.push('<<', REDACTED);
    } else if (redirect) {
      kept.push(token);
      target = token.includes('>&') ? undefined : token === '<<<' ? 'text' : 'file';
    } else if (separator) {
      if (token !== '\n' || !/^[|&;]*$/.test(kept.at(-1) ?? '')) kept.push(token === '\n' ? ';' : token);
      command = new Command(depth);
      target = undefined;
    } else {
      const word = target ? ((target === 'file' ? location(token) : undefined) ?? REDACTED) : command.take(token);
      target = undefined;
      if (word.endsWith(REDACTED) || /^-[pP]\w/.test(word)) redactedTo = end;
      if (word !== REDACTED || kept.at(-1) !== REDACTED) kept.push(word);
    }
  }
  if (line.length > MAX_LENGTH) kept.push('…');
  return kept
    .join(' ')
    .replaceAll(' ;', ';')
    .replace(/>\s(?=\/dev\/null)/g, '>');
}
