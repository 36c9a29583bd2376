import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { encode } from '@msgpack/msgpack';
import type { BusEvent } from './bus-events.ts';
import { makeTempDir } from './processes.ts';

/** A socket that stands in for the master's. */
export interface PlayedBus {
  sourceUrl: string;
  publish(events: BusEvent[]): void;
  subscribers(): number;
  stop(): Promise<void>;
}

/** Listens on a Unix socket, and publishes in the master's framing. */
export async function startPlayedBus(): Promise<PlayedBus> {
  const path = join(makeTempDir('bus'), 'master_event_pub.ipc');
  const subscribers = new Set<Socket>();
  const server = createServer((socket) => {
    subscribers.add(socket.on('error', () => socket.destroy()).on('close', () => subscribers.delete(socket)));
  }).listen(path);
  await once(server, 'listening');
  const frame = ({ tag, data }: BusEvent): Uint8Array =>
    encode({ head: {}, body: Buffer.concat([Buffer.from(`${tag}\n\n`), encode(data)]) });
  return {
    sourceUrl: `ipc://${path}`,
    publish(events) {
      const bytes = Buffer.concat(events.map(frame));
      for (const socket of subscribers) socket.write(bytes);
    },
    subscribers: () => subscribers.size,
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of subscribers) socket.destroy();
      await closed;
    },
  };
}
