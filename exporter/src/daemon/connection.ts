/** Reads one source into the tracker, and backfills what it misses. */
import type { StatusResponse } from '../contract/types.ts';
import type { Fleet } from '../fleet/fleet.ts';
import type { SourceMetrics } from '../metrics/health.ts';
import type { Metrics } from '../metrics/metrics.ts';
import type { Origin, Tracker } from '../runs/tracker.ts';
import type { Micros } from '../salt/clock.ts';
import type { Fact } from '../salt/facts.ts';
import type { FrameSink } from '../salt/frames.ts';
import type { FactReader } from '../salt/reader.ts';
import { BadEvent } from '../salt/values.ts';
import type { Backfill, Gap, Source, SourceSink } from '../sources/source.ts';
import type { BusActivity } from './activity.ts';
import { Backfiller } from './backfill.ts';
import { EarlierJobs } from './earlier-jobs.ts';
import { jobCacheFlag } from './job-caches.ts';
import type { Log } from './log.ts';
import { type Position, ReadPosition, startOfGap } from './read-position.ts';

/** What the last exporter saved about a master. */
export interface ResumePoint {
  position: Micros | undefined;
  /** The jobs that were open during a gap that it could not fill. */
  gapJids: readonly string[];
}

/** What a connection feeds and reports to. */
export interface Dependencies {
  tracker: Tracker;
  reader: FactReader;
  fleet: Fleet;
  metrics: Metrics;
  log: Log;
  activity: BusActivity;
  /** Milliseconds since the epoch. It never jumps. */
  clock: () => number;
}

/**
 * The tracker remembers the jobs that closed last. So a job that it does not know, and that is later than those that it
 * will forget next, was missed, whatever its time. Their median is taken, since any one may have a wrong time.
 */
function unseenJobs({ state }: Tracker, master: string): Gap['unseen'] {
  const { closed } = state.exports;
  const oldest = [...closed.values()].filter(({ root }) => root.master === master).slice(-9);
  const since = oldest.map(({ end }) => end).sort((a, b) => a - b)[(oldest.length - 1) >> 1] ?? Infinity;
  return (jid, at) => at > since && !closed.has(jid) && !state.graph.jobs.has(jid);
}

/** One source of one master. */
export class Connection {
  readonly source: Source;
  readonly master: string;
  readonly #deps: Dependencies;
  readonly #backfiller: Backfiller | undefined;
  readonly #counters: SourceMetrics;
  #connected = false;
  #error: string | undefined;
  readonly #fetch: Backfill | undefined;
  readonly #read: ReadPosition;
  /** Where the last gap opened, until an event has shown the master's clock. */
  #beforeGap: Position | undefined;

  constructor(source: Source, master: string, backfill: Backfill | undefined, resume: ResumePoint, deps: Dependencies) {
    this.source = source;
    this.master = master;
    this.#deps = deps;
    this.#fetch = backfill;
    deps.fleet.addMaster(master);
    this.#counters = deps.metrics.source(master, source.address);
    this.#backfiller =
      backfill &&
      new Backfiller({
        master,
        fetch: backfill,
        sink: (isWanted) => this.#sink({ master, stored: true }, isWanted),
        unseen: () => unseenJobs(deps.tracker, master),
        metrics: this.#counters,
        log: deps.log,
        clock: deps.clock,
      });
    this.#read = new ReadPosition(resume.position);
    this.#openGap(resume.gapJids);
  }

  /** Where to resume after a restart. It stays at the start of a gap until the gap is filled. */
  get position(): Micros | undefined {
    return this.#backfiller?.since ?? this.#read.current?.at;
  }

  /** Where the gap begins that a backfill has yet to fill. */
  get gapSince(): Micros | undefined {
    return this.#backfiller?.since;
  }

  get canBackfill(): boolean {
    return this.#fetch !== undefined;
  }

  /** Reads these jobs from the job cache into another tracker. Rejects with `SourceError`. */
  async fetchJobs(jids: readonly string[], tracker: Tracker, signal: AbortSignal): Promise<void> {
    const sink = this.#sink({ master: this.master, stored: true }, () => true, tracker);
    await this.#fetch?.({ since: Infinity, jids }, sink, signal);
  }

  /** The jobs that were open during the unfilled gap. */
  get gapJids(): string[] {
    return this.#backfiller?.jids ?? [];
  }

  /** Whether missed returns are about to arrive. */
  get isBackfilling(): boolean {
    return this.#backfiller?.isFetching ?? false;
  }

  get status(): StatusResponse['sources'][number] {
    const { master, source } = this;
    return { master, address: source.address, connected: this.#connected, error: this.#error ?? null };
  }

  /** Reads until `signal` aborts. */
  async run(signal: AbortSignal): Promise<void> {
    const { log, clock } = this.#deps;
    const { address, stored } = this.source;
    const earlier = stored || this.#read.current ? undefined : new EarlierJobs(this.#deps.tracker.state);
    const advance = (fact: Fact, now: number): boolean => {
      const { at } = fact;
      if (this.#beforeGap) this.#checkClock(this.#beforeGap, at, signal);
      this.#read.advance(at, now);
      this.#backfiller?.sawLiveEvent(at);
      if (earlier?.isFirstSignOf(fact)) {
        this.#backfiller?.addGap(at, [fact.jid]);
        this.#backfiller?.start(signal);
      }
      return true;
    };
    const sink: SourceSink = {
      ...this.#sink({ master: this.master, stored }, advance),
      connected: () => {
        log.info(`reading master ${this.master} from ${address}`);
        this.#error = undefined;
        this.#setConnected(true);
        this.#backfill(signal);
        this.#read.begin(clock());
      },
      disconnected: (error) => {
        if (error.message !== this.#error) log.warn(error.advice);
        if (this.#connected) this.#openGap();
        this.#error = error.message;
        this.#setConnected(false);
      },
      missed: (count) => {
        log.often('missed', `missed ${count} events from ${address}`);
        this.#counters.missed.value += count;
        this.#backfill(signal);
      },
    };
    await this.source.run(sink, signal);
    await this.#backfiller?.stop();
  }

  #setConnected(isUp: boolean): void {
    if (this.#connected && !isUp) this.#counters.disconnects.value++;
    this.#connected = isUp;
    this.#counters.connected.value = Number(isUp);
    this.#deps.fleet.listening.connected(this.master, this.source.address, isUp);
  }

  /** `onFact` sees each fact first, and returns whether the tracker should get it. */
  #sink(origin: Origin, onFact: (fact: Fact, now: number) => boolean, tracker = this.#deps.tracker): FrameSink {
    const { reader, activity, log, clock } = this.#deps;
    const skip = (error: unknown): void => {
      const kind = error instanceof BadEvent ? error.kind : 'internal';
      const why = error instanceof BadEvent ? error.message : `internal error: ${(error as Error).stack}`;
      this.#counters.skipped[kind].value++;
      log.often(kind, `skipped an event from master ${this.master}: ${why}`);
    };
    return {
      event: (event) => {
        this.#counters.events.value++;
        const now = clock();
        activity.sawEvent(now);
        try {
          const fact = reader.read(event, now * 1000);
          if (fact && onFact(fact, now)) tracker.accept(fact, origin, now);
        } catch (error) {
          skip(error);
        }
      },
      badEvent: (error) => (this.#counters.events.value++, skip(error)),
    };
  }

  /** Returns whether events can have been missed. A store keeps what is written meanwhile, and the bus does not. */
  #openGap(earlierJids: readonly string[] = []): boolean {
    const { tracker, clock } = this.#deps;
    const position = this.#read.current;
    if (this.source.stored || !position) return false;
    const since = startOfGap(position, Date.now() * 1000, clock());
    const open = tracker.gap(this.master);
    this.#backfiller?.addGap(since, [...earlierJids, ...open], since < position.at);
    this.#beforeGap = { ...position, at: since };
    return true;
  }

  /** The master may be another machine, and then only the first stamp after a gap shows that its clock was set back. */
  #checkClock(beforeGap: Position, stamp: Micros, signal: AbortSignal): void {
    this.#beforeGap = undefined;
    const since = startOfGap(beforeGap, stamp, this.#deps.clock());
    if (since === beforeGap.at) return;
    this.#backfiller?.addGap(since, [], true);
    this.#backfiller?.start(signal);
  }

  #backfill(signal: AbortSignal): void {
    if (!this.#openGap()) return;
    if (this.#backfiller) return this.#backfiller.start(signal);
    const since = new Date(this.#beforeGap!.at / 1000).toISOString();
    this.#deps.log.often(
      `no backfill ${this.master}`,
      `cannot backfill master ${this.master} without its job cache: jobs since ${since} may be missing. Set ${jobCacheFlag(this.master)}.`,
    );
  }
}
