/** Reads one source into the tracker, and mends what it misses. */
import { existsSync } from 'node:fs';
import type { StatusAnswer } from '../api/types.ts';
import type { Metrics } from '../metrics/metrics.ts';
import type { Origin, Tracker } from '../runs/tracker.ts';
import { type Micros, SECOND } from '../salt/clock.ts';
import type { FrameSink } from '../salt/frames.ts';
import type { FactReader } from '../salt/reader.ts';
import { BadEvent } from '../salt/values.ts';
import { type Backfill, type Source, SourceError, type SourceSink } from '../sources/source.ts';
import type { Log } from './log.ts';

/** Events reach the bus a little out of the order of their stamps. */
const OVERLAP: Micros = 2 * SECOND;
/** Nothing is closed while a gap is being mended, unless that takes longer than this. */
const MENDING_HOLD_MILLIS = 30_000;

/** What a connection feeds and tells. */
export interface Dependencies {
  tracker: Tracker;
  reader: FactReader;
  metrics: Metrics;
  log: Log;
  /** Milliseconds since the epoch. It never jumps. */
  clock: () => number;
}

/** The job cache of the master whose socket this is, if it lies where Salt puts it. */
export function jobCacheBeside(source: URL): string | undefined {
  const [, root] = /^(.*?)(?:\/var)?\/run\/salt\/master\/[^/]+$/.exec(decodeURIComponent(source.pathname)) ?? [];
  const path = `${root}/var/cache/salt/master/jobs`;
  return source.protocol === 'ipc:' && root !== undefined && existsSync(path) ? path : undefined;
}

/** One source of one master. */
export class Connection {
  readonly source: Source;
  readonly master: string;
  readonly #around: Dependencies;
  readonly #mend: Backfill | undefined;
  readonly #counters: ReturnType<Metrics['source']>;
  #connected = false;
  #fault: string | undefined;
  /** The stamp of the last event that was read. */
  #readUntil: Micros | undefined;
  /** Where the earliest gap that has not been mended begins. */
  #unmended: Micros | undefined;
  #mending: Promise<void> | undefined;
  #mendAgain = false;
  #holdUntil = 0;

  /** `position` is what this connection last gave as its own, before a restart. */
  constructor(
    source: Source,
    master: string,
    mend: Backfill | undefined,
    position: Micros | undefined,
    around: Dependencies,
  ) {
    this.source = source;
    this.master = master;
    this.#mend = mend;
    this.#around = around;
    this.#counters = around.metrics.source(master, source.address);
    this.#readUntil = position;
    this.#openGap();
  }

  /** Up to when nothing is missing that could still be fetched. */
  get position(): Micros | undefined {
    return this.#unmended ?? this.#readUntil;
  }

  /** Whether returns that were missed are about to come. */
  get isBackfilling(): boolean {
    return this.#mending !== undefined && this.#around.clock() < this.#holdUntil;
  }

  get status(): StatusAnswer['sources'][number] {
    const { master, source } = this;
    return { master, address: source.address, connected: this.#connected, error: this.#fault ?? null };
  }

  /** Reads until `signal` aborts. */
  async run(signal: AbortSignal): Promise<void> {
    const { log, clock } = this.#around;
    const { address, stored } = this.source;
    const sink: SourceSink = {
      ...this.#sink({ master: this.master, stored }, true),
      connected: () => {
        log.info(`reading ${address}, the master ${this.master}`);
        this.#connected = true;
        this.#fault = undefined;
        this.#counters.connected(true);
        this.#readUntil ??= clock() * 1000;
        this.#closeGap(signal);
      },
      disconnected: (error) => {
        if (error.message !== this.#fault) log.warn(error.advice);
        if (this.#connected) this.#openGap();
        this.#connected = false;
        this.#fault = error.message;
        this.#counters.connected(false);
      },
      missed: (count) => {
        log.often('missed', `missed ${count} events of ${address}`);
        this.#counters.missed(count);
        this.#openGap();
        this.#closeGap(signal);
      },
    };
    await this.source.run(sink, signal);
    await this.#mending;
  }

  #sink(origin: Origin, isLive: boolean): FrameSink {
    const { tracker, reader, log, clock } = this.#around;
    const skip = (error: unknown): void => {
      const kind = error instanceof BadEvent ? error.kind : 'internal';
      const why = error instanceof BadEvent ? error.message : `Saltscope failed on it: ${(error as Error).stack}`;
      this.#counters.badEvent(kind);
      log.often(kind, `skipped an event of ${this.master}: ${why}`);
    };
    return {
      event: (event) => {
        this.#counters.event();
        const now = clock();
        try {
          const fact = reader.read(event, now * 1000);
          if (!fact) return;
          if (isLive) this.#readUntil = fact.at;
          tracker.accept(fact, origin, now);
        } catch (error) {
          skip(error);
        }
      },
      badEvent: (error) => (this.#counters.event(), skip(error)),
    };
  }

  /** A store keeps what is written to it meanwhile. The bus does not. */
  #openGap(): void {
    if (this.source.stored || this.#readUntil === undefined) return;
    this.#unmended ??= this.#readUntil;
    this.#around.tracker.gap(this.master);
  }

  #closeGap(signal: AbortSignal): void {
    if (!this.#mend) this.#unmended = undefined;
    if (this.#unmended === undefined) return;
    this.#mendAgain = true;
    this.#holdUntil = this.#around.clock() + MENDING_HOLD_MILLIS;
    this.#mending ??= this.#mendAll(this.#mend!, signal).finally(() => (this.#mending = undefined));
  }

  async #mendAll(mend: Backfill, signal: AbortSignal): Promise<void> {
    const { tracker, log } = this.#around;
    const sink = this.#sink({ master: this.master, stored: true }, false);
    while (this.#mendAgain && !signal.aborted) {
      this.#mendAgain = false;
      try {
        await mend({ since: this.#unmended! - OVERLAP, jids: tracker.gap(this.master) }, sink, signal);
        if (!signal.aborted) log.info(`fetched what was missed of ${this.master}`);
      } catch (error) {
        const why = error instanceof SourceError ? error.advice : (error as Error).stack;
        log.warn(`cannot fetch what was missed of ${this.master}: ${why}`);
      }
    }
    if (this.#connected && !signal.aborted) this.#unmended = undefined;
  }
}
