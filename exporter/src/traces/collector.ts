/** Sends one request through OpenTelemetry's exporters, and says what OTLP's rules make of the answer. */
import { subscribe } from 'node:diagnostics_channel';
import type { ClientRequest, IncomingMessage } from 'node:http';
import { OTLPTraceExporter as GrpcExporter } from '@opentelemetry/exporter-trace-otlp-grpc';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { api, core } from '@opentelemetry/sdk-node';
import type { Reply, Send } from './delivery.ts';
import type { OtelSettings } from './otel-settings.ts';
import { toSdkSpans } from './sdk.ts';

const USER_AGENT = 'saltscope';
const GRPC = { invalidArgument: 3, resourceExhausted: 8, failedPrecondition: 9, internal: 13 };

const EXPORTERS = { grpc: GrpcExporter, 'http/json': JsonExporter, 'http/protobuf': ProtobufExporter };

function parseRetryAfter(header: string | undefined): number | undefined {
  const millis = /^\d+$/.test(header ?? '') ? Number(header) * 1000 : Date.parse(header ?? '') - Date.now();
  return millis >= 0 ? millis : undefined;
}

function judgeHttp(status: number, retryAfterMillis: number | undefined): Reply {
  const reason = `HTTP ${status}`;
  if (status === 413) return { kind: 'too_large', reason };
  if (status === 400 || status === 422) return { kind: 'refused', reason };
  if (status === 500) return { kind: 'faulty', reason };
  // A wrong token or path says nothing against the spans, which can go once it is mended.
  return { kind: 'unavailable', reason, retryAfterMillis };
}

function judgeGrpc(error: Error & { code?: unknown }): Reply {
  const reason = error.message;
  if (error.code === GRPC.resourceExhausted && /larger than max/i.test(reason)) return { kind: 'too_large', reason };
  if (error.code === GRPC.invalidArgument || error.code === GRPC.failedPrecondition) return { kind: 'refused', reason };
  return { kind: error.code === GRPC.internal ? 'faulty' : 'unavailable', reason };
}

/** Connects to the collector that the `OTEL_*` variables name. Only one request may be under way at a time. */
export function openCollector(settings: OtelSettings): Send {
  const exporter = new EXPORTERS[settings.protocol]({ userAgent: USER_AGENT });
  let response: IncomingMessage | undefined;
  let partial: { rejectedSpans?: number | string; errorMessage?: string } = {};

  // The exporters tell their caller neither the status and `Retry-After` of a refusal, nor of a partial success.
  subscribe('http.client.response.finish', (message) => {
    const exchange = message as { request: ClientRequest; response: IncomingMessage };
    if (String(exchange.request.getHeader('user-agent')).startsWith(`${USER_AGENT} OTel`)) response = exchange.response;
  });
  const ignore = (): void => undefined;
  const warn = (message: string, detail: unknown): void => {
    if (message.includes('Partial Success') && typeof detail === 'string')
      partial = JSON.parse(detail) as typeof partial;
  };
  const logger = { warn, error: ignore, info: ignore, debug: ignore, verbose: ignore };
  api.diag.setLogger(logger, { logLevel: api.DiagLogLevel.WARN, suppressOverrideMessage: true });

  return (spans) =>
    new Promise((resolve) => {
      response = undefined;
      partial = {};
      exporter.export(toSdkSpans(spans), ({ code, error = new Error('the export failed') }) => {
        if (code === core.ExportResultCode.SUCCESS) {
          resolve({
            kind: 'accepted',
            rejected: Number(partial.rejectedSpans ?? 0),
            reason: partial.errorMessage ?? '',
          });
        } else if (settings.protocol === 'grpc') {
          resolve(judgeGrpc(error));
        } else if (response?.statusCode && response.statusCode >= 300) {
          resolve(judgeHttp(response.statusCode, parseRetryAfter(response.headers['retry-after'])));
        } else {
          resolve({ kind: 'unavailable', reason: error.message || String((error as NodeJS.ErrnoException).code) });
        }
      });
    });
}
