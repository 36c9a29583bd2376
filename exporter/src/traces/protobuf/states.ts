/** Writes the spans of healthy states from templates, with no object of the SDK's in between. */
import { limitsValues } from '../sdk.ts';
import type { Span } from '../span.ts';
import { type AttributeSink, type SharedPart, StateSpan } from '../state-span.ts';
import { IS_LOCAL, writeAttribute, writeAttributes } from './common.ts';
import type { ProtobufWriter } from './writer.ts';

const KIND_INTERNAL = 1;
const SAMPLED = 1;

/** Whether the SDK would pass this span on as it is. */
export const isPlainState = (span: Span): span is StateSpan =>
  span instanceof StateSpan && span.error === undefined && !span.events && !limitsValues;

/** The fields that are the same in the spans of one `SharedPart`, in the places between those that differ. */
interface Template {
  traceId: Uint8Array;
  parentSpanId: Uint8Array;
  attributes: Uint8Array;
}

/** Writes one request's plain states. */
export class StateWriter implements AttributeSink {
  readonly #out: ProtobufWriter;
  /** Nothing is dropped, there are no events or links, and the status is unset. */
  readonly #ending: Uint8Array;
  readonly #templates = new Map<SharedPart, Template>();

  constructor(out: ProtobufWriter) {
    this.#out = out;
    this.#ending = out.aside(() => {
      for (const droppedCount of [10, 12, 14]) out.integer(droppedCount, 0);
      const status = out.begin(15);
      out.integer(3, 0);
      out.end(status);
      out.fixed32(16, SAMPLED | IS_LOCAL);
    });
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
    out.repeat(this.#ending);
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
