/** Puts batches into an export request. Those for spans and for log records have the same fields. */
import type { Micros } from '../salt/clock.ts';
import { type Batch, splitBody } from './batch.ts';
import { streamOf } from './loki.ts';
import { writeAttributes } from './protobuf/common.ts';
import { ProtobufWriter } from './protobuf/writer.ts';
import { resource, SCOPE_NAME } from './resource.ts';

const INSTANCE_ID = 'service.instance.id';

/** The request as protobuf, in place of what `out` had. The items are only copied. */
export function exportRequest(batches: readonly Batch[], now: Micros, out = new ProtobufWriter()): Uint8Array {
  const given = resource.attributes[INSTANCE_ID];
  const byStream = new Map<string | undefined, Uint8Array[]>();
  for (const { origin, items } of batches.map(splitBody)) {
    const stream = origin && streamOf(String(given ?? origin.master), origin, now);
    if (!byStream.get(stream)?.push(items)) byStream.set(stream, [items]);
  }
  out.rewind(0);
  for (const [stream, lists] of byStream) {
    const ofResource = out.begin(1);
    const resourceStart = out.begin(1);
    writeAttributes(out, 1, stream ? { ...resource.attributes, [INSTANCE_ID]: stream } : resource.attributes);
    out.integer(2, 0);
    out.end(resourceStart);
    const ofScope = out.begin(2);
    const scopeStart = out.begin(1);
    out.text(1, SCOPE_NAME);
    out.end(scopeStart);
    for (const items of lists) out.repeat(items);
    out.end(ofScope);
    out.end(ofResource);
  }
  return out.bytes;
}
