/** The OTLP signals that Saltscope sends, and what their variables and messages call them. */
export const SIGNALS = {
  traces: { variable: 'TRACES', item: 'span', headers: 'OTEL_EXPORTER_OTLP_HEADERS' },
  logs: { variable: 'LOGS', item: 'log record', headers: 'OTEL_EXPORTER_OTLP_LOGS_HEADERS' },
} as const;

export type Signal = keyof typeof SIGNALS;

/** What to do about a collector that accepts nothing. */
export const COLLECTOR_FIX: Record<Signal, string> = {
  traces: 'Check that the collector runs, and that OTEL_EXPORTER_OTLP_ENDPOINT names its OTLP port.',
  logs: 'Check that the log store runs, and that OTEL_EXPORTER_OTLP_LOGS_ENDPOINT has its OTLP address, with the path.',
};
