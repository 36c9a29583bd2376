import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { encode } from '@msgpack/msgpack';
import { decodeBus, type BusEvent } from './bus.ts';
import { makeTempDir } from './processes.ts';

/** An event's time in milliseconds. Only Salt 3008 says that its stamps are UTC. */
export const stampTime = ({ data }: BusEvent): number => Date.parse(`${String(data._stamp).replace('+00:00', '')}Z`);

/** A time as Salt stamps it. */
export const toStamp = (time: number): string => new Date(time).toISOString().replace('Z', '000');

function shifted(value: unknown, millis: number, key?: string): unknown {
  if (key === '_stamp') return toStamp(stampTime({ tag: '', data: { _stamp: value } }) + millis);
  if (key === 'start_time') return toStamp(Date.parse(`2000-01-01T${String(value)}Z`) + millis).slice(11);
  if (Array.isArray(value)) return value.map((item) => shifted(item, millis));
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, shifted(item, millis, name)]));
}

/** The events of a recording in `test/recordings`. */
export const recorded = (name: string): BusEvent[] =>
  decodeBus(readFileSync(new URL(`../recordings/${name}.bus`, import.meta.url)));

/** A recording, moved in time so that its last event, or the first that `isNow`, happens now. */
export function recording(name: string, isNow?: (event: BusEvent) => boolean, now = Date.now()): BusEvent[] {
  const events = recorded(name);
  const pivot = isNow ? events.find(isNow) : events.at(-1);
  if (!pivot) throw new Error(`${name} has no such event`);
  return events.map(({ tag, data }) => ({ tag, data: shifted(data, now - stampTime(pivot)) as BusEvent['data'] }));
}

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
