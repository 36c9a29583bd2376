/** The open connections, and the bounds on what they hold. At a bound, those that have been quiet longest are closed. */
import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { type Bytes, piecesOf } from '../pieces.ts';
import type { HttpRefusal } from '../metrics/health.ts';

const MAX_CONNECTIONS = 256;
const IDLE_MILLIS = 60_000;
const MAX_PIPELINED = 4;
const MAX_UNSENT_BYTES = 64 * 1024 * 1024;
/** However large they are, so that a pair of Prometheus servers can scrape a large fleet. */
const MIN_UNSENT_BODIES = 2;
/** TLS keeps a copy of all that it was given to write, so a larger body is written as the client takes it. */
export const CHUNK_BYTES = 64 * 1024;

/** Counts and logs a refusal. */
export type OnRefused = (reason: HttpRefusal, message: string) => void;

/** What the server gives a handler beside the request. */
export interface ServerEnv {
  Bindings: { incoming: IncomingMessage; outgoing: ServerResponse; clients: Clients } | undefined;
}

interface Connection {
  readonly key: string;
  readonly socket: Socket;
  /** Its unfinished responses, each with its body if that is large. */
  readonly responses: Map<ServerResponse, Bytes | undefined>;
  hasAsked: boolean;
}

/** With TLS, a request's socket is another object than the connection's. */
const keyOf = (socket: Socket): string => `${socket.remoteAddress} ${socket.remotePort} ${socket.localAddress}`;

/** The clients of one server. */
export class Clients {
  readonly #refused: OnRefused;
  /** The one that has been quiet longest is first. */
  readonly #connections = new Map<string, Connection>();

  constructor(server: Server, isTls: boolean, refused: OnRefused) {
    this.#refused = refused;
    server.on('connection', (socket: Socket) => this.#connected(socket));
    server.on(isTls ? 'secureConnection' : 'connection', (socket: Socket) => this.#watchErrors(socket));
    server.on('tlsClientError', (error: NodeJS.ErrnoException) => {
      if (error.code === 'ERR_TLS_HANDSHAKE_TIMEOUT') refused('timeout', 'closed a connection that did not start TLS');
    });
    server.setTimeout(IDLE_MILLIS, (socket) => this.#timedOut(socket));
  }

  /** Notes a request. Returns false if its connection has been closed. */
  admit(request: IncomingMessage, response: ServerResponse): boolean {
    const connection = this.#connections.get(keyOf(request.socket));
    if (!connection) return false;
    if (connection.responses.size >= MAX_PIPELINED) {
      this.#close(
        connection,
        'pipelining',
        `it sent more than ${MAX_PIPELINED} requests without waiting for a response`,
      );
      return false;
    }
    connection.hasAsked = true;
    connection.responses.set(response, undefined);
    response.once('close', () => connection.responses.delete(response));
    this.#touch(connection);
    return true;
  }

  /** A large body in chunks. Clients that get the same bytes share them. */
  stream(response: ServerResponse, bytes: Bytes): ReadableStream<Uint8Array> {
    const connection = this.#connections.get(keyOf(response.req.socket));
    if (connection?.responses.has(response)) {
      connection.responses.set(response, bytes);
      this.#touch(connection);
      this.#limitUnsent();
    }
    const chunks = piecesOf(bytes).views(0, CHUNK_BYTES);
    return new ReadableStream({
      pull: (controller) => {
        if (connection) this.#touch(connection);
        const { value } = chunks.next();
        if (value) controller.enqueue(value);
        else controller.close();
      },
    });
  }

  #connected(socket: Socket): void {
    if (this.#connections.size >= MAX_CONNECTIONS) {
      // A newer one may be idle only because its request is on the way.
      const older = [...this.#connections.values()].slice(0, MAX_CONNECTIONS / 2);
      const quietest = older.find(({ responses }) => responses.size === 0) ?? older[0]!;
      this.#close(quietest, 'connections', `${MAX_CONNECTIONS} were open, and it had been quiet longest`);
    }
    const connection: Connection = { key: keyOf(socket), socket, responses: new Map(), hasAsked: false };
    this.#connections.set(connection.key, connection);
    socket.once('close', () => this.#forget(connection));
  }

  /** Node itself responds to these, and closes the connection. */
  #watchErrors(socket: Socket): void {
    const closed = `closed a connection from ${socket.remoteAddress}`;
    socket.on('error', ({ code }: NodeJS.ErrnoException) => {
      if (code === 'HPE_HEADER_OVERFLOW') this.#refused('header_size', `${closed}: its URL and headers are too long`);
      if (code === 'ERR_HTTP_REQUEST_TIMEOUT')
        this.#refused('timeout', `${closed}: its request did not arrive in time`);
    });
  }

  #timedOut(socket: Socket): void {
    const connection = this.#connections.get(keyOf(socket));
    // Between requests, this is the usual end of a connection.
    if (!connection || (connection.hasAsked && connection.responses.size === 0)) socket.destroy();
    else this.#close(connection, 'timeout', `it was quiet for ${IDLE_MILLIS / 1000} s`);
  }

  #limitUnsent(): void {
    const kept = new Set<Bytes>();
    let total = 0;
    for (const connection of [...this.#connections.values()].reverse()) {
      for (const bytes of connection.responses.values()) {
        if (!bytes || kept.has(bytes)) continue;
        if (kept.size >= MIN_UNSENT_BODIES && total + bytes.length > MAX_UNSENT_BYTES) {
          this.#close(connection, 'unsent_bytes', `slow clients held ${MAX_UNSENT_BYTES >> 20} MiB of responses`);
          break;
        }
        kept.add(bytes);
        total += bytes.length;
      }
    }
  }

  #touch(connection: Connection): void {
    if (this.#forget(connection)) this.#connections.set(connection.key, connection);
  }

  #forget(connection: Connection): boolean {
    return this.#connections.get(connection.key) === connection && this.#connections.delete(connection.key);
  }

  #close(connection: Connection, reason: HttpRefusal, why: string): void {
    this.#refused(reason, `closed a connection from ${connection.socket.remoteAddress}: ${why}`);
    this.#forget(connection);
    connection.socket.destroy();
  }
}
