import { Subscriber } from 'zeromq';
import { pause } from './retry.ts';
import { RECONNECTS, type Source, SourceError, type SourceSettings, type SourceSink } from './source.ts';
import { type CurveKeys, readCurveKeys } from './zmq-keys.ts';
import { MessageReader } from './zmq-messages.ts';

const DEFAULT_PORT = 9737;
const POLL_MILLIS = 100;
const RETRY_MILLIS = 250;
/** The master logs each key that it refuses. */
const RETRY_REFUSED_MILLIS = 2000;
/** The engine sends a heartbeat each second. A large event on a slow line holds that up, so the limit is generous. */
const SILENCE_MILLIS = 30_000;
const QUEUED_MESSAGES = 10_000;

type Fault = 'unreachable' | 'refused' | 'handshake' | 'closed' | 'silent';

function explain(fault: Fault, place: string): SourceError {
  switch (fault) {
    case 'unreachable':
      return new SourceError(
        `cannot connect to ${place}`,
        'Add the saltscope engine to the "engines" of the master, with an interface that this host can reach, and run ' +
          '"salt-run saltscope.keygen": the engine listens only once it has its key.',
      );
    case 'refused':
      return new SourceError(
        `the engine at ${place} does not accept this exporter's key`,
        'Give --zmq-key a file that "salt-run saltscope.keygen" made on that master.',
      );
    case 'handshake':
      return new SourceError(
        `the CURVE handshake with ${place} failed`,
        "Check that --zmq-server-key is that master's server.key, and that the port is the saltscope engine's.",
      );
    case 'closed':
      return new SourceError(`the engine closed ${place}`, RECONNECTS);
    case 'silent':
      return new SourceError(
        `${place} has sent nothing for ${SILENCE_MILLIS / 1000} s`,
        "Check the network, and the master's log: the engine is silent while it cannot read the bus.",
      );
  }
}

/** Reads one connection to its end. libzmq gives up after a refused handshake, so each try has a new socket. */
async function readOnce(
  place: string,
  keys: CurveKeys,
  sink: SourceSink,
  reader: MessageReader,
  signal: AbortSignal,
): Promise<Fault | undefined> {
  const socket = new Subscriber({
    ...keys,
    ipv6: place.startsWith('['),
    linger: 0,
    receiveTimeout: POLL_MILLIS,
    receiveHighWaterMark: QUEUED_MESSAGES,
    // Only to outlast the drain below: with reconnection off, libzmq drops what is unread when the peer closes.
    reconnectInterval: SILENCE_MILLIS,
  });
  let fault: Fault | undefined;
  let accepted = false;
  socket.events.on('handshake', () => (accepted = true));
  socket.events.on('handshake:error:auth', () => (fault = 'refused'));
  socket.events.on('handshake:error:protocol', () => (fault ??= 'handshake'));
  socket.events.on('disconnect', () => (fault ??= accepted ? 'closed' : 'handshake'));
  socket.events.on('connect:retry', () => (fault ??= 'unreachable'));
  try {
    socket.subscribe();
    socket.connect(`tcp://${place}`);
    let reading = false;
    // Counted in polls and not by the clock, so that a pause of this process is not taken for the engine's silence.
    let emptyPolls = 0;
    while (!signal.aborted) {
      const message = await socket.receive().catch((error: NodeJS.ErrnoException) => {
        if (error.code !== 'EAGAIN') throw error;
      });
      if (message) {
        if (!reading) sink.connected();
        reading = true;
        emptyPolls = 0;
        reader.read(message);
      } else if (fault && !socket.readable) {
        return fault;
      } else if (++emptyPolls * POLL_MILLIS >= SILENCE_MILLIS) {
        return accepted ? 'silent' : 'unreachable';
      }
    }
    return undefined;
  } finally {
    socket.close();
  }
}

/** The Salt extension's engine, `zmq://host:port`. Throws `SourceError` if its address or keys cannot be used. */
export function zmqSource(url: URL, settings: SourceSettings): Source {
  if (!/^(?:\w[\w.-]*|\[[\da-f:.]+\])$/i.test(url.hostname)) {
    throw new SourceError('a zmq:// source names no host', `Write it as zmq://master.example.org:${DEFAULT_PORT}.`);
  }
  const place = `${url.hostname}:${url.port || DEFAULT_PORT}`;
  const keys = readCurveKeys(settings);
  return {
    address: `zmq://${place}`,
    stored: false,
    async run(sink, signal) {
      const reader = new MessageReader(sink, settings.maxEventBytes);
      while (!signal.aborted) {
        const fault = await readOnce(place, keys, sink, reader, signal);
        if (!fault) return;
        sink.disconnected(explain(fault, place));
        await pause(fault === 'refused' || fault === 'handshake' ? RETRY_REFUSED_MILLIS : RETRY_MILLIS, signal);
      }
    },
  };
}
