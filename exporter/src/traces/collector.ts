/**
 * Sends one request through OpenTelemetry's exporters. Their callback reports success for any HTTP 2xx, and omits
 * `Retry-After` and partial successes, so each transport here also captures the response itself.
 */
import { subscribe } from 'node:diagnostics_channel';
import type { Agent, IncomingMessage } from 'node:http';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { convertLegacyHttpOptions } from '@opentelemetry/otlp-exporter-base/node-http';
import { convertLegacyOtlpGrpcOptions, createOtlpGrpcExportDelegate } from '@opentelemetry/otlp-grpc-exporter-base';
import { ProtobufTraceSerializer, TraceExporterMetricsHelper } from '@opentelemetry/otlp-transformer';
import type { tracing } from '@opentelemetry/sdk-node';
import type { Reply, Send } from './delivery.ts';
import type { OtelSettings } from './otel-settings.ts';
import { grpcErrorReply, grpcReply, httpReply } from './otlp-response.ts';
import { toSdkSpans } from './sdk.ts';

const USER_AGENT = 'saltscope';
const GRPC_METHOD = '/opentelemetry.proto.collector.trace.v1.TraceService/Export';

type Exporter = Pick<tracing.SpanExporter, 'export'>;

/** The exporter takes its HTTP agent from us, and Node's diagnostics channel shows the responses on that agent. */
function httpExporter(protocol: OtelSettings['protocol'], onReply: (reply: Reply) => void): Exporter {
  // The SDK's own agent, which has the certificates from the OTEL_* variables.
  const { agentFactory } = convertLegacyHttpOptions({}, 'TRACES', 'v1/traces', {});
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
  return new (protocol === 'http/json' ? JsonExporter : ProtobufExporter)({
    userAgent: USER_AGENT,
    httpAgentOptions: async (scheme: string) => (agent = await agentFactory(scheme)),
  });
}

/** The SDK's gRPC exporter, with a serializer that passes the response on. */
function grpcExporter(onReply: (reply: Reply) => void): Exporter {
  const serializer: typeof ProtobufTraceSerializer = {
    serializeRequest: (spans) => ProtobufTraceSerializer.serializeRequest(spans),
    deserializeResponse(body) {
      onReply(grpcReply(body));
      return {};
    },
  };
  return createOtlpGrpcExportDelegate(
    convertLegacyOtlpGrpcOptions({ userAgent: USER_AGENT }, 'TRACES'),
    serializer,
    'otlp_grpc_span_exporter',
    TraceExporterMetricsHelper,
    undefined,
    'TraceExportService',
    GRPC_METHOD,
  );
}

function withoutResponse(error: NodeJS.ErrnoException | undefined, isGrpc: boolean): Reply {
  if (!error) return { kind: 'unavailable', reason: 'the response was cut short' };
  return isGrpc ? grpcErrorReply(error) : { kind: 'unavailable', reason: error.message || String(error.code) };
}

/** Connects to the collector that the `OTEL_*` variables name. Only one request may be in progress at a time. */
export function openCollector({ protocol }: OtelSettings): Send {
  let reply: Reply | undefined;
  const onReply = (received: Reply): void => void (reply = received);
  const exporter = protocol === 'grpc' ? grpcExporter(onReply) : httpExporter(protocol, onReply);
  return (spans) =>
    new Promise((resolve) => {
      reply = undefined;
      try {
        exporter.export(toSdkSpans(spans), ({ error }) =>
          resolve(reply ?? withoutResponse(error, protocol === 'grpc')),
        );
      } catch (error) {
        resolve({ kind: 'unencodable', reason: String(error) });
      }
    });
}
