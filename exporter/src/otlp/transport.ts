/**
 * Sends one request through OpenTelemetry's exporters. Their callback reports success for any HTTP 2xx, and omits
 * `Retry-After` and partial successes, so each transport here also captures the response itself.
 */
import { subscribe } from 'node:diagnostics_channel';
import type { Agent, IncomingMessage } from 'node:http';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { convertLegacyHttpOptions, createOtlpHttpExportDelegate } from '@opentelemetry/otlp-exporter-base/node-http';
import { convertLegacyOtlpGrpcOptions, createOtlpGrpcExportDelegate } from '@opentelemetry/otlp-grpc-exporter-base';
import type { IExporterMetricsHelper, ISerializer } from '@opentelemetry/otlp-transformer';
import type { Batch } from './batch.ts';
import type { CollectorReply, Send } from './delivery.ts';
import { decodeSpans, logsToJson } from './protobuf/decode.ts';
import { ProtobufWriter } from './protobuf/writer.ts';
import { exportRequest } from './request.ts';
import { grpcErrorReply, grpcReply, httpReply } from './response.ts';
import { toSdkSpans } from './sdk.ts';
import type { OtelSettings } from './settings.ts';
import { SIGNALS } from './signals.ts';
import { plainCause } from './tls.ts';

const USER_AGENT = 'saltscope';
const GRPC_METHODS = {
  traces: ['TraceExportService', '/opentelemetry.proto.collector.trace.v1.TraceService/Export'],
  logs: ['LogsExportService', '/opentelemetry.proto.collector.logs.v1.LogsService/Export'],
} as const;
/** The exporters ask for these to count what they send. With no meter provider, nothing reads those counts. */
const [COMPONENT, METRICS_HELPER]: [string, IExporterMetricsHelper<readonly Batch[]>] = [
  'otlp_exporter',
  { name: 'span', countItems: () => 0 },
];

interface Exporter {
  export(batches: readonly Batch[], done: (result: { error?: Error }) => void): void;
}

type Serialize = (batches: readonly Batch[]) => Uint8Array;
type OnReply = (reply: CollectorReply) => void;

const serializerOf = (
  serializeRequest: Serialize,
  onResponse?: (body: Uint8Array) => void,
): ISerializer<readonly Batch[], object> => ({
  serializeRequest,
  deserializeResponse(body) {
    onResponse?.(body);
    return {};
  },
});

/** The exporter takes its HTTP agent from us, and Node's diagnostics channel shows the responses on that agent. */
function httpExporter({ signal, protocol }: OtelSettings, asProtobuf: Serialize, onReply: OnReply): Exporter {
  const headers = { 'Content-Type': protocol === 'http/json' ? 'application/json' : 'application/x-protobuf' };
  const options = convertLegacyHttpOptions(
    { userAgent: USER_AGENT },
    SIGNALS[signal].variable,
    `v1/${signal}`,
    headers,
  );
  let agent: Agent | undefined;
  subscribe('http.client.response.finish', (message) => {
    const { response } = message as { response: IncomingMessage };
    if (!Object.values(agent?.sockets ?? {}).some((sockets) => sockets?.includes(response.socket))) return;
    const { 'content-type': contentType, 'retry-after': retryAfter } = response.headers;
    // The exporter ends a response that is too long.
    const chunks: Buffer[] = [];
    response.on('data', (chunk: Buffer) => chunks.push(chunk));
    response.on('end', () =>
      onReply(httpReply({ status: response.statusCode!, contentType, retryAfter, body: Buffer.concat(chunks) })),
    );
  });
  // The SDK's own agent, which has the certificates from the OTEL_* variables.
  const agentFactory = async (scheme: string): Promise<Agent> => (agent = await options.agentFactory(scheme));
  if (protocol === 'http/json' && signal === 'traces') {
    const exporter = new OTLPTraceExporter({ userAgent: USER_AGENT, httpAgentOptions: agentFactory });
    return {
      export: (batches, done) => exporter.export(toSdkSpans(batches.flatMap(({ body }) => decodeSpans(body))), done),
    };
  }
  const asJsonLogs: Serialize = (batches) => Buffer.from(logsToJson(asProtobuf(batches)));
  const serializer = serializerOf(protocol === 'http/json' ? asJsonLogs : asProtobuf);
  return createOtlpHttpExportDelegate({ ...options, agentFactory }, serializer, COMPONENT, METRICS_HELPER, undefined);
}

function grpcExporter({ signal }: OtelSettings, asProtobuf: Serialize, onReply: OnReply): Exporter {
  const options = convertLegacyOtlpGrpcOptions({ userAgent: USER_AGENT }, SIGNALS[signal].variable);
  const serializer = serializerOf(asProtobuf, (body) => onReply(grpcReply(body)));
  const [service, method] = GRPC_METHODS[signal];
  return createOtlpGrpcExportDelegate(options, serializer, COMPONENT, METRICS_HELPER, undefined, service, method);
}

function withoutResponse(error: NodeJS.ErrnoException | undefined, isGrpc: boolean): CollectorReply {
  if (!error) return { kind: 'unavailable', reason: 'the response was cut short' };
  const reason = plainCause(error.message) || String(error.code);
  return isGrpc ? grpcErrorReply(error.code, reason) : { kind: 'unavailable', reason };
}

/** Connects to the collector that the `OTEL_*` variables name. Only one request may be in progress at a time. */
export function openTransport(otel: OtelSettings): Send {
  let reply: CollectorReply | undefined;
  const isGrpc = otel.protocol === 'grpc';
  let out = new ProtobufWriter();
  const asProtobuf: Serialize = (batches) => exportRequest(batches, Date.now() * 1000, out);
  const exporter = (isGrpc ? grpcExporter : httpExporter)(otel, asProtobuf, (received) => (reply = received));
  return (batches) =>
    new Promise((resolve) => {
      // V8 collects all its garbage for every 64 MB of buffers, so one serves again, unless a socket may still be sending it.
      if (reply?.kind !== 'accepted') out = new ProtobufWriter();
      reply = undefined;
      try {
        exporter.export(batches, ({ error }) => resolve(reply ?? withoutResponse(error, isGrpc)));
      } catch (error) {
        resolve({ kind: 'unencodable', reason: String(error) });
      }
    });
}
