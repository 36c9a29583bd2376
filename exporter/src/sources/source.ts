import { Failure } from '../failure.ts';
import type { Micros } from '../salt/clock.ts';
import type { FrameSink } from '../salt/frames.ts';

/** Why a source cannot be read. */
export class SourceError extends Failure {
  /** The cause and the fix, for a log. */
  get advice(): string {
    return `${this.message}. ${this.fix}`;
  }
}

/** What to log of a failed read. Any other error is a bug. */
export const adviceFor = (error: unknown): string | undefined =>
  error instanceof SourceError ? error.advice : (error as Error).stack;

/** The fix for a connection that the other end closed. */
export const RECONNECTS = 'Nothing, if it is restarting: Saltscope reconnects.';

/** Where a source puts what it reads. No call blocks, and none throws. */
export interface SourceSink extends FrameSink {
  /** The source is reading. */
  connected(): void;
  /** The source is not reading, and will try again by itself. */
  disconnected(error: SourceError): void;
  /** The source knows that it missed this many events. */
  missed(count: number): void;
}

/** A period in which the bus was not read. */
export interface Gap {
  /** When the last event before the gap was read. Jobs that began since are wanted. */
  since: Micros;
  /** Jobs and runs that were open then. */
  jids: readonly string[];
  /** Whether a job of an earlier time is wanted all the same. A clock that is set back gives missed jobs such times. */
  unseen?: (jid: string, at: Micros) => boolean;
}

/** Fetches a gap's jobs from one of Salt's job caches, as `new` and `ret` events in time order. */
export type Backfill = (gap: Gap, sink: FrameSink, signal: AbortSignal) => Promise<void>;

/** One way to read a master. */
export interface Source {
  /** Its address with no secret in it, for logs and metrics. */
  readonly address: string;
  /** Whether it shows only jobs and returns, as Salt's stores do, and not the `args` events that link them live. */
  readonly stored: boolean;
  /** Reads until `signal` aborts, and reconnects by itself. */
  run(sink: SourceSink, signal: AbortSignal): Promise<void>;
  /** Its own way to backfill a gap, if it has one. */
  readonly backfill?: Backfill;
}

/** The settings that sources take beside their URL. */
export interface SourceSettings {
  maxEventBytes: number;
  /** The eauth login for salt-api. The password is fetched for each login, so that it can be changed meanwhile. */
  apiUser?: string;
  apiPassword?: () => string;
  apiEauth?: string;
  /** A PEM file with the CA of salt-api or etcd. */
  caFile?: string;
  /** CURVE certificates for `zmq://`: the engine's public one, and this exporter's secret one. */
  zmqServerKeyFile?: string;
  zmqKeyFile?: string;
  /** A store is read from this time on, or whole if it is absent. */
  since?: Micros;
}

/** Where a saved run's events go. */
export interface SavedSink extends FrameSink {
  /** Names the form of the input before its first event. `stored` is as for a `Source`. */
  detected(form: { name: string; stored: boolean }): void;
  /** Text that was skipped, such as a shell prompt or a cut-off line. Lines count from 1. */
  skipped(firstLine: number, lastLine: number, why: string): void;
  /** How far a long read has got, in any one unit. The `total` of a pipe is 0. */
  progress(done: number, total: number): void;
  /** How many of a job cache's folders have been looked at, before any is read. */
  listing?(this: void, done: number, total: number): void;
  /** Awaited between chunks, so that a large file does not outrun the output. */
  drained(): Promise<void>;
}

/** Which runs of a store to read. The sub-jobs of a chosen run come with it. */
export interface Selection {
  jids?: readonly string[];
  since?: Micros;
  until?: Micros;
}
