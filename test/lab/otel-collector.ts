import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { accepts, freePort, LOOPBACK } from './loopback.ts';
import { discarding, makeTempDir, startDaemon } from './processes.ts';
import { installJaeger } from './programs.ts';

/** A running OpenTelemetry Collector. */
export interface OtelCollector {
  otlpHttpUrl: string;
  otlpGrpcUrl: string;
  stop(): Promise<void>;
}

/** The parts of a Collector's configuration that say where it sends. Its receiver is called `otlp`. */
export interface CollectorConfig {
  exporters: object;
  service: { pipelines: object };
}

/** Starts a Collector. Jaeger 2 is a distribution of it, and with this configuration runs none of Jaeger's own parts. */
export async function startOtelCollector({ exporters, service }: CollectorConfig): Promise<OtelCollector> {
  const program = await installJaeger();
  const dir = makeTempDir('otel-collector');
  const [http, grpc] = [await freePort(), await freePort()];
  const protocols = { http: { endpoint: `${LOOPBACK}:${http}` }, grpc: { endpoint: `${LOOPBACK}:${grpc}` } };
  const config = {
    receivers: { otlp: { protocols } },
    exporters,
    service: { ...service, telemetry: { metrics: { level: 'none' } } },
  };
  const configFile = join(dir, 'collector.yml');
  writeFileSync(configFile, stringify(config));
  const daemon = await startDaemon({
    name: 'The Collector',
    program,
    args: ['--config', configFile],
    env: { OTEL_TRACES_SAMPLER: 'always_off' },
    logFile: join(dir, 'collector.log'),
    ready: async () => (await accepts({ host: LOOPBACK, port: http })) && accepts({ host: LOOPBACK, port: grpc }),
  });
  return {
    otlpHttpUrl: `http://${LOOPBACK}:${http}`,
    otlpGrpcUrl: `http://${LOOPBACK}:${grpc}`,
    stop: discarding(daemon, dir),
  };
}
