/** Calls the code in `worker/` on other threads, so that SQLite never holds up the one that reads the bus. */
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { releaseProxy, wrap } from 'comlink';
import { nodeEndpoint } from './worker/endpoint.ts';
import type { Assignment } from './worker/main.ts';

/** A reader that nobody has asked for this long ends, and gives its memory back. */
export const READER_IDLE_MILLIS = 20_000;
/** Starting a thread takes more CPU time than most questions do, so a call first waits this long for one that is running. */
const PATIENCE_MILLIS = 150;
/** These read every state run of their window, which takes longer than a start. So they do not wait. */
const LONG_CALLS: ReadonlySet<string> = new Set(['states', 'summary']);
/** V8 would let each thread's new objects grow to 48 MB before it collects them. */
const LIMITS = { maxYoungGenerationSizeMb: 16 };

type Method<T, Name extends keyof T> = Extract<T[Name], (...args: never[]) => unknown>;

/** The methods of `T`, called from afar. */
export interface Remote<T> {
  call<Name extends keyof T & string>(
    method: Name,
    ...args: Parameters<Method<T, Name>>
  ): Promise<Awaited<ReturnType<Method<T, Name>>>>;
}

interface Running {
  worker: Worker;
  methods: Record<string, (...args: unknown[]) => Promise<never>> & { [releaseProxy](): void };
  /** What rejects each call that waits. Comlink does not notice that a thread has died. */
  waiting: Map<Promise<unknown>, (error: Error) => void>;
  exited: Promise<void>;
}

/** One thread. It starts with the first call, and again with the next call after it has ended or crashed. */
export class Thread<T> implements Remote<T> {
  readonly #assignment: Assignment;
  #running: Running | undefined;

  constructor(assignment: Assignment) {
    this.#assignment = assignment;
  }

  readonly call: Remote<T>['call'] = (method, ...args) =>
    new Promise((resolve, reject) => {
      const { worker, methods, waiting } = (this.#running ??= this.#start());
      const answer = methods[method]!(...args).finally(() => {
        waiting.delete(answer);
        if (waiting.size === 0 && this.#running?.worker === worker) worker.unref();
      });
      waiting.set(answer, reject);
      worker.ref();
      answer.then(resolve, reject);
    });

  get isRunning(): boolean {
    return this.#running !== undefined;
  }

  /** Ends the thread once it has answered. `terminate` is not used: libsql aborts the process if it is cut short. */
  async end(): Promise<void> {
    if (!this.#running) return;
    const { worker, methods, waiting, exited } = this.#running;
    this.#running = undefined;
    worker.ref();
    await Promise.race([Promise.allSettled(waiting.keys()), exited]);
    methods[releaseProxy]();
    await exited;
  }

  #start(): Running {
    const file = createRequire(import.meta.url).resolve('#store-worker');
    const worker = new Worker(file, { workerData: this.#assignment, resourceLimits: LIMITS, execArgv: [] });
    const waiting: Running['waiting'] = new Map();
    let crash: Error | undefined;
    worker.on('error', (error) => (crash = error));
    const exited = new Promise<void>((resolve) =>
      worker.once('exit', () => {
        if (this.#running?.worker === worker) this.#running = undefined;
        for (const reject of waiting.values()) reject(crash ?? new Error(`the store's thread has ended`));
        resolve();
      }),
    );
    return { worker, methods: wrap<Running['methods']>(nodeEndpoint(worker)), waiting, exited };
  }
}

interface Pooled<T> {
  thread: Thread<T>;
  idle?: NodeJS.Timeout;
}

/** A few readers. A call goes to one that is free, or else waits its turn. More are started only while calls are slow. */
export class ReaderPool<T> implements Remote<T> {
  readonly #all: Pooled<T>[];
  readonly #free: Pooled<T>[];
  readonly #turns = new Set<() => void>();
  readonly #idleMillis: number;
  readonly #patienceMillis: number;
  #isClosed = false;
  #lastTakenAt = -Infinity;

  constructor(path: string, size: number, idleMillis = READER_IDLE_MILLIS, patienceMillis = PATIENCE_MILLIS) {
    this.#patienceMillis = patienceMillis;
    this.#idleMillis = idleMillis;
    this.#all = Array.from({ length: size }, () => ({ thread: new Thread<T>({ role: 'reader', path }) }));
    this.#free = [...this.#all];
  }

  readonly call: Remote<T>['call'] = (method, ...args) =>
    this.#take(LONG_CALLS.has(method) ? 0 : this.#patienceMillis).then((reader) =>
      reader.thread.call(method, ...args).finally(() => this.#release(reader)),
    );

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const wake of this.#turns) wake();
    await Promise.all(this.#all.map(({ thread }) => thread.end()));
  }

  async #take(patience: number): Promise<Pooled<T>> {
    const since = performance.now();
    for (let millis; !this.#isClosed && (millis = this.#millisToWait(since, patience)) > 0;)
      await this.#nextTurn(millis);
    this.#lastTakenAt = performance.now();
    if (this.#isClosed) throw Object.assign(new Error('the data folder is closed'), { code: 'SQLITE_CANTOPEN' });
    // The one that was used last, so that the others become idle.
    const reader = this.#free.pop()!;
    clearTimeout(reader.idle);
    return reader;
  }

  #millisToWait(since: number, patience: number): number {
    if (this.#free.length === 0) return Infinity;
    if (this.#free.length === this.#all.length || this.#free.at(-1)!.thread.isRunning) return 0;
    // While the queue moves, a call waits a little longer.
    return Math.min(this.#lastTakenAt, since + patience) + patience - performance.now();
  }

  /** Until a reader is released, or the time is up. */
  #nextTurn(millis: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => (clearTimeout(timer), this.#turns.delete(wake), resolve());
      const timer = millis < Infinity ? setTimeout(wake, millis) : undefined;
      this.#turns.add(wake);
    });
  }

  #release(reader: Pooled<T>): void {
    reader.idle = setTimeout(() => void reader.thread.end(), this.#idleMillis).unref();
    this.#free.push(reader);
    const [wake] = this.#turns;
    wake?.();
  }
}
