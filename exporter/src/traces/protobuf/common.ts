/** Writes what OTLP's spans, events, links and resources have in common. */
import type { api } from '@opentelemetry/sdk-node';
import type { ProtobufWriter } from './writer.ts';

/** The bit of a span's or link's flags which says that the other span is known not to be remote. */
export const IS_LOCAL = 0x100;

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

export function writeAttribute(out: ProtobufWriter, field: number, key: string, value: unknown): void {
  const start = out.begin(field);
  out.text(1, key);
  writeValue(out, 2, value);
  out.end(start);
}

export function writeAttributes(out: ProtobufWriter, field: number, attributes: api.Attributes | undefined): void {
  for (const key in attributes) writeAttribute(out, field, key, attributes[key]);
}
