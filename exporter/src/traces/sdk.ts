/** Makes OpenTelemetry's spans from ours. This module takes long to load, so it is only imported where it is needed. */
import { api, NodeSDK, resources, tracing } from '@opentelemetry/sdk-node';
import type { Micros } from '../salt/clock.ts';
import { ATTR } from './attributes.ts';
import type { Span } from './span.ts';

const hrTime = (at: Micros): api.HrTime => [Math.floor(at / 1e6), Math.floor(at % 1e6) * 1000];
const sampled = (traceId: string, spanId: string): api.SpanContext => ({
  traceId,
  spanId,
  traceFlags: api.TraceFlags.SAMPLED,
});

let current: Span;
let ended: tracing.ReadableSpan[] = [];

// The SDK's own processor drops what does not fit its queue, so it only builds the spans, and we deliver them.
new NodeSDK({
  resource: resources.defaultResource().merge(resources.resourceFromAttributes({ 'service.name': 'salt' })),
  resourceDetectors: [resources.envDetector],
  idGenerator: { generateTraceId: () => current.traceId, generateSpanId: () => current.spanId },
  sampler: new tracing.AlwaysOnSampler(),
  spanLimits: { attributeCountLimit: Infinity, eventCountLimit: Infinity, linkCountLimit: Infinity },
  spanProcessors: [
    {
      onStart: () => undefined,
      onEnd: (span) => ended.push(span),
      forceFlush: () => Promise.resolve(),
      shutdown: () => Promise.resolve(),
    },
  ],
  metricReaders: [],
  logRecordProcessors: [],
  textMapPropagator: null,
}).start();
// Nothing here follows a context through callbacks, and the hooks that would slow every promise in the process.
api.context.disable();

const tracer = api.trace.getTracer('saltscope');

/** The SDK's spans, with the resource that the `OTEL_*` variables describe. */
export function toSdkSpans(spans: readonly Span[]): tracing.ReadableSpan[] {
  ended = [];
  for (current of spans) {
    const { traceId, parentSpanId, attributes } = current;
    const options: api.SpanOptions = {
      // OpenTelemetry's conventions for CI/CD make a pipeline's run a server span.
      kind: attributes[ATTR.kind] === 'orchestration' ? api.SpanKind.SERVER : api.SpanKind.INTERNAL,
      startTime: hrTime(current.start),
      links: current.links?.map((link) => ({
        context: sampled(link.traceId, link.spanId),
        attributes: link.attributes,
      })),
    };
    const context = parentSpanId
      ? api.trace.setSpanContext(api.ROOT_CONTEXT, sampled(traceId, parentSpanId))
      : api.ROOT_CONTEXT;
    const span = tracer.startSpan(current.name, options, context);
    // Given at the start, they would be checked and copied three times over.
    span.setAttributes(attributes);
    for (const event of current.events ?? []) span.addEvent(event.name, event.attributes, hrTime(event.at));
    if (current.error !== undefined) span.setStatus({ code: api.SpanStatusCode.ERROR, message: current.error });
    span.end(hrTime(current.end));
  }
  return ended;
}
