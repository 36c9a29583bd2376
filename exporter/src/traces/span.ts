import type { Interval, Micros } from '../salt/clock.ts';

/** A span's attributes. */
export type Attributes = Record<string, string | number | boolean | string[]>;

/** A finished span. */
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

/** The length of a text in UTF-8. For a short one, a call into Node takes longer than looking at it. */
export function textBytes(text: string): number {
  let units = 0;
  for (let at = 0; at < text.length && units < 0x80; at++) units |= text.charCodeAt(at);
  return units < 0x80 ? text.length : Buffer.byteLength(text);
}

/** About what one attribute takes in OTLP's protobuf. */
const attributeBytes = (key: string, value: Attributes[string]): number =>
  ATTRIBUTE_BYTES + key.length + (typeof value === 'number' ? 4 : textBytes(String(value)));

/** The same, for all of these. */
export function bytesOfAll(attributes: Attributes): number {
  let bytes = 0;
  for (const key in attributes) bytes += attributeBytes(key, attributes[key]!);
  return bytes;
}

/** About what a span takes in OTLP's protobuf, which is what Tempo counts against its limit. */
export function summedBytes(span: Pick<Span, 'name' | 'error' | 'attributes' | 'events' | 'links'>): number {
  let bytes = SPAN_BYTES + textBytes(span.name) + textBytes(span.error ?? '') + bytesOfAll(span.attributes);
  for (const event of span.events ?? []) bytes += EVENT_BYTES + event.name.length + bytesOfAll(event.attributes);
  for (const link of span.links ?? []) bytes += LINK_BYTES + bytesOfAll(link.attributes);
  return bytes;
}

/** What a span of so many bytes counts for. */
export const atLeastMinimum = (bytes: number): number => Math.max(MIN_SPAN_BYTES, bytes);

/** What a span takes of its trace's budget. */
export const spanBytes = (span: Span): number => atLeastMinimum(summedBytes(span));
