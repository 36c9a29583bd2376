/**
 * Writes OTLP's export request for spans. A property test holds it to the bytes that OpenTelemetry's own serializer
 * gives, which takes several times as long. The numbers are those of the fields in OTLP's `trace.proto`.
 */
import { type IExportTraceServiceResponse, type ISerializer, ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import type { api, tracing } from '@opentelemetry/sdk-node';
import { resource } from '../resource.ts';
import { limitsValues, SCOPE_NAME, toSdkSpans } from '../sdk.ts';
import type { Span } from '../span.ts';
import { type AttributeSink, type SharedPart, StateSpan } from '../state-span.ts';
import { ProtobufWriter } from './writer.ts';

const USUAL_SPAN_BYTES = 560;
/** The bit of a span's or link's flags which says that the other span is known not to be remote. */
const IS_LOCAL = 0x100;
const KIND_INTERNAL = 1;
/** Fields 10 to 16 of a span with nothing dropped, no events or links, no status, and the sampled flag. */
const PLAIN_ENDING = Buffer.from('5000600070007a0218008501' + '01010000', 'hex');

function writeValue(out: ProtobufWriter, field: number, value: unknown): void {
  const start = out.begin(field);
  if (typeof value === 'string') out.text(1, value);
  else if (typeof value === 'boolean') out.integer(2, Number(value));
  else if (typeof value === 'number') {
    if (Number.isInteger(value) && value >= -(2 ** 63) && value < 2 ** 63) out.integer(3, value);
    else out.double(4, value);
  } else if (Array.isArray(value)) {
    const list = out.begin(5);
    for (const item of value) writeValue(out, 1, item);
    out.end(list);
  }
  out.end(start);
}

function writeAttribute(out: ProtobufWriter, field: number, key: string, value: unknown): void {
  const start = out.begin(field);
  out.text(1, key);
  writeValue(out, 2, value);
  out.end(start);
}

function writeAttributes(out: ProtobufWriter, field: number, attributes: api.Attributes | undefined): void {
  for (const key in attributes) writeAttribute(out, field, key, attributes[key]);
}

/** The attribute that an earlier span had at some position, with its bytes once a second span has had it too. */
interface Earlier {
  key: string;
  value: unknown;
  bytes: Uint8Array | undefined;
}

/** Spans in a row share most of their attributes, in the same order. */
function writeSpanAttributes(out: ProtobufWriter, attributes: api.Attributes, earlier: Earlier[]): void {
  let position = 0;
  for (const key in attributes) {
    const value = attributes[key];
    const last = (earlier[position++] ??= { key: '', value: null, bytes: undefined });
    const isSame = last.key === key && last.value === value;
    if (isSame && last.bytes) {
      out.repeat(last.bytes);
      continue;
    }
    const start = out.length;
    writeAttribute(out, 9, key, value);
    last.key = key;
    last.value = value;
    last.bytes = isSame ? out.since(start) : undefined;
  }
}

function writeEvent(out: ProtobufWriter, { time, name, attributes, droppedAttributesCount }: tracing.TimedEvent): void {
  const start = out.begin(11);
  out.time(1, time[0], time[1]);
  out.text(2, name);
  writeAttributes(out, 3, attributes);
  out.integer(4, droppedAttributesCount ?? 0);
  out.end(start);
}

function writeLink(out: ProtobufWriter, { context, attributes, droppedAttributesCount }: api.Link): void {
  const start = out.begin(13);
  out.hex(1, context.traceId);
  out.hex(2, context.spanId);
  writeAttributes(out, 4, attributes);
  out.integer(5, droppedAttributesCount ?? 0);
  out.fixed32(6, context.traceFlags | IS_LOCAL);
  out.end(start);
}

function writeSpan(out: ProtobufWriter, span: tracing.ReadableSpan, earlier: Earlier[]): void {
  const { traceId, spanId, traceFlags } = span.spanContext();
  const start = out.begin(2);
  out.hex(1, traceId);
  out.hex(2, spanId);
  if (span.parentSpanContext) out.hex(4, span.parentSpanContext.spanId);
  out.text(5, span.name);
  out.integer(6, span.kind + 1);
  out.time(7, span.startTime[0], span.startTime[1]);
  out.time(8, span.endTime[0], span.endTime[1]);
  writeSpanAttributes(out, span.attributes, earlier);
  out.integer(10, span.droppedAttributesCount);
  for (const event of span.events) writeEvent(out, event);
  out.integer(12, span.droppedEventsCount);
  for (const link of span.links) writeLink(out, link);
  out.integer(14, span.droppedLinksCount);
  const status = out.begin(15);
  if (span.status.message) out.text(2, span.status.message);
  out.integer(3, span.status.code);
  out.end(status);
  out.fixed32(16, traceFlags | IS_LOCAL);
  out.end(start);
}

/** Whether the SDK would pass this span on as it is. */
const isPlainState = (span: Span): span is StateSpan =>
  span instanceof StateSpan && span.error === undefined && !span.events && !limitsValues;

/** The fields that are the same in the spans of one `SharedPart`, in the places between those that differ. */
interface Template {
  traceId: Uint8Array;
  parentSpanId: Uint8Array;
  attributes: Uint8Array;
}

/** Writes the spans of healthy states, with no object of the SDK's in between. */
class StateWriter implements AttributeSink {
  readonly #out: ProtobufWriter;
  readonly #templates = new Map<SharedPart, Template>();

  constructor(out: ProtobufWriter) {
    this.#out = out;
  }

  write(span: StateSpan): void {
    const out = this.#out;
    const template = this.#templates.get(span.shared) ?? this.#addTemplate(span.shared);
    const start = out.begin(2);
    out.repeat(template.traceId);
    out.hex(2, span.spanId);
    out.repeat(template.parentSpanId);
    out.text(5, span.name);
    out.integer(6, KIND_INTERNAL);
    out.micros(7, span.start);
    out.micros(8, span.end);
    out.repeat(template.attributes);
    span.putOwnAttributes(this);
    out.repeat(PLAIN_ENDING);
    out.end(start);
  }

  put(key: string, value: unknown): void {
    writeAttribute(this.#out, 9, key, value);
  }

  #addTemplate(shared: SharedPart): Template {
    const out = this.#out;
    const template = {
      traceId: out.aside(() => out.hex(1, shared.node.traceId)),
      parentSpanId: out.aside(() => out.hex(4, shared.node.spanId)),
      attributes: out.aside(() => writeAttributes(out, 9, shared.attributes)),
    };
    this.#templates.set(shared, template);
    return template;
  }
}

/** All of Saltscope's spans have one resource and one scope. */
function serializeRequest(spans: readonly Span[]): Uint8Array {
  const out = new ProtobufWriter(USUAL_SPAN_BYTES * (spans.length + 1));
  if (spans.length === 0) return out.bytes;
  const ofResource = out.begin(1);
  const resourceStart = out.begin(1);
  writeAttributes(out, 1, resource.attributes);
  out.integer(2, 0);
  out.end(resourceStart);
  const ofScope = out.begin(2);
  const scopeStart = out.begin(1);
  out.text(1, SCOPE_NAME);
  out.end(scopeStart);
  const others = toSdkSpans(spans.filter((span) => !isPlainState(span))).values();
  const states = new StateWriter(out);
  const earlier: Earlier[] = [];
  for (const span of spans) {
    if (isPlainState(span)) states.write(span);
    else writeSpan(out, others.next().value!, earlier);
  }
  out.end(ofScope);
  out.end(ofResource);
  return out.bytes;
}

/** For OpenTelemetry's exporters, in place of their own. */
export const SPAN_SERIALIZER: ISerializer<Span[], IExportTraceServiceResponse> = {
  ...ProtobufTraceSerializer,
  serializeRequest,
};
