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

type DisconnectReason = 'unreachable' | 'refused' | 'handshake' | 'closed' | 'silent';

function explain(reason: DisconnectReason, address: string): SourceError {
  switch (reason) {
    case 'unreachable':
      return new SourceError(
        `cannot connect to ${address}`,
        'Add the saltscope engine to the "engines" of the master, with an interface that this host can reach, and run ' +
          '"salt-run saltscope.keygen": the engine listens only once it has its key.',
      );
    case 'refused':
      return new SourceError(
        `the engine at ${address} does not accept this exporter's key`,
        'Give --zmq-key a file that "salt-run saltscope.keygen" made on that master.',
      );
    case 'handshake':
      return new SourceError(
        `the CURVE handshake with ${address} failed`,
        "Check that --zmq-server-key is that master's server.key, and that the port is the saltscope engine's.",
      );
    case 'closed':
      return new SourceError(`the engine closed ${address}`, RECONNECTS);
    case 'silent':
      return new SourceError(
        `${address} has sent nothing for ${SILENCE_MILLIS / 1000} s`,
        "Check the network, and the master's log: the engine is silent while it cannot read the bus.",
      );
  }
}

/** Reads one connection to its end. libzmq gives up after a refused handshake, so each try has a new socket. */
async function readOnce(
  address: string,
  keys: CurveKeys,
  sink: SourceSink,
  reader: MessageReader,
  signal: AbortSignal,
): Promise<DisconnectReason | undefined> {
  const socket = new Subscriber({
    ...keys,
    ipv6: address.startsWith('['),
    linger: 0,
    receiveTimeout: POLL_MILLIS,
    receiveHighWaterMark: QUEUED_MESSAGES,
    // Only to outlast the drain below: with reconnection off, libzmq drops what is unread when the peer closes.
    reconnectInterval: SILENCE_MILLIS,
  });
  let reason: DisconnectReason | undefined;
  let accepted = false;
  socket.events.on('handshake', () => (accepted = true));
  socket.events.on('handshake:error:auth', () => (reason = 'refused'));
  socket.events.on('handshake:error:protocol', () => (reason ??= 'handshake'));
  socket.events.on('disconnect', () => (reason ??= accepted ? 'closed' : 'handshake'));
  socket.events.on('connect:retry', () => (reason ??= 'unreachable'));
  try {
    socket.subscribe();
    socket.connect(`tcp://${address}`);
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
      } else if (reason && !socket.readable) {
        return reason;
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
  const address = `${url.hostname}:${url.port || DEFAULT_PORT}`;
  const keys = readCurveKeys(settings);
  return {
    address: `zmq://${address}`,
    stored: false,
    async run(sink, signal) {
      const reader = new MessageReader(sink, settings.maxEventBytes);
      while (!signal.aborted) {
        const reason = await readOnce(address, keys, sink, reader, signal);
        if (!reason) return;
        sink.disconnected(explain(reason, address));
        await pause(reason === 'refused' || reason === 'handshake' ? RETRY_REFUSED_MILLIS : RETRY_MILLIS, signal);
      }
    },
  };
}
