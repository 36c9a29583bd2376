import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { curveKeyPair, XPublisher } from 'zeromq';
import type { SourceSink } from '../../../exporter/src/sources/source.ts';
import { zmqSource } from '../../../exporter/src/sources/zmq.ts';
import { MessageReader } from '../../../exporter/src/sources/zmq-messages.ts';

const dir = mkdtempSync(join(tmpdir(), 'zmq-'));
afterAll(() => rmSync(dir, { recursive: true }));

function certificate(name: string, keys: { publicKey: string; secretKey?: string }): string {
  const secret = keys.secretKey ? `    secret-key = "${keys.secretKey}"\n` : '';
  writeFileSync(join(dir, name), `# A comment\nmetadata\ncurve\n    public-key = "${keys.publicKey}"\n${secret}`);
  return join(dir, name);
}

const server = curveKeyPair();
const SETTINGS = {
  maxEventBytes: 100,
  zmqServerKeyFile: certificate('server.key', { publicKey: server.publicKey }),
  zmqKeyFile: certificate('exporter.key_secret', curveKeyPair()),
};

function message(stream: number, sequence: number, tag?: string): Buffer[] {
  const header = Buffer.alloc(16);
  header.writeBigUInt64BE(BigInt(stream));
  header.writeBigUInt64BE(BigInt(sequence), 8);
  return [header, tag ? Buffer.from(`${tag}\n\n\x80`, 'latin1') : Buffer.alloc(0)];
}

function sinkInto(seen: string[]): SourceSink {
  return {
    event: ({ tag }) => void seen.push(tag),
    badEvent: ({ kind }) => void seen.push(kind),
    connected: () => void seen.push('connected'),
    disconnected: ({ message }) => void seen.push(message),
    missed: (count) => void seen.push(`missed ${count}`),
  };
}

describe("the engine's messages", () => {
  it.each<[string, Buffer[][], string[]]>([
    ['miss nothing from before the first', [message(1, 70, 'a'), message(1, 70), message(1, 71, 'b')], ['a', 'b']],
    ['show a gap', [message(1, 1, 'a'), message(1, 5, 'b')], ['a', 'missed 3', 'b']],
    ['show a gap on a quiet bus, once', [message(1, 1), message(1, 3), message(1, 3)], ['missed 2']],
    ['count anew after a restart', [message(1, 90), message(2, 3, 'a'), message(3, 0)], ['missed 2', 'a']],
    [
      'go on after one that is too large, has no tag or is foreign',
      [message(1, 1, 'x'.repeat(99)), [message(1, 2)[0]!, Buffer.from('x')], [Buffer.from('x')], message(1, 3, 'a')],
      ['too_large', 'no_tag', 'bad_frame', 'a'],
    ],
  ])('%s', (_, messages, expected) => {
    const seen: string[] = [];
    const reader = new MessageReader(sinkInto(seen), SETTINGS.maxEventBytes);
    for (const each of messages) reader.read(each);
    expect(seen).toEqual(expected);
  });
});

describe('a zmq:// source', () => {
  async function listen(endpoint = 'tcp://127.0.0.1:*', secretKey = server.secretKey): Promise<XPublisher> {
    const socket = new XPublisher({ curveServer: true, curveSecretKey: secretKey });
    onTestFinished(() => socket.close());
    // A socket that was closed lets go of its port in the background.
    await vi.waitFor(() => socket.bind(endpoint), 30_000);
    return socket;
  }

  function read(endpoint: string) {
    const seen: string[] = [];
    const stop = new AbortController();
    const reading = zmqSource(new URL(endpoint.replace('tcp', 'zmq')), SETTINGS).run(sinkInto(seen), stop.signal);
    onTestFinished(() => (stop.abort(), reading));
    const sees = (text: string) => vi.waitFor(() => expect(seen.join('\n')).toContain(text), 30_000);
    return { seen, sees };
  }

  it('reads all that came before the engine closed, reconnects, and counts what lay between', async () => {
    const first = await listen();
    const endpoint = first.lastEndpoint!;
    const { seen, sees } = read(endpoint);
    await first.receive();
    const tags = Array.from({ length: 500 }, (_, index) => `event/${index}`);
    for (const [index, tag] of tags.entries()) await first.send(message(1, index + 1, tag));
    first.close();
    await sees('cannot connect');
    const second = await listen(endpoint);
    await second.receive();
    await second.send(message(1, 505, 'later'));
    await sees('later');
    expect(seen.filter((line) => !line.startsWith('cannot connect'))).toEqual([
      ...['connected', ...tags, expect.stringContaining('the engine closed')],
      ...['connected', 'missed 4', 'later'],
    ]);
  }, 60_000);

  it('says so when the server has another key', async () => {
    const { seen, sees } = read((await listen(undefined, curveKeyPair().secretKey)).lastEndpoint!);
    await sees('the CURVE handshake');
    expect(seen).not.toContain('connected');
  }, 60_000);

  it.each([
    ['zmq://127.0.0.1', { zmqKeyFile: undefined }, 'needs --zmq-key'],
    ['zmq://127.0.0.1', { zmqServerKeyFile: join(dir, 'absent') }, 'cannot read --zmq-server-key: ENOENT'],
    ['zmq://127.0.0.1', { zmqKeyFile: SETTINGS.zmqServerKeyFile }, 'given as --zmq-key, holds no secret key'],
    ['zmq:///path', {}, 'names no host'],
  ])('refuses %s with %o', (url, settings, cause) => {
    expect(() => zmqSource(new URL(url), { ...SETTINGS, ...settings })).toThrow(cause);
  });
});
