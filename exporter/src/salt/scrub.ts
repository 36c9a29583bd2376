import { LRUCache } from 'lru-cache';
import { CommandLines } from './quoted-commands.ts';
import { MAY_MATCH, PATTERNS, REDACTED } from './secret-patterns.ts';
import { detach, MIN_EMBEDDED_LENGTH, SecretSet } from './secret-set.ts';
import { findSecrets, MAX_SCANNED_LENGTH } from './secret-values.ts';

/** About 30,000 tokens. */
const MAX_MASTER_BYTES = 8_000_000;
const MAX_NODE_BYTES = 64_000;
const MAX_ALL_NODES_BYTES = 16_000_000;
const MAX_CACHED_TEXTS = 8192;
/** A shorter text is quicker to test than to find, and V8 never makes it a piece of a longer one. */
const MIN_CACHED_LENGTH = 13;
const MAX_CACHED_LENGTH = 512;

/** What the master's scrubber and those of all nodes share. */
class Shared {
  readonly commands: CommandLines;
  readonly ofMaster = new SecretSet(MAX_MASTER_BYTES);
  readonly ofNodes = new LRUCache<string, SecretSet>({ maxSize: MAX_ALL_NODES_BYTES });
  readonly #userPatterns: RegExp[];
  readonly #cache = new Map<string, string>();

  constructor(userPatterns: readonly RegExp[], keepsCommands: boolean) {
    this.#userPatterns = userPatterns.map(({ source, flags }) => new RegExp(source, `${flags.replace('g', '')}g`));
    this.commands = new CommandLines(keepsCommands);
  }

  /** The result does not depend on what has been learnt, so a new secret leaves the cache as it is. */
  applyPatterns(text: string): string {
    if (text.length < MIN_CACHED_LENGTH && this.#userPatterns.length === 0 && !MAY_MATCH.test(text)) return text;
    let clean = this.#cache.get(text);
    if (clean !== undefined) return clean;
    clean = text;
    if (MAY_MATCH.test(clean)) for (const pattern of PATTERNS) clean = clean.replace(pattern, `$1${REDACTED}`);
    for (const pattern of this.#userPatterns) clean = clean.replace(pattern, REDACTED);
    if (this.#cache.size >= MAX_CACHED_TEXTS) this.#cache.clear();
    if (text.length <= MAX_CACHED_LENGTH) this.#cache.set(detach(text), (clean = detach(clean)));
    return clean;
  }
}

function replaceSecrets(text: string, secrets: string[]): string {
  let clean = text;
  for (const secret of secrets.sort((a, b) => b.length - a.length)) {
    clean = clean.replaceAll(secret, (_secret, at: number, whole: string) => {
      const neighbours = whole.charAt(at - 1) + whole.charAt(at + secret.length);
      return secret.length < MIN_EMBEDDED_LENGTH && /[A-Za-z\d]/.test(neighbours) ? secret : REDACTED;
    });
  }
  return clean;
}

const cut = (text: string, maxLength: number): string =>
  text.length > maxLength ? detach(`${text.slice(0, maxLength - 1)}…`) : text;

/**
 * Removes secrets from the text that Saltscope keeps. What it has learnt stays in memory, and is never stored.
 *
 * What the master sends teaches secrets for all text. What a minion sends teaches them only for that minion's text.
 */
export class Scrubber {
  readonly commands: CommandLines;
  /** The secrets that hold for all text. */
  readonly common: SecretSet;
  readonly #shared: Shared;
  readonly #node: string | undefined;
  #own: SecretSet | undefined;

  constructor(userPatterns: readonly RegExp[] = [], keepsCommands = false, of?: { master: Scrubber; node: string }) {
    this.#shared = of ? of.master.#shared : new Shared(userPatterns, keepsCommands);
    this.commands = this.#shared.commands;
    this.common = this.#shared.ofMaster;
    this.#node = of?.node;
    this.#own = of && this.#shared.ofNodes.get(of.node);
  }

  /** The scrubber for one event of this minion. */
  ofNode(node: string): Scrubber {
    return new Scrubber(undefined, undefined, { master: this, node });
  }

  /** The secrets that hold only for this minion's text. */
  get own(): SecretSet | undefined {
    return this.#own;
  }

  /** Two scrubbers with the same number give the same text. It is NaN for a minion with secrets of its own. */
  get sharedVersion(): number {
    return this.#own ? NaN : this.common.version;
  }

  get hasLearnt(): boolean {
    return this.common.bytes > 0 || this.#own !== undefined;
  }

  /** Remembers the secrets in a value, so that they are also found where nothing gives them away. */
  learn(value: unknown): void {
    const node = this.#node;
    if (node === undefined) return findSecrets(value, (secret) => this.common.add(secret));
    const version = this.#own?.version;
    findSecrets(value, (secret) => {
      if (!this.common.has(secret)) (this.#own ??= new SecretSet(MAX_NODE_BYTES)).add(secret);
    });
    if (!this.#own || this.#own.version === version) return;
    // The cache only takes the new size of a value that it does not hold.
    this.#shared.ofNodes.delete(node);
    this.#shared.ofNodes.set(detach(node), this.#own, { size: 1000 + this.#own.bytes });
  }

  /**
   * The text without its secrets, cut to `maxLength` afterwards so that a cut cannot hide one from the patterns.
   * A learnt secret stays if it is part of `shownBeside`, where redacting it would hide nothing.
   */
  scrub(text: string, maxLength: number, shownBeside = ''): string {
    return this.scrubByPatterns(this.withoutLearnt(text.slice(0, MAX_SCANNED_LENGTH), shownBeside), maxLength);
  }

  /** The half of `scrub` that depends on what has been learnt. */
  withoutLearnt(text: string, shownBeside: string): string {
    if (!this.hasLearnt) return text;
    const found = this.common.foundIn(text).concat(this.#own?.foundIn(text) ?? []);
    const secrets = found.filter((secret) => !shownBeside.includes(secret));
    return replaceSecrets(text, secrets);
  }

  /** Like `scrub`, but the same whatever has been learnt. */
  scrubByPatterns(text: string, maxLength: number): string {
    return cut(this.#shared.applyPatterns(text.slice(0, MAX_SCANNED_LENGTH)), maxLength);
  }
}
