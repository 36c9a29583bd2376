import { once } from 'node:events';
import { connect, type NetConnectOpts } from 'node:net';
import { decode, decodeMulti } from '@msgpack/msgpack';
import { waitFor } from './processes.ts';

// The lab reads the bus with code of its own, so that a fault in the exporter cannot shape what tests expect.

const BARE_FRAME_FIRST_BYTE = 0x82;
const LENGTH_BYTES = 4;

/** One event of the master's bus. */
export interface BusEvent {
  tag: string;
  data: Record<string, unknown>;
}

function withoutLengths(bytes: Buffer): Buffer {
  const frames: Buffer[] = [];
  for (let at = 0; at + LENGTH_BYTES <= bytes.length;) {
    const end = at + LENGTH_BYTES + bytes.readUInt32BE(at);
    frames.push(bytes.subarray(at + LENGTH_BYTES, end));
    at = end;
  }
  return Buffer.concat(frames);
}

/** Decodes the bytes of the event socket, in either framing, as far as the last whole frame. */
export function decodeBus(bytes: Buffer): BusEvent[] {
  const events: BusEvent[] = [];
  const frames = bytes[0] === BARE_FRAME_FIRST_BYTE ? bytes : withoutLengths(bytes);
  const mapKeyConverter = (key: unknown): string => String(key instanceof Uint8Array ? Buffer.from(key) : key);
  try {
    for (const frame of decodeMulti(frames, { rawStrings: true, mapKeyConverter })) {
      const body = Buffer.from((frame as { body: Uint8Array }).body);
      const split = body.indexOf('\n\n');
      const data = decode(body.subarray(split + 2), { mapKeyConverter }) as BusEvent['data'];
      events.push({ tag: body.toString('utf8', 0, split), data });
    }
  } catch (error) {
    // The decoder reports a frame that has not fully arrived as a RangeError.
    if (!(error instanceof RangeError)) throw error;
  }
  return events;
}

/** A subscription to the master's bus, which keeps all that it reads. It does not outlast the master. */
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
