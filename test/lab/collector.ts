import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Span } from './jaeger.ts';
import { LOOPBACK } from './loopback.ts';
import { parseOtlpJson } from './otlp-json.ts';
import { waitFor } from './processes.ts';

/** How to respond: with a status, not at all, or by closing the connection. A text body is sent as it is. */
export type Reply = { status: number; headers?: Record<string, string>; body?: object | string } | 'hang' | 'reset';

/** A stand-in for a collector, for the failures that Jaeger cannot be made to have. It reads OTLP/JSON. */
export interface Collector {
  url: string;
  /** The variables that make an exporter send to it. */
  env: Record<string, string>;
  /** Every span of every request that got status 200, repeats included. */
  spans: Span[];
  /** Decides each response, and may be replaced at any time. Undefined accepts the request. */
  reply: (spans: Span[], headers: IncomingHttpHeaders) => Reply | undefined;
  /** Waits until a trace has its root, and returns its spans. */
  waitForTrace(traceId: string): Promise<Span[]>;
  stop(): Promise<void>;
}

/** Starts a collector on a free port. */
export async function startCollector(): Promise<Collector> {
  const server = createServer((request, response) => {
    text(request).then(
      (body) => {
        const spans = parseOtlpJson(body);
        const reply = collector.reply(spans, request.headers) ?? { status: 200 };
        if (reply === 'reset') request.socket.destroy();
        if (typeof reply === 'string') return;
        if (reply.status === 200) collector.spans.push(...spans);
        response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
        response.end(typeof reply.body === 'string' ? reply.body : JSON.stringify(reply.body ?? {}));
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  const url = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`;
  const collector: Collector = {
    url,
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' },
    spans: [],
    reply: () => undefined,
    waitForTrace: (traceId) =>
      waitFor(`trace ${traceId}`, () => {
        const spans = collector.spans.filter((span) => span.traceId === traceId);
        return spans.some((span) => !span.parentSpanId) && spans;
      }),
    async stop() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
  return collector;
}
