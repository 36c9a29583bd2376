/**
 * Delivers spans or log records at least once, by OTLP's rules: back off, honour `Retry-After`, split, and drop only
 * what is refused.
 */
import { pause } from '../sources/retry.ts';

/** The outcome of one request. */
export type Reply = { reason: string } & (
  | { kind: 'accepted'; rejected: number }
  | { kind: 'unavailable'; retryAfterMillis?: number }
  /** `server_error` may be temporary, or may be caused by these very items. */
  | { kind: 'too_large' | 'refused' | 'server_error' }
  /** Encoding the items threw, so nothing was sent. */
  | { kind: 'unencodable' }
);

/** Sends one request. */
export type Send<T> = (items: readonly T[]) => Promise<Reply>;

/** What delivery reports. */
export interface DeliveryObserver {
  sent(count: number): void;
  dropped(count: number, why: 'refused' | 'rejected' | 'internal', reason: string): void;
  /** A request failed, and its items are kept. */
  failed(reason: string): void;
}

/** Items that wait together. */
export interface Batch<T> {
  id: number;
  items: T[];
}

/** Where items wait. */
export interface Queue<T> {
  /** The oldest batches, up to about so many items, except those in `skip`. */
  peek(maxItems: number, skip: ReadonlySet<number>): Promise<Batch<T>[]>;
  remove(ids: readonly number[]): void;
  /** Waits until `peek` may have more to give. */
  idle(signal: AbortSignal): Promise<void>;
}

/** About 0.5 MB of protobuf, well below the 4 MB that gRPC servers take by default. */
const ITEMS_PER_REQUEST = 1000;
const FIRST_BACKOFF_MILLIS = 250;
const MAX_BACKOFF_MILLIS = 15_000;
const MAX_RETRY_AFTER_MILLIS = 3_600_000;
/** A batch is dropped once the collector has failed on it this often while accepting others in between. */
const MAX_SERVER_ERRORS = 5;

/** Sends items, halving a request that is too large or cannot be encoded. Returns the reply that stopped it, if any. */
export async function sendAll<T>(
  items: readonly T[],
  send: Send<T>,
  observer: Omit<DeliveryObserver, 'failed'>,
): Promise<Reply | undefined> {
  const reply = await send(items);
  if ((reply.kind === 'too_large' || reply.kind === 'unencodable') && items.length > 1) {
    const half = Math.ceil(items.length / 2);
    return (await sendAll(items.slice(0, half), send, observer)) ?? sendAll(items.slice(half), send, observer);
  }
  if (reply.kind === 'accepted') {
    const rejected = Math.min(reply.rejected, items.length);
    observer.sent(items.length - rejected);
    if (rejected > 0) observer.dropped(rejected, 'rejected', reply.reason);
  } else if (reply.kind === 'too_large') {
    observer.dropped(1, 'refused', reply.reason);
  } else if (reply.kind === 'unencodable') {
    observer.dropped(1, 'internal', reply.reason);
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
export async function deliver<T>(
  queue: Queue<T>,
  send: Send<T>,
  observer: DeliveryObserver,
  signal: AbortSignal,
): Promise<void> {
  /** Batches that the collector failed on wait behind the others. */
  const postponed = new Set<number>();
  const serverErrors = new Map<number, { count: number; accepted: number }>();
  /** So many batches go one by one, to find which of them a request was refused for. */
  let suspects = 0;
  let failures = 0;
  let accepted = 0;

  while (!signal.aborted) {
    const batches = await queue.peek(suspects > 0 ? 1 : ITEMS_PER_REQUEST, postponed);
    if (batches.length === 0) {
      if (postponed.size === 0) serverErrors.clear();
      postponed.clear();
      await queue.idle(signal);
      continue;
    }
    const items = batches.flatMap((batch) => batch.items);
    const reply = await sendAll(items, send, observer).catch(
      // This says nothing about the items: the SDK may have failed to load.
      (error: unknown): Reply => ({ kind: 'unavailable', reason: String(error) }),
    );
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
    if (reply.kind === 'server_error') {
      const before = serverErrors.get(id) ?? { count: 0, accepted };
      serverErrors.set(id, { count: before.count + Number(accepted > before.accepted), accepted });
      postponed.add(id);
    }
    if (reply.kind === 'refused' || (serverErrors.get(id)?.count ?? 0) >= MAX_SERVER_ERRORS) {
      observer.dropped(items.length, 'refused', reply.reason);
      queue.remove([id]);
    } else {
      observer.failed(reply.reason);
      await pause(backoffMillis(++failures, reply), signal);
    }
  }
}

/** The items in groups that each fit a request. */
export function inBatches<T>(items: readonly T[]): T[][] {
  const size = ITEMS_PER_REQUEST;
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}
