/**
 * Writes spans as OTLP's protobuf. A property test holds it to the bytes that OpenTelemetry's SDK and serializer give,
 * which take several times as long. The numbers are those of the fields in OTLP's `trace.proto`.
 */
import { ATTR } from '../../traces/attributes.ts';
import { priorityOf } from '../../traces/budget.ts';
import type { Span } from '../../traces/span.ts';
import { type SharedPart, StateSpan } from '../../traces/state-span.ts';
import { endOfSpanId, stateSpanEnd } from '../../trees/ids.ts';
import { type Encoder, ITEM_FIELD, type RankedBatch, toBatches } from '../batch.ts';
import { spanValueLimit } from '../settings.ts';
import { IS_LOCAL, SAMPLED, writeAttributes } from './common.ts';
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

/** Holds the fields that the spans of one call to `encodeSpans` share. */
const aside = new ProtobufWriter();
/** From the end of a span's id to the end of its parent's. */
const PARENT_BYTES = 10;

/** The fields that are the same in the spans of one `SharedPart`. `ids` has the node's id in place of the state's. */
interface SharedFields {
  ids: Uint8Array;
  nodeSpanEnd: number;
  attributes: Uint8Array;
}

function writeIds(to: ProtobufWriter, traceId: string, spanId: string, parentSpanId: string | undefined): void {
  to.hex(1, traceId);
  to.hex(2, spanId);
  if (parentSpanId) to.hex(4, parentSpanId);
}

function writeNameAndTimes(span: Span, kind: number): void {
  const { start } = span;
  out.text(5, span.name);
  out.integer(6, kind);
  out.micros(7, start);
  out.micros(8, Math.max(start, span.end));
}

/** Writes spans, and copies what a state's has in common with others. */
class SpanEncoder implements Encoder<Span> {
  readonly out = out;
  readonly priorityOf = priorityOf;
  readonly onError: (error: unknown) => void;
  readonly #shared = new Map<SharedPart, SharedFields>();

  constructor(onError: (error: unknown) => void) {
    this.onError = onError;
    aside.rewind(0);
  }

  write(span: Span): void {
    const start = out.begin(ITEM_FIELD);
    if (span instanceof StateSpan) this.#writeState(span);
    else {
      writeIds(out, span.traceId, span.spanId, span.parentSpanId);
      // OpenTelemetry's conventions for CI/CD make a pipeline's run a server span.
      writeNameAndTimes(span, span.attributes[ATTR.kind] === 'orchestration' ? KIND.server : KIND.internal);
      writeAttributes(out, 9, span.attributes, MAX_VALUE_LENGTH);
    }
    if (span.error === undefined && !span.events && !span.links) out.repeat(PLAIN_ENDING);
    else writeEnding(span);
    out.end(start);
  }

  #writeState(span: StateSpan): void {
    const { shared, own } = span;
    const fields = this.#shared.get(shared) ?? this.#addShared(shared);
    out.repeat(fields.ids);
    out.overwrite(out.length - PARENT_BYTES - 4, stateSpanEnd(fields.nodeSpanEnd, span.order));
    writeNameAndTimes(span, KIND.internal);
    out.repeat(fields.attributes);
    if (own.encoded) return out.repeat(own.encoded);
    const start = out.length;
    writeAttributes(out, 9, own.attributes, MAX_VALUE_LENGTH);
    if (own.isShared) own.encoded = new Uint8Array(out.since(start));
  }

  #addShared(shared: SharedPart): SharedFields {
    const { traceId, spanId } = shared.node;
    const start = aside.length;
    writeIds(aside, traceId, spanId, spanId);
    const ids = aside.since(start);
    writeAttributes(aside, 9, shared.attributes, MAX_VALUE_LENGTH);
    const fields = { ids, nodeSpanEnd: endOfSpanId(spanId), attributes: aside.since(start + ids.length) };
    this.#shared.set(shared, fields);
    return fields;
  }
}

/** The spans as they wait and are sent. One that cannot be written is left out, and `onError` is told. */
export const encodeSpans = (spans: readonly Span[], onError: (error: unknown) => void): RankedBatch[] =>
  toBatches(spans, new SpanEncoder(onError));
