import { accepts, answersOk, fetchJson, freePort, LOOPBACK } from './loopback.ts';
import { runJaegerProgram } from './otel-collector.ts';
import { waitFor } from './processes.ts';

/** Attributes by name. */
export type Attributes = Record<string, string | number | boolean>;

/** A span as Jaeger stores it. */
export interface Span {
  traceId: string;
  spanId: string;
  parentSpanId: string | undefined;
  name: string;
  service: string;
  startMicros: number;
  durationMicros: number;
  status: 'unset' | 'ok' | 'error';
  statusMessage: string | undefined;
  attributes: Attributes;
  resource: Attributes;
  events: { name: string; timeMicros: number; attributes: Attributes }[];
  links: { traceId: string; spanId: string }[];
}

/** A running Jaeger 2 that keeps traces in memory. */
export interface Jaeger {
  otlpHttpUrl: string;
  otlpGrpcUrl: string;
  queryUrl: string;
  /** The spans of a trace in order of start, or none if Jaeger does not know it. */
  trace(traceId: string): Promise<Span[]>;
  /** Waits until a trace is complete: by default, until it has its root. */
  waitForTrace(traceId: string, isComplete?: (spans: Span[]) => boolean, timeoutMillis?: number): Promise<Span[]>;
  /** The recent traces of a service that have a span with all these attributes. */
  search(service: string, attributes?: Record<string, string>): Promise<Span[][]>;
  logs(): string;
  stop(): Promise<void>;
}

/** Fixed ports let Jaeger come up where an exporter is already sending. */
export interface JaegerOptions {
  otlpHttpPort?: number;
  otlpGrpcPort?: number;
}

type Tags = { key: string; value: string | number | boolean }[] | null;

interface StoredTrace {
  processes: Record<string, { serviceName: string; tags: Tags }>;
  spans: {
    traceID: string;
    spanID: string;
    operationName: string;
    processID: string;
    startTime: number;
    duration: number;
    tags: Tags;
    logs: { timestamp: number; fields: Tags }[] | null;
    references: { refType: string; traceID: string; spanID: string }[] | null;
  }[];
}

const byKey = (tags: Tags = []): Attributes => Object.fromEntries((tags ?? []).map(({ key, value }) => [key, value]));

// The query API speaks Jaeger's own model, in which a status is tags, an event is a log and a parent is a reference.
function toSpans({ spans, processes }: StoredTrace): Span[] {
  return spans
    .map((span): Span => {
      const { 'otel.status_code': code, 'otel.status_description': message, ...attributes } = byKey(span.tags);
      const references = span.references ?? [];
      const parent = references.find(({ refType, traceID }) => refType === 'CHILD_OF' && traceID === span.traceID);
      return {
        traceId: span.traceID,
        spanId: span.spanID,
        parentSpanId: parent?.spanID,
        name: span.operationName,
        service: processes[span.processID]?.serviceName ?? '',
        startMicros: span.startTime,
        durationMicros: span.duration,
        status: code === 'ERROR' ? 'error' : code === 'OK' ? 'ok' : 'unset',
        statusMessage: message?.toString(),
        attributes,
        resource: byKey(processes[span.processID]?.tags),
        events: (span.logs ?? []).map(({ timestamp, fields }) => {
          const { event, ...rest } = byKey(fields);
          return { name: String(event), timeMicros: timestamp, attributes: rest };
        }),
        links: references
          .filter((reference) => reference !== parent)
          .map(({ traceID, spanID }) => ({ traceId: traceID, spanId: spanID })),
      };
    })
    .sort((a, b) => a.startMicros - b.startMicros);
}

/** Starts Jaeger with OTLP over HTTP and gRPC, and its query API. */
export async function startJaeger(options: JaegerOptions = {}): Promise<Jaeger> {
  const httpPort = options.otlpHttpPort ?? (await freePort());
  const grpcPort = options.otlpGrpcPort ?? (await freePort());
  const queryPort = await freePort();
  const at = (port: number) => ({ endpoint: `${LOOPBACK}:${port}` });
  const config = {
    service: {
      extensions: ['jaeger_storage', 'jaeger_query'],
      pipelines: { traces: { receivers: ['otlp'], exporters: ['jaeger_storage_exporter'] } },
      telemetry: { metrics: { level: 'none' } },
    },
    extensions: {
      jaeger_storage: { backends: { memory: { memory: { max_traces: 100_000 } } } },
      jaeger_query: { storage: { traces: 'memory' }, http: at(queryPort), grpc: at(await freePort()) },
    },
    receivers: { otlp: { protocols: { http: at(httpPort), grpc: at(grpcPort) } } },
    exporters: { jaeger_storage_exporter: { trace_storage: 'memory' } },
  };
  const queryUrl = `http://${LOOPBACK}:${queryPort}`;
  const ready = async (): Promise<boolean> =>
    (await accepts({ host: LOOPBACK, port: httpPort })) && answersOk(`${queryUrl}/api/services`);
  const { logs, stop } = await runJaegerProgram('Jaeger', config, ready);

  const trace: Jaeger['trace'] = async (traceId) => {
    const response = await fetch(`${queryUrl}/api/traces/${traceId}`);
    const body = await response.text();
    if (response.status === 404) return [];
    if (!response.ok) throw new Error(`Jaeger answered ${response.status} for trace ${traceId}: ${body}`);
    return (JSON.parse(body) as { data: StoredTrace[] }).data.flatMap(toSpans);
  };
  return {
    otlpHttpUrl: `http://${LOOPBACK}:${httpPort}`,
    otlpGrpcUrl: `http://${LOOPBACK}:${grpcPort}`,
    queryUrl,
    trace,
    waitForTrace(traceId, isComplete = (spans) => spans.some((span) => !span.parentSpanId), timeoutMillis) {
      const whole = async (): Promise<Span[]> => {
        const spans = await trace(traceId);
        if (!isComplete(spans)) throw new Error(`Jaeger has ${spans.length} of its spans`);
        return spans;
      };
      return waitFor(`trace ${traceId}`, whole, { timeoutMillis });
    },
    async search(service, attributes = {}) {
      const query = new URLSearchParams({ service, tags: JSON.stringify(attributes), limit: '1000' });
      const { data } = await fetchJson<{ data: StoredTrace[] | null }>(`${queryUrl}/api/traces?${query.toString()}`);
      return (data ?? []).map(toSpans);
    },
    logs,
    stop,
  };
}
