import type { Interval, Micros } from '../salt/clock.ts';

/** A span's attributes. */
export type Attributes = Record<string, string | number | boolean | string[]>;

/** A finished span as plain data, which is how it waits in the store until the collector has it. */
export interface Span extends Interval {
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  name: string;
  attributes: Attributes;
  /** The message of an error status. */
  error?: string;
  events?: { name: string; at: Micros; attributes: Attributes }[];
  links?: { traceId: string; spanId: string; attributes: Attributes }[];
}

/** Ids, times, status and flags, as OTLP's protobuf writes them. */
const SPAN_BYTES = 84;
const ATTRIBUTE_BYTES = 8;
const EVENT_BYTES = 18;
const LINK_BYTES = 40;
/** Jaeger on Elasticsearch pages at 10,000 spans, so no span counts for less than this share of 4 MB. */
const MIN_SPAN_BYTES = 400;

function attributeBytes(attributes: Attributes): number {
  let bytes = 0;
  for (const key in attributes) {
    const value = attributes[key]!;
    bytes += ATTRIBUTE_BYTES + key.length + (typeof value === 'number' ? 4 : Buffer.byteLength(String(value)));
  }
  return bytes;
}

/** About what a span takes in OTLP's protobuf, which is what Tempo counts against its limit. */
export function spanBytes(span: Span): number {
  let bytes = SPAN_BYTES + Buffer.byteLength(span.name + (span.error ?? '')) + attributeBytes(span.attributes);
  for (const event of span.events ?? []) bytes += EVENT_BYTES + event.name.length + attributeBytes(event.attributes);
  for (const link of span.links ?? []) bytes += LINK_BYTES + attributeBytes(link.attributes);
  return Math.max(MIN_SPAN_BYTES, bytes);
}

/** The span as if all of it had happened so much later. */
export function shifted(span: Span, by: Micros): Span {
  const events = span.events?.map((event) => ({ ...event, at: event.at + by }));
  return { ...span, start: span.start + by, end: span.end + by, events };
}
