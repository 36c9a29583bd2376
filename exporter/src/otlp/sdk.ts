/** Makes OpenTelemetry's spans from ours. This module takes long to load, so it is only imported where it is needed. */
import { api, NodeSDK, tracing } from '@opentelemetry/sdk-node';
import { ATTR } from '../traces/attributes.ts';
import type { Span } from '../traces/span.ts';
import { hrTime, resource, SCOPE_NAME } from './resource.ts';
import { spanValueLimit } from './settings.ts';

const sampled = (traceId: string, spanId: string): api.SpanContext => ({
  traceId,
  spanId,
  traceFlags: api.TraceFlags.SAMPLED,
});

let current: Span;

// The SDK's own processor drops what does not fit its queue, so it only builds the spans, and we deliver them.
new NodeSDK({
  resource,
  autoDetectResources: false,
  idGenerator: { generateTraceId: () => current.traceId, generateSpanId: () => current.spanId },
  sampler: new tracing.AlwaysOnSampler(),
  spanLimits: { attributeCountLimit: Infinity, eventCountLimit: Infinity, linkCountLimit: Infinity },
  spanProcessors: [new tracing.NoopSpanProcessor()],
  metricReaders: [],
  logRecordProcessors: [],
  textMapPropagator: null,
}).start();
// Nothing here follows a context through callbacks, and the hooks that would slow every promise in the process.
api.context.disable();

const tracer = api.trace.getTracer(SCOPE_NAME);

const limitsValues = spanValueLimit(process.env) < Infinity;
const UNSET: api.SpanStatus = { code: api.SpanStatusCode.UNSET };

/** Has the SDK make a span, with the resource that the `OTEL_*` variables describe. */
export function recordSpan(span: Span): tracing.ReadableSpan {
  const { traceId, parentSpanId, attributes } = (current = span);
  const options: api.SpanOptions = {
    // OpenTelemetry's conventions for CI/CD make a pipeline's run a server span.
    kind: attributes[ATTR.kind] === 'orchestration' ? api.SpanKind.SERVER : api.SpanKind.INTERNAL,
    startTime: hrTime(span.start),
    links: span.links?.map((link) => ({ context: sampled(link.traceId, link.spanId), attributes: link.attributes })),
  };
  const context = parentSpanId
    ? api.trace.setSpanContext(api.ROOT_CONTEXT, sampled(traceId, parentSpanId))
    : api.ROOT_CONTEXT;
  const made = tracer.startSpan(span.name, options, context) as tracing.Span;
  // Given at the start, they would be checked and copied three times over.
  made.setAttributes(attributes);
  for (const event of span.events ?? []) made.addEvent(event.name, event.attributes, hrTime(event.at));
  if (span.error !== undefined) made.setStatus({ code: api.SpanStatusCode.ERROR, message: span.error });
  made.end(hrTime(span.end));
  return made;
}

/** The same as `record` gives for a healthy node or state, at a fraction of the cost. `like` is any span of the SDK's. */
function plainSpan(span: Span, like: tracing.ReadableSpan): tracing.ReadableSpan {
  const context = sampled(span.traceId, span.spanId);
  return {
    name: span.name,
    kind: api.SpanKind.INTERNAL,
    spanContext: () => context,
    parentSpanContext: sampled(span.traceId, span.parentSpanId!),
    startTime: hrTime(span.start),
    endTime: hrTime(span.end),
    duration: hrTime(span.end - span.start),
    ended: true,
    status: UNSET,
    attributes: span.attributes,
    links: [],
    events: [],
    resource: like.resource,
    instrumentationScope: like.instrumentationScope,
    droppedAttributesCount: 0,
    droppedEventsCount: 0,
    droppedLinksCount: 0,
  };
}

const isPlain = ({ attributes, error, events, links }: Span): boolean =>
  attributes[ATTR.node] !== undefined && error === undefined && !events && !links && !limitsValues;

/** The spans as OpenTelemetry's serializers take them. */
export function toSdkSpans(spans: readonly Span[]): tracing.ReadableSpan[] {
  let recorded: tracing.ReadableSpan | undefined;
  return spans.map((span) => (recorded && isPlain(span) ? plainSpan(span, recorded) : (recorded = recordSpan(span))));
}
