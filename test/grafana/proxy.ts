import { once } from 'node:events';
import { createServer, request, type RequestListener } from 'node:http';
import { pipeline } from 'node:stream';
import { freePort, LOOPBACK } from '../../demo/loopback.ts';

/** A reverse proxy that serves one port under a path prefix, and nothing outside it. */
export interface Proxy {
  /** With the prefix, and no slash at its end. */
  url: string;
  /** Whether it takes the prefix off a request. Proxies differ in that. */
  stripsPrefix: boolean;
  /** While set, it handles requests for the API. It may call `pass` at any time, to send one on. */
  intercept?: (...exchange: [...Parameters<RequestListener>, pass: () => void]) => void;
  /** The bytes of all bodies so far, as they were sent. */
  bytes: number;
  stop(): void;
}

/** Starts a proxy in front of a port on loopback. */
export async function startProxy(target: number, prefix: string): Promise<Proxy> {
  const server = createServer((incoming, outgoing) => {
    const { url = '', method, headers } = incoming;
    const pass = (): void => {
      const path = proxy.stripsPrefix ? url.slice(prefix.length).replace(/^\/?/, '/') : url;
      const upstream = request({ host: LOOPBACK, port: target, path, method, headers, agent: false }, (response) => {
        outgoing.writeHead(response.statusCode!, response.headers);
        response.on('data', (chunk: Buffer) => (proxy.bytes += chunk.length));
        pipeline(response, outgoing, () => undefined);
      });
      incoming.pipe(upstream.on('error', () => (outgoing.headersSent ? outgoing : outgoing.writeHead(502)).end()));
    };
    if (!url.startsWith(prefix)) outgoing.writeHead(404).end();
    else if (proxy.intercept && url.includes('/api/')) proxy.intercept(incoming, outgoing, pass);
    else pass();
  });
  const port = await freePort();
  await once(server.listen(port, LOOPBACK), 'listening');
  const proxy: Proxy = {
    url: `http://${LOOPBACK}:${port}${prefix}`,
    stripsPrefix: true,
    bytes: 0,
    stop: () => server.close().closeAllConnections(),
  };
  return proxy;
}
