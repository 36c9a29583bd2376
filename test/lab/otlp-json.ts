import type { Attributes, Span } from './jaeger.ts';

const STATUS_ERROR = 2;

type Value = { arrayValue?: { values: Value[] }; intValue?: number | string } & Record<string, unknown>;
type Pairs = { key: string; value: Value }[] | undefined;

interface Request {
  resourceSpans: {
    resource: { attributes: Pairs };
    scopeSpans: {
      spans: {
        traceId: string;
        spanId: string;
        parentSpanId?: string;
        name: string;
        startTimeUnixNano: string;
        endTimeUnixNano: string;
        status?: { code?: number; message?: string };
        attributes: Pairs;
        events?: { name: string; timeUnixNano: string; attributes: Pairs }[];
        links?: { traceId: string; spanId: string }[];
      }[];
    }[];
  }[];
}

/** A list becomes JSON text, as it does in Jaeger. */
function plain(value: Value): Attributes[string] {
  if (value.arrayValue) return JSON.stringify(value.arrayValue.values.map(plain));
  return value.intValue === undefined ? (Object.values(value)[0] as Attributes[string]) : Number(value.intValue);
}

const byKey = (pairs: Pairs = []): Attributes => Object.fromEntries(pairs.map(({ key, value }) => [key, plain(value)]));
const micros = (nanos: string): number => Number(BigInt(nanos) / 1000n);

/** The spans of OTLP/JSON export requests, one a line, in the shape that the lab's Jaeger gives. */
export function parseOtlpJson(text: string): Span[] {
  const requests = text.split('\n').flatMap((line) => (line ? (JSON.parse(line) as Request).resourceSpans : []));
  return requests.flatMap(({ resource, scopeSpans }) => {
    const described = byKey(resource.attributes);
    return scopeSpans
      .flatMap(({ spans }) => spans)
      .map((span): Span => ({
        traceId: span.traceId,
        spanId: span.spanId,
        parentSpanId: span.parentSpanId || undefined,
        name: span.name,
        service: String(described['service.name']),
        startMicros: micros(span.startTimeUnixNano),
        durationMicros: micros(span.endTimeUnixNano) - micros(span.startTimeUnixNano),
        status: span.status?.code === STATUS_ERROR ? 'error' : 'unset',
        statusMessage: span.status?.message,
        attributes: byKey(span.attributes),
        resource: described,
        events: (span.events ?? []).map(({ name, timeUnixNano, attributes }) => ({
          name,
          timeMicros: micros(timeUnixNano),
          attributes: byKey(attributes),
        })),
        links: (span.links ?? []).map(({ traceId, spanId }) => ({ traceId, spanId })),
      }));
  });
}
