/**
 * Writes spans as OTLP's protobuf. A property test holds it to the bytes that OpenTelemetry's SDK and serializer give,
 * which take several times as long. The numbers are those of the fields in OTLP's `trace.proto`.
 */
import { ATTR } from '../../traces/attributes.ts';
import { priorityOf } from '../../traces/budget.ts';
import type { Span } from '../../traces/span.ts';
import { type AttributeSink, type SharedPart, StateSpan } from '../../traces/state-span.ts';
import { type Encoder, ITEM_FIELD, type RankedBatch, toBatches } from '../batch.ts';
import { spanValueLimit } from '../settings.ts';
import { IS_LOCAL, SAMPLED, writeAttribute, writeAttributes } from './common.ts';
import { ProtobufWriter } from './writer.ts';

const KIND = { internal: 1, server: 2 };
export const STATUS = { unset: 0, error: 2 };
const MAX_VALUE_LENGTH = spanValueLimit(process.env);

/** Every batch is copied out of it, so one serves for all. */
const out = new ProtobufWriter();

/** Writes the fields that follow a span's attributes. Each 0 is a count of what was dropped. */
function writeEnding({ events = [], links = [], error }: Pick<Span, 'events' | 'links' | 'error'>): void {
  out.integer(10, 0);
  for (const { at, name, attributes } of events) {
    const start = out.begin(11);
    out.micros(1, at);
    out.text(2, name);
    writeAttributes(out, 3, attributes, MAX_VALUE_LENGTH);
    out.integer(4, 0);
    out.end(start);
  }
  out.integer(12, 0);
  for (const { traceId, spanId, attributes } of links) {
    const start = out.begin(13);
    out.hex(1, traceId);
    out.hex(2, spanId);
    writeAttributes(out, 4, attributes, MAX_VALUE_LENGTH);
    out.integer(5, 0);
    out.fixed32(6, SAMPLED | IS_LOCAL);
    out.end(start);
  }
  out.integer(14, 0);
  const status = out.begin(15);
  if (error) out.text(2, error);
  out.integer(3, error === undefined ? STATUS.unset : STATUS.error);
  out.end(status);
  out.fixed32(16, SAMPLED | IS_LOCAL);
}

writeEnding({});
const PLAIN_ENDING = out.copy();

/** Where the last state's span has the fields that those of the same `SharedPart` have too. */
interface Written {
  shared: SharedPart;
  from: number;
  to: number;
}

/** Writes spans, and copies the attributes that a state's has in common with the one before. */
class SpanEncoder implements Encoder<Span>, AttributeSink {
  readonly out = out;
  readonly priorityOf = priorityOf;
  readonly onError: (error: unknown) => void;
  #last: Written | undefined;

  constructor(onError: (error: unknown) => void) {
    this.onError = onError;
  }

  write(span: Span): void {
    const isState = span instanceof StateSpan;
    const begun = out.begin(ITEM_FIELD);
    const { parentSpanId, start } = span;
    out.hex(1, span.traceId);
    out.hex(2, span.spanId);
    if (parentSpanId) out.hex(4, parentSpanId);
    out.text(5, span.name);
    // OpenTelemetry's conventions for CI/CD make a pipeline's run a server span.
    out.integer(6, !isState && span.attributes[ATTR.kind] === 'orchestration' ? KIND.server : KIND.internal);
    out.micros(7, start);
    out.micros(8, Math.max(start, span.end));
    const written = isState ? this.#writeShared(span.shared) : undefined;
    if (isState) span.putOwnAttributes(this);
    else writeAttributes(out, 9, span.attributes, MAX_VALUE_LENGTH);
    if (span.error === undefined && !span.events && !span.links) out.repeat(PLAIN_ENDING);
    else writeEnding(span);
    const { length } = out;
    out.end(begun);
    // The span's length may have moved what follows it.
    if (written)
      this.#last = {
        shared: written.shared,
        from: written.from + out.length - length,
        to: written.to + out.length - length,
      };
  }

  put(key: string, value: unknown): void {
    writeAttribute(out, 9, key, value, MAX_VALUE_LENGTH);
  }

  forget(): void {
    this.#last = undefined;
  }

  /** Gives where it has written them, unless it has copied them. */
  #writeShared(shared: SharedPart): Written | undefined {
    if (this.#last?.shared === shared) return void out.again(this.#last.from, this.#last.to);
    const from = out.length;
    writeAttributes(out, 9, shared.attributes, MAX_VALUE_LENGTH);
    return { shared, from, to: out.length };
  }
}

/** The spans as they wait and are sent. One that cannot be written is left out, and `onError` is told. */
export const encodeSpans = (spans: readonly Span[], onError: (error: unknown) => void): RankedBatch[] =>
  toBatches(spans, new SpanEncoder(onError));
