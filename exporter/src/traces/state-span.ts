/** The span of a state. These are nearly all spans, so each is a view of its state, and has no attributes of its own. */
import type { Micros } from '../salt/clock.ts';
import type { State } from '../salt/facts.ts';
import { stateLabel } from '../salt/states.ts';
import { stateSpanId } from '../trees/ids.ts';
import { ATTR, ATTR_PREFIX } from './attributes.ts';
import { type Attributes, atLeastMinimum, bytesOfAll, type Span, summedBytes, textBytes } from './span.ts';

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

/** What the spans of one state have in common on all nodes: their name, and the attributes that are no `SharedPart`. */
export class OwnPart {
  readonly state: State;
  readonly attributes: Attributes = {};
  readonly bytes: number;
  /** More than one span has it. */
  isShared = false;
  /** Its attributes as they are sent, for whoever writes them. */
  encoded: Uint8Array | undefined;

  constructor(state: State) {
    const { attributes } = this;
    const { id, name, function: stateFunction, sls, timed, attempts, changes } = (this.state = state);
    attributes[ATTR.stateId] = id;
    if (name !== id) attributes[ATTR.stateName] = name;
    if (stateFunction) attributes[ATTR.function] = stateFunction;
    if (sls !== undefined) attributes[ATTR.sls] = sls;
    if (!timed) attributes[ATTR.durationUnknown] = true;
    if (attempts !== undefined) attributes[ATTR.attempts] = attempts;
    for (const key in changes) attributes[ATTR_PREFIX.changes + key] = changes[key]!;
    this.bytes = textBytes(stateLabel(state)) + bytesOfAll(attributes);
  }
}

const MAX_RECENT = 4096;
/** By ID, for the states that have no more to say than who they are. */
const recent = new Map<string, OwnPart>();

function ownPartOf(state: State): OwnPart {
  if (!state.timed || state.attempts !== undefined || state.changes || state.sharesId) return new OwnPart(state);
  const known = recent.get(state.id);
  const last = known?.state;
  if (last?.name === state.name && last.sls === state.sls && last.function === state.function) {
    known!.isShared = true;
    return known!;
  }
  if (recent.size >= MAX_RECENT) recent.clear();
  return recent.set(state.id, new OwnPart(state)).get(state.id)!;
}

/** A span whose `attributes` are built each time that they are read. Copy it with `toJSON`, and not by spreading. */
export class StateSpan implements Span {
  readonly shared: SharedPart;
  readonly own: OwnPart;
  events: Span['events'] = undefined;
  readonly #state: State;

  constructor(state: State, shared: SharedPart) {
    this.#state = state;
    this.shared = shared;
    this.own = ownPartOf(state);
  }

  /** What `spanBytes` gives for it, without its events. */
  get bytes(): number {
    return atLeastMinimum(this.shared.bytes + this.own.bytes);
  }

  get order(): number {
    return this.#state.order;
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
    return { ...this.shared.attributes, ...this.own.attributes };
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
