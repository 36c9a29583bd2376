import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { LOOPBACK } from './loopback.ts';

/** A log record as it was received. */
export interface ReceivedRecord {
  eventName: string;
  timeUnixNano: string;
  body: { stringValue: string };
  traceId?: string;
  spanId?: string;
}

interface Request {
  resourceLogs: { scopeLogs: { logRecords: ReceivedRecord[] }[] }[];
}

/** A stand-in for a log store, for the failures that a real one cannot be made to have. It reads OTLP/JSON. */
export interface LogStore {
  /** The variables that turn logs on, and send them here. */
  env: Record<string, string>;
  /** How it responds: with a status, or not at all. It may be changed at any time. */
  status: number | 'hang';
  /** The records of every request, and of those that got status 200. */
  offered: ReceivedRecord[];
  accepted: ReceivedRecord[];
  stop(): Promise<void>;
}

/** Starts a log store on a free port. */
export async function startLogStore(): Promise<LogStore> {
  const server = createServer((request, response) => {
    json(request).then(
      (body) => {
        const scopes = (body as Request).resourceLogs.flatMap(({ scopeLogs }) => scopeLogs);
        const records = scopes.flatMap(({ logRecords }) => logRecords);
        store.offered.push(...records);
        if (store.status === 'hang') return;
        if (store.status === 200) store.accepted.push(...records);
        response.writeHead(store.status, { 'content-type': 'application/json' }).end('{}');
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  const store: LogStore = {
    env: {
      OTEL_LOGS_EXPORTER: 'otlp',
      OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/logs`,
      OTEL_EXPORTER_OTLP_LOGS_PROTOCOL: 'http/json',
    },
    status: 200,
    offered: [],
    accepted: [],
    async stop() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
  return store;
}
