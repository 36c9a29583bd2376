/** Keeps a source's gap until a backfill has fetched the jobs in it. */
import type { SourceMetrics } from '../metrics/health.ts';
import { type Micros, SECOND } from '../salt/clock.ts';
import type { Fact } from '../salt/facts.ts';
import type { FrameSink } from '../salt/frames.ts';
import { Backoff, pause } from '../sources/retry.ts';
import { adviceFor, type Backfill, type Gap } from '../sources/source.ts';
import type { Log } from './log.ts';

/** Events reach the bus a little out of the order of their stamps. */
const OVERLAP: Micros = 2 * SECOND;
/** No job is closed while a backfill runs, unless it takes longer than this. */
const HOLD_MILLIS = 30_000;
const FIRST_RETRY_MILLIS = 1000;
const LONGEST_RETRY_MILLIS = 300_000;

/** What a backfill reads from and reports to. */
export interface BackfillDependencies {
  master: string;
  fetch: Backfill;
  /** Makes the sink for one attempt. It keeps only the facts that `isWanted`. */
  sink: (isWanted: (fact: Fact) => boolean) => FrameSink;
  /** Says which of the jobs from before a gap the tracker has never seen. */
  unseen?: () => Gap['unseen'];
  metrics: SourceMetrics;
  log: Log;
  clock: () => number;
}

interface OpenGap {
  since: Micros;
  /** The stamp of the first live event after the gap. */
  until?: Micros;
  /** The jobs that were open when events were missed. They may time out before a backfill succeeds. */
  jids: Set<string>;
}

/** Fills the gaps of one source. Gaps that are open at the same time are merged. */
export class Backfiller {
  readonly #deps: BackfillDependencies;
  #gap: OpenGap | undefined;
  /** Aborts when more events are missed, which makes the current attempt or wait obsolete. */
  #current = new AbortController();
  #running = Promise.resolve();
  #holdUntil = 0;

  constructor(deps: BackfillDependencies) {
    this.#deps = deps;
  }

  /** Where the unfilled gap begins, if there is one. */
  get since(): Micros | undefined {
    return this.#gap?.since;
  }

  /** The jobs that were open during the unfilled gap. */
  get jids(): string[] {
    return [...(this.#gap?.jids ?? [])];
  }

  /** Whether missed returns are about to arrive, so that no job should be closed. */
  get isFetching(): boolean {
    return this.#deps.clock() < this.#holdUntil;
  }

  /** Records that events after `since` were missed while these jobs were open. `start` fetches them. */
  addGap(since: Micros, jids: readonly string[], wasClockSetBack = false): void {
    this.#current.abort();
    // Stamps from before a step back are later than those after it, so none marks the end of such a gap.
    const until = wasClockSetBack || this.#gap?.until === Infinity ? Infinity : undefined;
    this.#gap = { since: Math.min(since, this.#gap?.since ?? since), until, jids: new Set([...this.jids, ...jids]) };
    this.#deps.metrics.backfillPending.value = 1;
  }

  /** Notes the stamp of a live event. The first one after a gap marks its end. */
  sawLiveEvent(at: Micros): void {
    if (this.#gap) this.#gap.until ??= at;
  }

  /** Fetches the gap, and retries until that succeeds, another gap is added, or `signal` aborts. */
  start(signal: AbortSignal): void {
    const gap = this.#gap;
    if (!gap) return;
    const obsolete = (this.#current = new AbortController()).signal;
    this.#hold();
    this.#running = this.#running.then(() => this.#fill(gap, obsolete, signal));
  }

  /** Waits for the attempt in progress. Call it once the signal given to `start` has aborted. */
  stop(): Promise<void> {
    this.#current.abort();
    return this.#running;
  }

  #hold(): void {
    this.#holdUntil = this.#deps.clock() + HOLD_MILLIS;
  }

  async #fill(gap: OpenGap, obsolete: AbortSignal, signal: AbortSignal): Promise<void> {
    const { master, fetch, sink, unseen, metrics, log } = this.#deps;
    const backoff = new Backoff(FIRST_RETRY_MILLIS, LONGEST_RETRY_MILLIS);
    const since = new Date(gap.since / 1000).toISOString();
    for (let attempt = 1; !obsolete.aborted && !signal.aborted; attempt++) {
      let waitMillis: number;
      try {
        if (attempt === 1) this.#hold();
        const isWanted = attempt === 1 ? () => true : this.#retryFilter(gap);
        await fetch({ since: gap.since - OVERLAP, jids: [...gap.jids], unseen: unseen?.() }, sink(isWanted), signal);
        if (obsolete.aborted || signal.aborted) return;
        this.#gap = undefined;
        metrics.backfillPending.value = 0;
        return log.info(`backfill finished for master ${master}: fetched the jobs since ${since}`);
      } catch (error) {
        if (signal.aborted) return;
        waitMillis = backoff.after(0);
        metrics.backfillFailures.value++;

        log.warn(
          `backfill failed for master ${master}: jobs since ${since} may be missing, retrying in ${waitMillis / 1000}s: ${adviceFor(error)}`,
        );
      } finally {
        this.#holdUntil = 0;
      }
      await pause(waitMillis, obsolete);
    }
  }

  /**
   * A retry may come hours late. It leaves out the jobs that began after the gap, which were read live and would be
   * counted twice. It delays the closing of jobs only once it yields something, since it will probably fail again.
   */
  #retryFilter(gap: OpenGap): (fact: Fact) => boolean {
    const readLive = new Set<string | undefined>();
    return (fact) => {
      if (this.#holdUntil === 0) this.#hold();
      if (fact.kind === 'started' && fact.at > (gap.until ?? Infinity) + OVERLAP) readLive.add(fact.jid);
      return !('jid' in fact && readLive.has(fact.jid));
    };
  }
}
