import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

/** Waits this long, or until `signal` aborts. */
export async function pause(millis: number, signal: AbortSignal): Promise<void> {
  await sleep(millis, undefined, { signal }).catch(() => undefined);
  // Node runs timers before it reads sockets, so after one long task a request would also wait for the next.
  await nextTurn();
}

/** Exponential backoff: the delay doubles while attempts keep failing. */
export class Backoff {
  readonly #firstMillis: number;
  readonly #longestMillis: number;
  #failures = 0;

  constructor(firstMillis: number, longestMillis: number) {
    this.#firstMillis = firstMillis;
    this.#longestMillis = longestMillis;
  }

  /** How long to wait after an attempt. One that lasted longer than the longest wait starts the series again. */
  after(lastedMillis: number): number {
    if (lastedMillis > this.#longestMillis) this.#failures = 0;
    return Math.min(this.#longestMillis, this.#firstMillis * 2 ** this.#failures++);
  }
}

/**
 * Runs `work` with a signal that aborts with `parent`, after `timeoutMillis`, and once the work is over. Node 20 keeps every
 * signal of `AbortSignal.any` for as long as its sources live.
 */
export async function scoped<T>(
  parent: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
  timeoutMillis?: number,
): Promise<T> {
  const scope = new AbortController();
  const abort = (): void => scope.abort();
  const timer =
    timeoutMillis && setTimeout(() => scope.abort(new DOMException('timed out', 'TimeoutError')), timeoutMillis);
  if (parent?.aborted) abort();
  parent?.addEventListener('abort', abort);
  try {
    return await work(scope.signal);
  } finally {
    clearTimeout(timer);
    parent?.removeEventListener('abort', abort);
    abort();
  }
}
