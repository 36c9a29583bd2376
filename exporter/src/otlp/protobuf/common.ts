/** Writes what OTLP's spans, log records and resources have in common. */
import type { ProtobufWriter } from './writer.ts';

/** The bit of the flags which says that a trace is sampled. */
export const SAMPLED = 1;
/** The bit of a span's or link's flags which says that the other span is known not to be remote. */
export const IS_LOCAL = 0x100;

/** Writes an `AnyValue`, with no more than `maxLength` characters in a string. */
export function writeValue(out: ProtobufWriter, field: number, value: unknown, maxLength = Infinity): void {
  const start = out.begin(field);
  if (typeof value === 'string') out.text(1, value.length > maxLength ? value.slice(0, maxLength) : value);
  else if (typeof value === 'boolean') out.integer(2, Number(value));
  else if (typeof value === 'number') {
    if (Number.isInteger(value) && value >= -(2 ** 63) && value < 2 ** 63) out.integer(3, value);
    else out.double(4, value);
  } else if (Array.isArray(value)) {
    const list = out.begin(5);
    for (const item of value) writeValue(out, 1, item, maxLength);
    out.end(list);
  }
  out.end(start);
}

export function writeAttribute(
  out: ProtobufWriter,
  field: number,
  key: string,
  value: unknown,
  maxLength = Infinity,
): void {
  if (typeof value === 'string' && value.length <= maxLength && out.shortPair(field, key, value)) return;
  const start = out.begin(field);
  out.text(1, key);
  writeValue(out, 2, value, maxLength);
  out.end(start);
}

export function writeAttributes(
  out: ProtobufWriter,
  field: number,
  attributes: Record<string, unknown>,
  maxLength?: number,
): void {
  for (const key in attributes) writeAttribute(out, field, key, attributes[key], maxLength);
}
