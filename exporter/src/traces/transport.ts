/**
 * Sends one request through OpenTelemetry's exporters. Their callback reports success for any HTTP 2xx, and omits
 * `Retry-After` and partial successes, so each transport here also captures the response itself.
 */
import { subscribe } from 'node:diagnostics_channel';
import type { Agent, IncomingMessage } from 'node:http';
import { convertLegacyHttpOptions } from '@opentelemetry/otlp-exporter-base/node-http';
import { convertLegacyOtlpGrpcOptions, createOtlpGrpcExportDelegate } from '@opentelemetry/otlp-grpc-exporter-base';
import type { IExporterMetricsHelper, ISerializer } from '@opentelemetry/otlp-transformer';
import type { Reply, Send } from './delivery.ts';
import type { OtelSettings } from './otel-settings.ts';
import { grpcErrorReply, grpcReply, httpReply } from './otlp-response.ts';
import { SIGNALS } from './signals.ts';

const USER_AGENT = 'saltscope';

interface Exporter<Sdk> {
  export(items: Sdk[], done: (result: { error?: Error }) => void): void;
}

type HttpExporter<Sdk> = new (config: {
  userAgent: string;
  httpAgentOptions: (scheme: string) => Promise<Agent>;
}) => Exporter<Sdk>;

/** The parts of OpenTelemetry that send one signal. `Sdk` is its form of our items. */
export interface SignalExporters<T, Sdk> {
  toSdk(items: readonly T[]): Sdk[];
  JsonExporter: HttpExporter<Sdk>;
  ProtobufExporter: HttpExporter<Sdk>;
  grpc: {
    serializer: ISerializer<Sdk[], unknown>;
    metricsHelper: IExporterMetricsHelper<Sdk[]>;
    component: string;
    service: string;
    method: string;
  };
}

/** The exporter takes its HTTP agent from us, and Node's diagnostics channel shows the responses on that agent. */
function httpExporter<Sdk>(
  { signal, protocol }: OtelSettings,
  { JsonExporter, ProtobufExporter }: SignalExporters<never, Sdk>,
  onReply: (reply: Reply) => void,
): Exporter<Sdk> {
  // The SDK's own agent, which has the certificates from the OTEL_* variables.
  const { agentFactory } = convertLegacyHttpOptions({}, SIGNALS[signal].variable, `v1/${signal}`, {});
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
function grpcExporter<Sdk>(
  { signal }: OtelSettings,
  { grpc }: SignalExporters<never, Sdk>,
  onReply: (reply: Reply) => void,
): Exporter<Sdk> {
  const serializer: typeof grpc.serializer = {
    serializeRequest: (items) => grpc.serializer.serializeRequest(items),
    deserializeResponse(body) {
      onReply(grpcReply(body));
      return {};
    },
  };
  return createOtlpGrpcExportDelegate(
    convertLegacyOtlpGrpcOptions({ userAgent: USER_AGENT }, SIGNALS[signal].variable),
    serializer,
    grpc.component,
    grpc.metricsHelper,
    undefined,
    grpc.service,
    grpc.method,
  );
}

function withoutResponse(error: NodeJS.ErrnoException | undefined, isGrpc: boolean): Reply {
  if (!error) return { kind: 'unavailable', reason: 'the response was cut short' };
  return isGrpc ? grpcErrorReply(error) : { kind: 'unavailable', reason: error.message || String(error.code) };
}

/** Connects to the collector that the `OTEL_*` variables name. Only one request may be in progress at a time. */
export function openTransport<T, Sdk>(otel: OtelSettings, exporters: SignalExporters<T, Sdk>): Send<T> {
  let reply: Reply | undefined;
  const isGrpc = otel.protocol === 'grpc';
  const exporter = (isGrpc ? grpcExporter : httpExporter)(otel, exporters, (received) => (reply = received));
  return (items) =>
    new Promise((resolve) => {
      reply = undefined;
      try {
        exporter.export(exporters.toSdk(items), ({ error }) => resolve(reply ?? withoutResponse(error, isGrpc)));
      } catch (error) {
        resolve({ kind: 'unencodable', reason: String(error) });
      }
    });
}
