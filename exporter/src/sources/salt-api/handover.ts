import { createHash } from 'node:crypto';

const digestOf = (event: string): string => createHash('sha256').update(event).digest('base64');

/**
 * Joins an old and a new stream of the same bus into one, with no gap, no repeat and no change of order. salt-api's
 * events have no ids, but each has its own stamp, so the streams are joined at the first event that both carry.
 */
export class Handover {
  readonly #deliver: (event: string) => void;
  readonly #joined: () => void;
  /** What the old stream has delivered since the new one was requested. */
  readonly #seen = new Set<string>();
  /** What the new stream has sent while the old one is still being delivered. */
  #buffered: string[] | undefined = [];
  #firstBuffered: string | undefined;

  /** `joined` is called when the old stream is no longer needed. */
  constructor(deliver: (event: string) => void, joined: () => void) {
    this.#deliver = deliver;
    this.#joined = joined;
  }

  fromOld(event: string): void {
    if (!this.#buffered) return;
    this.#seen.add(digestOf(event));
    this.#deliver(event);
    this.#switchIfOverlapping();
  }

  fromNew(event: string): void {
    if (this.#buffered) {
      this.#buffered.push(event);
      this.#firstBuffered ??= digestOf(event);
      this.#switchIfOverlapping();
    } else if (this.#seen.size === 0 || !this.#seen.has(digestOf(event))) {
      this.#seen.clear();
      this.#deliver(event);
    }
  }

  /** Whether the new stream has events that the old one has not reached, so that some may lie between them. */
  get hasGap(): boolean {
    return Boolean(this.#buffered?.length);
  }

  /** Switches to the new stream, whether or not the two have overlapped. */
  finish(): void {
    const buffered = this.#buffered;
    if (!buffered) return;
    this.#buffered = undefined;
    for (const event of buffered) this.fromNew(event);
    this.#joined();
  }

  #switchIfOverlapping(): void {
    if (this.#firstBuffered !== undefined && this.#seen.has(this.#firstBuffered)) this.finish();
  }
}
