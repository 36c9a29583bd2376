/**
 * Writes OTLP's export request for spans. A property test holds it to the bytes that OpenTelemetry's own serializer
 * gives, which takes several times as long. The numbers are those of the fields in OTLP's `trace.proto`.
 */
import {
  type IExportTraceServiceResponse,
  type ISerializer,
  ProtobufTraceSerializer,
} from '@opentelemetry/otlp-transformer';
import type { api, tracing } from '@opentelemetry/sdk-node';
import { resource } from '../resource.ts';
import { SCOPE_NAME, toSdkSpans } from '../sdk.ts';
import type { Span } from '../span.ts';
import { IS_LOCAL, writeAttribute, writeAttributes } from './common.ts';
import { isPlainState, StateWriter } from './states.ts';
import { ProtobufWriter } from './writer.ts';

const USUAL_SPAN_BYTES = 560;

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
