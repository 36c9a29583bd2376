import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startServer } from '../../../exporter/src/api/server.ts';
import { Pieces } from '../../../exporter/src/pieces.ts';

const MIB = 1024 * 1024;
const get = (path: string, more = '') => `GET ${path} HTTP/1.1\r\nHost: localhost\r\n${more}\r\n`;
const eventually = (check) => vi.waitFor(check, { timeout: 100_000, interval: 5 });

async function serving(render = async () => Buffer.from('up 1\n')) {
  const reasons: string[] = [];
  const metrics = vi.fn(async () => ({ contentType: 'text/plain', body: await render() }));
  const server = await startServer({ host: '127.0.0.1', port: 0 }, { metrics, refused: (why) => reasons.push(why) });
  onTestFinished(() => server.stop());
  /** A client that sends this, and reads no more than its own buffer takes. */
  async function client(request = '') {
    const socket = connect(Number(new URL(server.url).port), '127.0.0.1').on('error', () => undefined);
    onTestFinished(() => void socket.destroy());
    await once(socket, 'connect');
    socket.write(request);
    return socket;
  }
  return { url: server.url, reasons, metrics, client };
}

test('scrapes that wait together share one rendering, which begins after they asked', async () => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  let renderings = 0;
  const { url, metrics, client } = await serving(async () => (await held, Buffer.from(`rendering ${++renderings}\n`)));
  const first = fetch(`${url}/metrics`);
  await eventually(() => expect(metrics).toHaveBeenCalled());
  const later = await Promise.all(Array.from({ length: 50 }, () => client(get('/metrics'))));
  // The server has read their requests once it has answered a later one.
  await once(await client(get('/healthz')), 'data');
  release();
  expect(await (await first).text()).toBe('rendering 1\n');
  for (const socket of later) expect(String((await once(socket, 'data'))[0])).toContain('rendering 2\n');
});

test('a rendering that fails does not affect the next', async () => {
  const render = vi.fn(async () => ({ contentType: 'text/plain', body: Buffer.from('up 1\n') }));
  render.mockRejectedValueOnce(new Error('broken'));
  const server = await startServer({ host: '127.0.0.1', port: 0 }, { metrics: render, failed: () => undefined });
  onTestFinished(() => server.stop());
  expect((await fetch(`${server.url}/metrics`)).status).toBe(500);
  expect((await fetch(`${server.url}/metrics`)).status).toBe(200);
});

test('stalled clients are closed once they hold 64 MiB, and a client that reads gets every byte', async () => {
  const { url, reasons, client } = await serving(async () => Buffer.alloc(20 * MIB, 'metric 1\n'));
  for (let stalled = 0; stalled < 6; stalled++) await once(await client(get('/metrics')), 'readable');
  expect(reasons).toEqual(Array(3).fill('unsent_bytes'));
  const response = await fetch(`${url}/metrics`, { headers: { 'accept-encoding': 'identity' } });
  expect(Buffer.from(await response.arrayBuffer()).equals(Buffer.alloc(20 * MIB, 'metric 1\n'))).toBe(true);
});

test('idle connections do not shut out the health check', async () => {
  const { url, reasons, client } = await serving();
  for (let idle = 0; idle < 300; idle++) await client(idle % 2 ? 'GET /hea' : '');
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
  expect(reasons).toEqual(Array(301 - 256).fill('connections'));
});

test.each([
  ['pipelining', get('/metrics').repeat(100)],
  ['header_size', get('/healthz', `X-Filler: ${'x'.repeat(20_000)}\r\n`)],
])('a connection that is closed for %s is counted once', async (reason, request) => {
  const { reasons, client } = await serving();
  const socket = (await client(request)).resume();
  await new Promise((resolve) => socket.on('close', resolve));
  await eventually(() => expect(reasons).toEqual([reason]));
});

test('a health check of HTTP/1.0 needs no Host', async () => {
  const { client } = await serving();
  expect(String((await once(await client('GET /healthz HTTP/1.0\r\n\r\n'), 'data'))[0])).toMatch(/^HTTP\/1.1 200/);
});

test.each(['identity', 'gzip'])('a large scrape arrives whole from its pieces, as %s', async (encoding) => {
  const texts = [0, 3, 70_000, 0, 5 * MIB, 1, MIB].map((length, index) => ''.padEnd(length, `piece ${index}\n`));
  const { url } = await serving(async () => new Pieces(texts.map((text) => Buffer.from(text))));
  const response = await fetch(`${url}/metrics`, { headers: { 'Accept-Encoding': encoding } });
  expect(response.headers.get('Content-Encoding') ?? 'identity').toBe(encoding);
  expect((await response.text()) === texts.join('')).toBe(true);
});
