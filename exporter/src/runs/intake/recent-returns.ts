/** Two numbers for each of the latest returns. It holds no object or text, so its memory is small, and soon all in use. */
const SIZE = 1 << 16;

/** 53 bits of a text, which is enough to take equal hashes for equal texts. */
export function wideHash(text: string): number {
  let [low, high] = [0x811c9dc5, 0x41c6ce57];
  for (let index = 0; index < text.length; index++) {
    low = Math.imul(low ^ text.charCodeAt(index), 0x01000193);
    high = Math.imul(high ^ (high >>> 15) ^ text.charCodeAt(index), 0x5f356495);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

/** A return is known by its node, as a `wideHash`, and by a number that marks it among that node's. */
export class RecentReturns {
  /** By position. They are the caller's to read and write. */
  readonly times = new Float64Array(SIZE);
  readonly values = new Float64Array(SIZE);
  readonly #nodes = new Float64Array(SIZE);
  readonly #marks = new Float64Array(SIZE);
  /** Returns are numbered from 1. These are the last of each bucket, and for each position the one before it there. */
  readonly #last = new Float64Array(SIZE);
  readonly #before = new Float64Array(SIZE);
  #count = 0;

  /** The position of the latest such return. */
  find(node: number, mark: number): number | undefined {
    const forgotten = Math.max(0, this.#count - SIZE);
    for (let number = this.#last[bucketOf(node, mark)]!; number > forgotten; number = this.#before[number % SIZE]!) {
      const at = number % SIZE;
      if (this.#nodes[at] === node && this.#marks[at] === mark) return at;
    }
    return undefined;
  }

  /** It takes the place of the oldest. */
  add(node: number, mark: number, time: number, value: number): void {
    const [at, bucket] = [++this.#count % SIZE, bucketOf(node, mark)];
    this.#nodes[at] = node;
    this.#marks[at] = mark;
    this.times[at] = time;
    this.values[at] = value;
    this.#before[at] = this.#last[bucket]!;
    this.#last[bucket] = this.#count;
  }
}

const bucketOf = (node: number, mark: number): number => Math.imul(node ^ mark, 0x9e3779b1) >>> 16;
