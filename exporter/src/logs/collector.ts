/** Sends log records to the log store. This module takes long to load, so it is only imported where it is needed. */
import { OTLPLogExporter as JsonExporter } from '@opentelemetry/exporter-logs-otlp-http';
import { OTLPLogExporter as ProtobufExporter } from '@opentelemetry/exporter-logs-otlp-proto';
import { LogsExporterMetricsHelper, ProtobufLogsSerializer } from '@opentelemetry/otlp-transformer';
import type { Send } from '../traces/delivery.ts';
import type { OtelSettings } from '../traces/otel-settings.ts';
import { hrTime, resource } from '../traces/resource.ts';
import { openTransport } from '../traces/transport.ts';
import type { LogRecord } from './record.ts';

type SdkRecord = Parameters<typeof ProtobufLogsSerializer.serializeRequest>[0][number];

const SEVERITY_NUMBERS = { INFO: 9, WARN: 13, ERROR: 17 };
const SAMPLED = 1;
const SCOPE = { name: 'saltscope' };

/** The records as OpenTelemetry's exporters take them. */
function toSdk(records: readonly LogRecord[]): SdkRecord[] {
  const now = hrTime(Date.now() * 1000);
  return records.map(({ name, at, severity, body, attributes, traceId, spanId }) => ({
    eventName: name,
    hrTime: hrTime(at),
    hrTimeObserved: now,
    severityText: severity,
    severityNumber: SEVERITY_NUMBERS[severity],
    body,
    attributes,
    droppedAttributesCount: 0,
    // The exporters leave out a span id that is missing, as OTLP allows.
    spanContext: traceId === undefined ? undefined : { traceId, spanId: spanId!, traceFlags: spanId ? SAMPLED : 0 },
    resource,
    instrumentationScope: SCOPE,
  }));
}

/** Connects to the collector that the `OTEL_*` variables name for logs. */
export const openCollector = (otel: OtelSettings): Send<LogRecord> =>
  openTransport(otel, {
    toSdk,
    JsonExporter,
    ProtobufExporter,
    grpc: {
      serializer: ProtobufLogsSerializer,
      metricsHelper: LogsExporterMetricsHelper,
      component: 'otlp_grpc_log_exporter',
      service: 'LogsExportService',
      method: '/opentelemetry.proto.collector.logs.v1.LogsService/Export',
    },
  });
