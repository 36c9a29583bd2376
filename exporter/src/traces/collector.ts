/** Sends spans to the collector. */
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPExporterBase } from '@opentelemetry/otlp-exporter-base';
import { convertLegacyHttpOptions, createOtlpHttpExportDelegate } from '@opentelemetry/otlp-exporter-base/node-http';
import { type IExporterMetricsHelper, TraceExporterMetricsHelper } from '@opentelemetry/otlp-transformer';
import type { Send } from './delivery.ts';
import type { OtelSettings } from './otel-settings.ts';
import { SPAN_SERIALIZER } from './protobuf/serializer.ts';
import { toSdkSpans } from './sdk.ts';
import type { Span } from './span.ts';
import { openTransport } from './transport.ts';

const METRICS_HELPER: IExporterMetricsHelper<Span[]> = {
  name: TraceExporterMetricsHelper.name,
  countItems: (spans) => spans.length,
};

/** OpenTelemetry's exporter for JSON, which takes the SDK's spans. */
class JsonExporter {
  readonly #exporter: OTLPTraceExporter;

  constructor(config: ConstructorParameters<typeof OTLPTraceExporter>[0]) {
    this.#exporter = new OTLPTraceExporter(config);
  }

  export(spans: Span[], done: Parameters<OTLPTraceExporter['export']>[1]): void {
    this.#exporter.export(toSdkSpans(spans), done);
  }
}

/** OpenTelemetry's exporter for protobuf over HTTP, with our serializer. */
class ProtobufExporter extends OTLPExporterBase<Span[]> {
  constructor(config: Parameters<typeof convertLegacyHttpOptions>[0]) {
    const headers = { 'Content-Type': 'application/x-protobuf' };
    const options = convertLegacyHttpOptions(config, 'TRACES', 'v1/traces', headers);
    const component = 'otlp_http_span_exporter';
    super(createOtlpHttpExportDelegate(options, SPAN_SERIALIZER, component, METRICS_HELPER, undefined));
  }
}

/** Connects to the collector that the `OTEL_*` variables name for traces. */
export const openCollector = (otel: OtelSettings): Send<Span> =>
  openTransport(otel, {
    toSdk: (spans) => [...spans],
    JsonExporter,
    ProtobufExporter,
    grpc: {
      serializer: SPAN_SERIALIZER,
      metricsHelper: METRICS_HELPER,
      component: 'otlp_grpc_span_exporter',
      service: 'TraceExportService',
      method: '/opentelemetry.proto.collector.trace.v1.TraceService/Export',
    },
  });
