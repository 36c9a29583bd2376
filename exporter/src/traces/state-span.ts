/** The span of a state. These are nearly all spans, so each is a view of its state, and has no attributes of its own. */
import type { Micros } from '../salt/clock.ts';
import type { State } from '../salt/facts.ts';
import { stateLabel } from '../salt/states.ts';
import { stateSpanId } from '../trees/ids.ts';
import { ATTR, ATTR_PREFIX } from './attributes.ts';
import { attributeBytes, type Attributes, atLeastMinimum, type Span, summedBytes } from './span.ts';

/** What the spans of a node's states have in common if their verdict is the same. */
export class SharedPart {
  readonly node: Span;
  readonly attributes: Attributes;
  readonly error: string | undefined;
  readonly bytes: number;

  constructor(node: Span, attributes: Attributes, error: string | undefined) {
    this.node = node;
    this.attributes = attributes;
    this.error = error;
    this.bytes = summedBytes({ name: '', attributes, error });
  }
}

/** Takes attributes one at a time. */
export interface AttributeSink {
  put(key: string, value: Attributes[string]): void;
}

class ByteCount implements AttributeSink {
  bytes = 0;

  put(key: string, value: Attributes[string]): void {
    this.bytes += attributeBytes(key, value);
  }
}

/** A span whose `attributes` are built each time that they are read. Copy it with `toJSON`, and not by spreading. */
export class StateSpan implements Span {
  readonly shared: SharedPart;
  /** What `spanBytes` gives for it, without its events. */
  readonly bytes: number;
  events: Span['events'] = undefined;
  readonly #state: State;

  constructor(state: State, shared: SharedPart) {
    this.#state = state;
    this.shared = shared;
    const own = new ByteCount();
    this.putOwnAttributes(own);
    this.bytes = atLeastMinimum(shared.bytes + Buffer.byteLength(this.name) + own.bytes);
  }

  get traceId(): string {
    return this.shared.node.traceId;
  }

  get spanId(): string {
    return stateSpanId(this.parentSpanId, this.#state.order);
  }

  get parentSpanId(): string {
    return this.shared.node.spanId;
  }

  get name(): string {
    return stateLabel(this.#state);
  }

  get start(): Micros {
    const { node } = this.shared;
    return Math.min(Math.max(this.#state.start, node.start), node.end);
  }

  get end(): Micros {
    return Math.min(Math.max(this.#state.end, this.start), this.shared.node.end);
  }

  get error(): string | undefined {
    return this.shared.error;
  }

  get attributes(): Attributes {
    const attributes = { ...this.shared.attributes };
    this.putOwnAttributes({ put: (key, value) => void (attributes[key] = value) });
    return attributes;
  }

  /** Gives the attributes that are not shared. */
  putOwnAttributes(sink: AttributeSink): void {
    const { id, name, function: stateFunction, sls, timed, attempts, changes } = this.#state;
    sink.put(ATTR.stateId, id);
    if (name !== id) sink.put(ATTR.stateName, name);
    if (stateFunction) sink.put(ATTR.function, stateFunction);
    if (sls !== undefined) sink.put(ATTR.sls, sls);
    if (!timed) sink.put(ATTR.durationUnknown, true);
    if (attempts !== undefined) sink.put(ATTR.attempts, attempts);
    for (const key in changes) sink.put(ATTR_PREFIX.changes + key, changes[key]!);
  }

  toJSON(): Span {
    const { traceId, spanId, parentSpanId, name, start, end, attributes, error, events } = this;
    return { traceId, spanId, parentSpanId, name, start, end, attributes, error, events };
  }
}

/** The span as if all of it had happened so much later. */
export function shifted(given: Span, by: Micros): Span {
  const span = given instanceof StateSpan ? given.toJSON() : given;
  const events = span.events?.map((event) => ({ ...event, at: event.at + by }));
  return { ...span, start: span.start + by, end: span.end + by, events };
}
