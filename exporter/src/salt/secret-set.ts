/** A shorter secret may be part of an innocent word, so it is only replaced where it stands alone. */
export const MIN_EMBEDDED_LENGTH = 8;

const GRAM = 4;
const ENTRY_BYTES = 200;
const MAX_RECENT = 16;
/** So few are quicker to try one by one. */
const MAX_TRIED = 8;

/** Four characters as a small integer. */
const gramAt = (text: string, at: number): number =>
  ((text.charCodeAt(at) << 21) ^
    (text.charCodeAt(at + 1) << 14) ^
    (text.charCodeAt(at + 2) << 7) ^
    text.charCodeAt(at + 3)) &
  0xfffffff;

const bytesOf = (secret: string): number => ENTRY_BYTES + 2 * secret.length;

/** A copy of a piece of text, since V8 would otherwise keep the whole payload that it was cut from. */
export const detach = (text: string): string => structuredClone(text);

/** The secrets used most lately, each indexed by four of its characters, so that a search does not try them all. */
export class SecretSet {
  /** Rises with each new secret. */
  version = 0;
  bytes = 0;
  readonly #maxBytes: number;
  /** The oldest first. */
  readonly #entries = new Map<string, { secret: string; gram: number }>();
  readonly #byGram = new Map<number, string[]>();
  #recent: string[] = [];

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  has(secret: string): boolean {
    return this.#entries.has(secret);
  }

  /** Adds a secret of at least four characters, or marks it as still in use. */
  add(given: string): void {
    const known = this.#entries.get(given);
    if (known) {
      this.#entries.delete(given);
      this.#entries.set(known.secret, known);
      return;
    }
    const secret = detach(given);
    // Tokens share their first characters more often than their last.
    let at = secret.length - GRAM;
    while (at > 0 && this.#byGram.has(gramAt(secret, at))) at--;
    const gram = gramAt(secret, at);
    this.#entries.set(secret, { secret, gram });
    if (!this.#byGram.get(gram)?.push(secret)) this.#byGram.set(gram, [secret]);
    this.#recent = [...this.#recent.slice(1 - MAX_RECENT), secret];
    this.version++;
    this.bytes += bytesOf(secret);
    if (this.bytes > this.#maxBytes) this.#dropOldest();
  }

  /** The secrets that are part of this text. */
  foundIn(text: string): string[] {
    if (this.version <= MAX_TRIED) return this.#recent.filter((secret) => text.includes(secret));
    let candidates: Set<string[]> | undefined;
    for (let at = 0; at + GRAM <= text.length; at++) {
      const secrets = this.#byGram.get(gramAt(text, at));
      if (secrets) (candidates ??= new Set()).add(secrets);
    }
    return candidates ? [...candidates].flatMap((some) => some.filter((secret) => text.includes(secret))) : [];
  }

  /** False if no secret that was added after `version` is part of this text. */
  mayAffect(text: string, version: number): boolean {
    const added = this.version - version;
    if (added > MAX_RECENT) return this.foundIn(text).length > 0;
    for (let back = 1; back <= added; back++) if (text.includes(this.#recent[this.#recent.length - back]!)) return true;
    return false;
  }

  /** Several at once, since V8 finds a map's first entry slowly after many deletions. */
  #dropOldest(): void {
    for (const { secret, gram } of this.#entries.values()) {
      if (this.bytes <= this.#maxBytes * 0.9) return;
      this.#entries.delete(secret);
      const secrets = this.#byGram.get(gram)!;
      secrets.splice(secrets.indexOf(secret), 1);
      if (secrets.length === 0) this.#byGram.delete(gram);
      this.bytes -= bytesOf(secret);
    }
  }
}
