/**
 * Decodes recorded events and shifts them in time. Tests use this decoder too. It shares no code with the exporter's,
 * so a bug there cannot change what they expect.
 */
import { decode, decodeMulti } from '@msgpack/msgpack';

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

/** Shifts events in time, so that the last one, or the first that matches `isNow`, happens at `now`. */
export function shiftToNow(events: BusEvent[], isNow?: (event: BusEvent) => boolean, now = Date.now()): BusEvent[] {
  const pivot = isNow ? events.find(isNow) : events.at(-1);
  if (!pivot) throw new Error('The recording has no matching event');
  return events.map(({ tag, data }) => ({ tag, data: shifted(data, now - stampTime(pivot)) as BusEvent['data'] }));
}
