/** Delivers spans at least once, by OTLP's rules: back off, honour `Retry-After`, split, and drop only what is refused. */
import { pause } from '../sources/retry.ts';
import type { Span } from './span.ts';

/** What became of one request. */
export type Reply = { reason: string } & (
  | { kind: 'accepted'; rejected: number }
  | { kind: 'unavailable'; retryAfterMillis?: number }
  /** `faulty` is an error of the collector's, which may pass or may be caused by these very spans. */
  | { kind: 'too_large' | 'refused' | 'faulty' }
);

/** Sends one request. */
export type Send = (spans: readonly Span[]) => Promise<Reply>;

/** What delivery tells of. */
export interface DeliveryObserver {
  sent(count: number): void;
  dropped(count: number, why: 'refused' | 'rejected', reason: string): void;
  /** A request failed, and its spans are kept. */
  failed(reason: string): void;
}

/** Spans that wait together. */
export interface Batch {
  id: number;
  spans: Span[];
}

/** Where spans wait. */
export interface Queue {
  /** The oldest batches, up to about so many spans, other than those to pass over. */
  peek(maxSpans: number, passOver: ReadonlySet<number>): Promise<Batch[]>;
  remove(ids: readonly number[]): void;
}

/** About 0.5 MB of protobuf, well below the 4 MB that gRPC servers take by default. */
export const SPANS_PER_REQUEST = 1000;
const FIRST_BACKOFF_MILLIS = 250;
const MAX_BACKOFF_MILLIS = 15_000;
const MAX_RETRY_AFTER_MILLIS = 3_600_000;
const IDLE_MILLIS = 100;
/** A batch is dropped once the collector has failed on it this often while taking others in between. */
const MAX_FAULTS = 5;

/** Sends spans, in halves for as long as they are too large. It gives the reply that stopped it, if one did. */
export async function sendAll(
  spans: readonly Span[],
  send: Send,
  observer: Omit<DeliveryObserver, 'failed'>,
): Promise<Reply | undefined> {
  const reply = await send(spans);
  if (reply.kind === 'too_large' && spans.length > 1) {
    const half = Math.ceil(spans.length / 2);
    return (await sendAll(spans.slice(0, half), send, observer)) ?? sendAll(spans.slice(half), send, observer);
  }
  if (reply.kind === 'accepted') {
    const rejected = Math.min(reply.rejected, spans.length);
    observer.sent(spans.length - rejected);
    if (rejected > 0) observer.dropped(rejected, 'rejected', reply.reason);
  } else if (reply.kind === 'too_large') {
    observer.dropped(1, 'refused', reply.reason);
  } else {
    return reply;
  }
  return undefined;
}

/** How long to wait after so many failures in a row. */
export function backoffMillis(failures: number, reply: Reply): number {
  const backoff =
    Math.min(MAX_BACKOFF_MILLIS, FIRST_BACKOFF_MILLIS * 2 ** (failures - 1)) * (0.8 + 0.4 * Math.random());
  const asked = reply.kind === 'unavailable' ? (reply.retryAfterMillis ?? 0) : 0;
  return Math.max(backoff, Math.min(asked, MAX_RETRY_AFTER_MILLIS));
}

/** Empties the queue into the collector until `signal` aborts. */
export async function deliver(
  queue: Queue,
  send: Send,
  observer: DeliveryObserver,
  signal: AbortSignal,
): Promise<void> {
  /** Batches that the collector failed on wait behind the others. */
  const setAside = new Set<number>();
  const faults = new Map<number, { count: number; accepted: number }>();
  /** So many batches go one by one, to find which of them a request was refused for. */
  let suspects = 0;
  let failures = 0;
  let accepted = 0;

  while (!signal.aborted) {
    const batches = await queue.peek(suspects > 0 ? 1 : SPANS_PER_REQUEST, setAside);
    if (batches.length === 0) {
      if (setAside.size === 0) faults.clear();
      setAside.clear();
      await pause(IDLE_MILLIS, signal);
      continue;
    }
    const spans = batches.flatMap((batch) => batch.spans);
    const reply = await sendAll(spans, send, observer);
    const { id } = batches[0]!;
    suspects--;
    if (!reply) {
      queue.remove(batches.map((batch) => batch.id));
      failures = 0;
      accepted++;
      continue;
    }
    if (reply.kind !== 'unavailable' && batches.length > 1) {
      suspects = batches.length;
      continue;
    }
    if (reply.kind === 'faulty') {
      const before = faults.get(id) ?? { count: 0, accepted };
      faults.set(id, { count: before.count + Number(accepted > before.accepted), accepted });
      setAside.add(id);
    }
    if (reply.kind === 'refused' || (faults.get(id)?.count ?? 0) >= MAX_FAULTS) {
      observer.dropped(spans.length, 'refused', reply.reason);
      queue.remove([id]);
    } else {
      observer.failed(reply.reason);
      await pause(backoffMillis(++failures, reply), signal);
    }
  }
}
