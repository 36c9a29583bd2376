import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { curveKeyPair } from 'zeromq';
import { dataOf } from '../../../exporter/src/salt/event.ts';
import type { SourceSettings } from '../../../exporter/src/sources/source.ts';
import { zmqSource } from '../../../exporter/src/sources/zmq.ts';
import { waitFor } from '../../lab/processes.ts';
import type { SaltLab } from '../../lab/salt.ts';

/** The engine's address, and the two files that `saltscope.keygen` names. */
export interface EngineAccess {
  url: string;
  serverKey: string;
  key: string;
}

/** Makes a client's key on a master whose engine has this port. */
export async function engineAccess(salt: SaltLab, port: number, client: string): Promise<EngineAccess> {
  const { stdout } = await salt.saltRun(['saltscope.keygen', client, '--out=json']);
  const files = JSON.parse(stdout) as Record<string, string>;
  return { url: `zmq://127.0.0.1:${port}`, serverKey: files['zmq-server-key']!, key: files['zmq-key']! };
}

function read({ url, serverKey, key }: EngineAccess) {
  const settings: SourceSettings = { maxEventBytes: 1 << 20, zmqServerKeyFile: serverKey, zmqKeyFile: key };
  const seen = { events: [] as { tag: string; data: unknown }[], faults: [] as string[], connected: 0, missed: 0 };
  const stop = new AbortController();
  const reading = zmqSource(new URL(url), settings).run(
    {
      event: (event) => void seen.events.push({ tag: event.tag, data: dataOf(event) }),
      badEvent: ({ message }) => void seen.faults.push(message),
      connected: () => void seen.connected++,
      disconnected: ({ message }) => void seen.faults.push(message),
      missed: (count) => void (seen.missed += count),
    },
    stop.signal,
  );
  onTestFinished(() => (stop.abort(), reading));
  return seen;
}

/** The engine with the exporter's source, on every version of Salt. */
export function engineSuite(lab: () => SaltLab, port: () => number): void {
  let access: EngineAccess;
  beforeAll(async () => {
    access = await engineAccess(lab(), port(), 'source');
  });

  it('publishes the bus, event for event, to an accepted key and to no other', async () => {
    const accepted = read(access);
    await waitFor('the engine', () => accepted.connected);
    const { publicKey, secretKey } = curveKeyPair();
    const key = join(lab().dir, 'stranger.key_secret');
    writeFileSync(key, `curve\n    public-key = "${publicKey}"\n    secret-key = "${secretKey}"\n`);
    const stranger = read({ ...access, key });

    const bus = await lab().tapBus();
    await lab().api.post({ client: 'local', tgt: 'web1', fun: 'test.echo', arg: ['über'] });
    const { tag: last } = await bus.waitForTag(/^salt\/job\/\d+\/ret\/web1$/);
    bus.close();
    await waitFor('the return', () => accepted.events.some(({ tag }) => tag === last));
    await waitFor('the refusal', () => stranger.faults.length);

    const ofJob = ({ tag }: { tag: string }) => tag.includes(last.split('/')[2]!);
    expect(accepted.events.filter(ofJob)).toEqual(bus.events().filter(ofJob));
    expect(accepted).toMatchObject({ connected: 1, missed: 0 });
    expect(stranger).toMatchObject({ connected: 0, events: [] });
    expect(stranger.faults[0]).toContain("does not accept this exporter's key");
  });
}
