/** Bytes that are only joined a stretch at a time. A large fleet's scrape has tens of megabytes, which a copy would double. */
export class Pieces {
  readonly length: number;
  readonly #pieces: readonly Buffer[];

  constructor(pieces: readonly Buffer[]) {
    this.#pieces = pieces;
    this.length = pieces.reduce((sum, { length }) => sum + length, 0);
  }

  /** The bytes from an offset on, as views that are no longer than `most`. */
  *views(from = 0, most = Infinity): Generator<Buffer, void> {
    let at = from;
    for (const piece of this.#pieces) {
      for (; at < piece.length; at = Math.min(piece.length, at + most)) yield piece.subarray(at, at + most);
      at -= piece.length;
    }
  }

  /** Fills `target` with the bytes from an offset on, and returns the part of it that they take. */
  copyTo(target: Buffer, from: number): Buffer {
    let length = 0;
    for (const view of this.views(from)) if ((length += view.copy(target, length)) === target.length) break;
    return target.subarray(0, length);
  }

  toString(): string {
    return joined(this).toString();
  }
}

export type Bytes = Buffer<ArrayBuffer> | Pieces;

export const piecesOf = (bytes: Bytes): Pieces => (bytes instanceof Pieces ? bytes : new Pieces([bytes]));

export const joined = (bytes: Bytes): Buffer<ArrayBuffer> =>
  bytes instanceof Pieces ? Buffer.concat([...bytes.views()]) : bytes;
