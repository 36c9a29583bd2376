/** The bar appears only if the work takes longer than this. */
const DELAY_MILLIS = 500;
const REDRAW_MILLIS = 100;
const WIDTH = 30;

/** A progress bar on standard error, drawn only on a terminal. */
export class ProgressBar {
  readonly #label: string;
  #nextDraw = performance.now() + DELAY_MILLIS;
  #shown = false;

  constructor(label: string) {
    this.#label = label;
  }

  update(done: number, total: number): void {
    if (!process.stderr.isTTY || total <= 0 || performance.now() < this.#nextDraw) return;
    this.#nextDraw = performance.now() + REDRAW_MILLIS;
    this.#shown = true;
    const bar = '█'.repeat(Math.round((done / total) * WIDTH)).padEnd(WIDTH, '░');
    process.stderr.write(`\r\x1b[K${this.#label} ${bar} ${Math.floor((done / total) * 100)}%`);
  }

  /** Erases the bar. Call this before writing other output. */
  clear(): void {
    if (this.#shown) process.stderr.write('\r\x1b[K');
    this.#shown = false;
  }
}
