/** Sends spans to the collector. */
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPExporterBase } from '@opentelemetry/otlp-exporter-base';
import { convertLegacyHttpOptions, createOtlpHttpExportDelegate } from '@opentelemetry/otlp-exporter-base/node-http';
import { TraceExporterMetricsHelper } from '@opentelemetry/otlp-transformer';
import type { tracing } from '@opentelemetry/sdk-node';
import type { Send } from './delivery.ts';
import type { OtelSettings } from './otel-settings.ts';
import { SPAN_SERIALIZER } from './protobuf/serializer.ts';
import { toSdkSpans } from './sdk.ts';
import type { Span } from './span.ts';
import { openTransport } from './transport.ts';

/** OpenTelemetry's exporter for protobuf over HTTP, with our serializer. */
class ProtobufExporter extends OTLPExporterBase<tracing.ReadableSpan[]> {
  constructor(config: Parameters<typeof convertLegacyHttpOptions>[0]) {
    const headers = { 'Content-Type': 'application/x-protobuf' };
    const options = convertLegacyHttpOptions(config, 'TRACES', 'v1/traces', headers);
    const component = 'otlp_http_span_exporter';
    super(createOtlpHttpExportDelegate(options, SPAN_SERIALIZER, component, TraceExporterMetricsHelper, undefined));
  }
}

/** Connects to the collector that the `OTEL_*` variables name for traces. */
export const openCollector = (otel: OtelSettings): Send<Span> =>
  openTransport(otel, {
    toSdk: toSdkSpans,
    JsonExporter,
    ProtobufExporter,
    grpc: {
      serializer: SPAN_SERIALIZER,
      metricsHelper: TraceExporterMetricsHelper,
      component: 'otlp_grpc_span_exporter',
      service: 'TraceExportService',
      method: '/opentelemetry.proto.collector.trace.v1.TraceService/Export',
    },
  });
