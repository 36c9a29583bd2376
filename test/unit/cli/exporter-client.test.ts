import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { ExporterClient } from '../../../exporter/src/cli/exporter-client.ts';

test.each([
  [400, '{"error":"\\"limit\\" is too large"}', /rejected the request: "limit" is too large$/],
  [503, '{"error":"history cannot be read"}', /status 503: history cannot be read$/],
  [502, '<h1>Bad Gateway</h1>', /status 502$/],
  [400, '<h1>Bad Request</h1>', /is not Saltscope$/],
  [400, '{"error":{"code":3}}', /is not Saltscope$/],
])('a %d with %s is reported as %s', async (status, body, message) => {
  const server = createServer((_request, response) => response.writeHead(status).end(body));
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const client = new ExporterClient({ url: new URL(`http://127.0.0.1:${server.address().port}`) });
  await expect(client.runs(5000)).rejects.toThrow(message);
});
