import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { hostInUrl } from '../contract/host-in-url.ts';
import { Clients } from './clients.ts';
import { createApp, type Services } from './routes.ts';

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
  const server = tls ? (await import('node:https')).createServer(tls) : createServer();
  const clients = new Clients(server, tls !== undefined, services.refused);
  const app = createApp(services);
  // HAProxy's health check is HTTP/1.0, with no Host.
  const handle = getRequestListener((request, env) => app.fetch(request, { ...env, clients }), {
    hostname: 'localhost',
  });
  server.on('request', (request, response) => {
    if (clients.admit(request, response)) void handle(request, response);
  });
  await once(server.listen(port, host), 'listening');
  server.on('error', (error: Error) => services.failed(error));
  return {
    url: `${tls ? 'https' : 'http'}://${hostInUrl(host)}:${(server.address() as AddressInfo).port}`,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
