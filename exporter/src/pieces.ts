/** Bytes that are only joined a stretch at a time. A large fleet's scrape has tens of megabytes, which a copy would double. */
export class Pieces {
  readonly length: number;
  readonly #pieces: readonly Buffer[];

  constructor(pieces: readonly Buffer[]) {
    this.#pieces = pieces;
    this.length = pieces.reduce((sum, { length }) => sum + length, 0);
  }

  /** As a buffer's, but a copy. */
  subarray(from = 0, to = Infinity): Buffer<ArrayBuffer> {
    const within: Buffer[] = [];
    let start = 0;
    for (const piece of this.#pieces) {
      if (start < to && start + piece.length > from) within.push(piece.subarray(Math.max(0, from - start), to - start));
      start += piece.length;
    }
    return Buffer.concat(within);
  }

  toString(): string {
    return this.subarray().toString();
  }
}

export type Bytes = Buffer<ArrayBuffer> | Pieces;
