import { once } from 'node:events';
import { connect, type NetConnectOpts } from 'node:net';
import { type BusEvent, decodeBus } from '../../demo/bus-events.ts';
import { waitFor } from './processes.ts';

export { type BusEvent, decodeBus };

/** A subscription to the master's bus, which keeps everything it reads. It does not reconnect. */
export interface BusTap {
  bytes(): Buffer;
  events(): BusEvent[];
  /** Returns the first event that matches, past or to come; `what` names it in the error. */
  waitFor(what: string, matches: (event: BusEvent) => boolean, timeoutMillis?: number): Promise<BusEvent>;
  /** Returns the first event with this tag, past or to come. */
  waitForTag(tag: string | RegExp, timeoutMillis?: number): Promise<BusEvent>;
  close(): void;
}

/** Subscribes to the event socket. */
export async function tapBus(address: NetConnectOpts): Promise<BusTap> {
  const chunks: Buffer[] = [];
  const socket = connect(address).on('data', (chunk: Buffer) => chunks.push(chunk));
  await once(socket, 'connect');
  // A master that stops resets its subscribers; what was read stays readable.
  socket.on('error', () => socket.destroy());
  const bytes = (): Buffer => Buffer.concat(chunks);
  const events = (): BusEvent[] => decodeBus(bytes());
  const waitForEvent: BusTap['waitFor'] = (what, matches, timeoutMillis) =>
    waitFor(what, () => events().find(matches), { timeoutMillis });
  return {
    bytes,
    events,
    waitFor: waitForEvent,
    waitForTag: (wanted, timeoutMillis) =>
      waitForEvent(
        `the event ${String(wanted)}`,
        ({ tag }) => (typeof wanted === 'string' ? tag === wanted : wanted.test(tag)),
        timeoutMillis,
      ),
    close: () => void socket.destroy(),
  };
}
