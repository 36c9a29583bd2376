import { createHash } from 'node:crypto';

const digestOf = (event: string): string => createHash('sha256').update(event).digest('base64');

/**
 * Joins an old and a new stream of the same bus into one, with no gap, no repeat and no change of order. salt-api's
 * events have no ids, but each has its own stamp, so the streams are joined at the first event that both carry.
 */
export class Handover {
  readonly #deliver: (event: string) => void;
  readonly #joined: () => void;
  /** What the old stream has delivered since the new one was asked for. */
  readonly #seen = new Set<string>();
  /** What the new stream has sent while the old one still leads. */
  #held: string[] | undefined = [];
  #firstHeld: string | undefined;

  /** `joined` is called when the old stream is no longer needed. */
  constructor(deliver: (event: string) => void, joined: () => void) {
    this.#deliver = deliver;
    this.#joined = joined;
  }

  fromOld(event: string): void {
    if (!this.#held) return;
    this.#seen.add(digestOf(event));
    this.#deliver(event);
    this.#joinIfMet();
  }

  fromNew(event: string): void {
    if (this.#held) {
      this.#held.push(event);
      this.#firstHeld ??= digestOf(event);
      this.#joinIfMet();
    } else if (this.#seen.size === 0 || !this.#seen.has(digestOf(event))) {
      this.#seen.clear();
      this.#deliver(event);
    }
  }

  /** Whether the new stream has events that the old one has not reached, so that some may lie between them. */
  get isApart(): boolean {
    return Boolean(this.#held?.length);
  }

  /** Lets the new stream lead, whether or not the two have met. */
  finish(): void {
    const held = this.#held;
    if (!held) return;
    this.#held = undefined;
    for (const event of held) this.fromNew(event);
    this.#joined();
  }

  #joinIfMet(): void {
    if (this.#firstHeld !== undefined && this.#seen.has(this.#firstHeld)) this.finish();
  }
}
