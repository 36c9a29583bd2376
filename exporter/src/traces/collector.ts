/** Sends spans to the collector. */
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { ProtobufTraceSerializer, TraceExporterMetricsHelper } from '@opentelemetry/otlp-transformer';
import type { Send } from './delivery.ts';
import type { OtelSettings } from './otel-settings.ts';
import { toSdkSpans } from './sdk.ts';
import type { Span } from './span.ts';
import { openTransport } from './transport.ts';

/** Connects to the collector that the `OTEL_*` variables name for traces. */
export const openCollector = (otel: OtelSettings): Send<Span> =>
  openTransport(otel, {
    toSdk: toSdkSpans,
    JsonExporter,
    ProtobufExporter,
    grpc: {
      serializer: ProtobufTraceSerializer,
      metricsHelper: TraceExporterMetricsHelper,
      component: 'otlp_grpc_span_exporter',
      service: 'TraceExportService',
      method: '/opentelemetry.proto.collector.trace.v1.TraceService/Export',
    },
  });
