/** Lets loops sleep until there is work, so that an idle exporter does not poll. */
export class Wakeup {
  readonly #sleepers = new Set<() => void>();

  /** Resolves at the next `wake`, after `maxMillis`, or when `signal` aborts. */
  sleep(maxMillis: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const end = (): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', end);
        this.#sleepers.delete(end);
        resolve();
      };
      const timer = setTimeout(end, signal.aborted ? 0 : maxMillis);
      signal.addEventListener('abort', end);
      this.#sleepers.add(end);
    });
  }

  wake(): void {
    if (this.#sleepers.size > 0) for (const end of this.#sleepers) end();
  }
}
