import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { createApp, type Services } from './routes.ts';

/** A client that stops reading holds its response in memory until this has passed. */
const IDLE_MILLIS = 60_000;
const MAX_CONNECTIONS = 256;

/** Where and how to listen. */
export interface ServerSettings {
  host: string;
  port: number;
  /** In PEM. */
  tls?: { cert: string; key: string };
}

/** Serves the routes. It rejects with the system's error if it cannot listen. */
export async function startServer(
  { host, port, tls }: ServerSettings,
  services: Services,
): Promise<{ url: string; stop(): void }> {
  const handle = getRequestListener(createApp(services).fetch);
  const server = tls ? (await import('node:https')).createServer(tls) : createServer();
  server.on('request', (request, response) => void handle(request, response));
  server.setTimeout(IDLE_MILLIS);
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(port, host), 'listening');
  server.on('error', (error: Error) => services.failed(error));
  return {
    url: `${tls ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
