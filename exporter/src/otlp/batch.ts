/**
 * Spans or log records as the bytes that are sent, which is also how they wait. A body is a protobuf message. Its items
 * are field 2, as in OTLP's `ScopeSpans` and `ScopeLogs`, so a request takes them as they are. For log records, field 1
 * comes first, and holds their `BatchOrigin` as JSON.
 */
import type { Micros } from '../salt/clock.ts';
import { fieldsOf } from './protobuf/reader.ts';
import type { ProtobufWriter } from './protobuf/writer.ts';

/**
 * The most that a batch or a request holds, unless one item is larger. As JSON that is still well below 4 MiB, past
 * which gRPC servers and Loki refuse a request however often it comes.
 */
export const MAX_BATCH_BYTES = 512 * 1024;
export const ORIGIN_FIELD = 1;
export const ITEM_FIELD = 2;
/** Up to so many items stay in one batch whatever their priorities, since each batch costs a row on disk. */
const FEW_ITEMS = 50;

/** Items that wait together. */
export interface Batch {
  count: number;
  body: Uint8Array;
}

/** A new batch. When room runs out, the lowest priority goes first. */
export interface RankedBatch extends Batch {
  priority: number;
}

/** The master of a batch of log records, and the earliest and latest of their times. */
export interface BatchOrigin {
  master: string;
  from: Micros;
  to: Micros;
}

/** How to write one kind of item. */
export interface Encoder<T> {
  out: ProtobufWriter;
  origin?: BatchOrigin;
  write(item: T): void;
  priorityOf(item: T): number;
  /** Writing an item threw, so that item is left out. */
  onError(error: unknown): void;
}

/** Writes items into batches that each fit a request, and that keep the priorities apart. The lowest comes first. */
export function toBatches<T>(items: readonly T[], encoder: Encoder<T>): RankedBatch[] {
  const { out, origin } = encoder;
  const classes: T[][] = [];
  for (const item of items) (classes[encoder.priorityOf(item)] ??= []).push(item);
  out.rewind(0);
  if (origin) out.text(ORIGIN_FIELD, JSON.stringify(origin));
  const empty = out.length;
  const batches: RankedBatch[] = [];
  let count = 0;
  /** Makes a batch of what was written up to `end`, and starts the next with the rest. */
  const close = (end: number, priority: number): void => {
    const { length } = out;
    if (count > 0) batches.push({ count, body: out.copy(end), priority });
    count = 0;
    out.rewind(empty);
    out.again(end, length);
  };
  (items.length > FEW_ITEMS ? classes : [items]).forEach((members, index) => {
    const priority = items.length > FEW_ITEMS ? index : classes.length - 1;
    for (const item of members) {
      const start = out.length;
      try {
        encoder.write(item);
      } catch (error) {
        out.rewind(start);
        encoder.onError(error);
        continue;
      }
      if (out.length > MAX_BATCH_BYTES) close(start, priority);
      count++;
    }
    close(out.length, priority);
  });
  return batches;
}

/** The two parts of a batch's body. */
export function splitBody({ body }: Batch): { origin?: BatchOrigin; items: Uint8Array } {
  const [first] = body[0]! >> 3 === ORIGIN_FIELD ? fieldsOf(body) : [];
  if (!first) return { items: body };
  return { origin: JSON.parse(first.value.toString()) as BatchOrigin, items: body.subarray(first.end) };
}

/** Gives the batch back, or throws if its body does not have as many items as it should. */
export function checkBatch(batch: Batch): Batch {
  let found = 0;
  for (const { number } of fieldsOf(splitBody(batch).items)) found += number === ITEM_FIELD ? 1 : NaN;
  if (found !== batch.count) throw new Error('its items cannot be read');
  return batch;
}

export const countOf = (batches: readonly Batch[]): number => batches.reduce((sum, { count }) => sum + count, 0);

/** Splits a request of at least two items in two. */
export function halves(batches: readonly Batch[]): [Batch[], Batch[]] {
  const middle = Math.ceil(batches.length / 2);
  if (batches.length > 1) return [batches.slice(0, middle), batches.slice(middle)];
  const { body, count } = batches[0]!;
  const { items } = splitBody(batches[0]!);
  const start = body.length - items.length;
  const half = Math.ceil(count / 2);
  const cut = start + [...fieldsOf(items)][half - 1]!.end;
  const second = Buffer.concat([body.subarray(0, start), body.subarray(cut)]);
  return [[{ count: half, body: body.subarray(0, cut) }], [{ count: count - half, body: second }]];
}
