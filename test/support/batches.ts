import { ITEM_FIELD, type RankedBatch } from '../../exporter/src/otlp/batch.ts';
import type { Waiting } from '../../exporter/src/otlp/delivery.ts';
import { toOtlpJson } from '../../exporter/src/otlp/json-spans.ts';
import { decodeSpans } from '../../exporter/src/otlp/protobuf/decode.ts';
import { fieldsOf } from '../../exporter/src/otlp/protobuf/reader.ts';
import { ProtobufWriter } from '../../exporter/src/otlp/protobuf/writer.ts';
import type { Span } from '../lab/jaeger.ts';
import { parseOtlpJson } from '../lab/otlp-json.ts';

/** A batch for an outbox, with these texts in place of spans. */
export function batchOf(texts: string[], priority = 0): RankedBatch {
  const out = new ProtobufWriter();
  for (const text of texts) out.text(ITEM_FIELD, text);
  return { count: texts.length, body: out.copy(), priority };
}

const batchesIn = (waiting: Waiting[]) => waiting.flatMap(({ batches }) => batches);

/** The texts that `batchOf` was given, from what an outbox gives. */
export const textsIn = (waiting: Waiting[]): string[] =>
  batchesIn(waiting).flatMap(({ body }) => [...fieldsOf(body)].map(({ value }) => String(value)));

/** The spans in what an outbox gives, as a collector would read them. */
export const spansIn = (waiting: Waiting[]): Span[] =>
  parseOtlpJson(Buffer.from(toOtlpJson(batchesIn(waiting).flatMap(({ body }) => decodeSpans(body)))).toString());
