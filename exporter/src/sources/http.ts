import { readFileSync } from 'node:fs';
import { Agent, type Dispatcher, request } from 'undici';
import { type ConnectionFault, faultOf } from '../connection-faults.ts';
import { readSaltJson } from './salt-json.ts';
import { RECONNECTS, SourceError } from './source.ts';

/** The PEM files of a connection. */
export interface TlsFiles {
  ca?: string;
  cert?: string;
  key?: string;
}

/** One request. With `json` it is a POST. */
export interface HttpRequest {
  signal: AbortSignal;
  headers?: Record<string, string>;
  json?: unknown;
  /** The response body has no timeout, because an idle bus sends nothing. */
  isStream?: boolean;
}

/** A response, read to its end. */
export interface HttpResponse {
  status: number;
  headers: Record<string, unknown>;
  text: string;
  /** The body, parsed. Undefined if it is not JSON, and a `BadEvent` if it is too much to decode. */
  value: unknown;
}

const RESPONSE_TIMEOUT_MILLIS = 120_000;
/** salt-api and etcd send no heartbeats, so only TCP keep-alive detects a dead connection. */
const KEEP_ALIVE_MILLIS = 15_000;

function readPem(path: string | undefined): Buffer | undefined {
  if (path === undefined) return undefined;
  const fix = 'Give a PEM file that this user may read.';
  let pem: Buffer;
  try {
    pem = readFileSync(path);
  } catch (error) {
    throw new SourceError(`cannot read ${path}: ${(error as Error).message}`, fix);
  }
  if (!pem.includes('-----BEGIN ')) throw new SourceError(`${path} is not a PEM file`, fix);
  return pem;
}

/** A server that a source reads. It follows no redirect, so that credentials go nowhere else. */
export class HttpServer {
  /** Its kind and address, for messages. */
  readonly name: string;
  readonly #base: string;
  readonly #agent: Agent;

  constructor(kind: string, base: string, files: TlsFiles) {
    this.name = `${kind} at ${base}`;
    this.#base = base;
    const tls = { ca: readPem(files.ca), cert: readPem(files.cert), key: readPem(files.key) };
    this.#agent = new Agent({ connect: { ...tls, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MILLIS } });
  }

  /** Sends a request. The caller reads or dumps the body. */
  send(path: string, { signal, headers, json, isStream }: HttpRequest): Promise<Dispatcher.ResponseData> {
    return request(this.#base + path, {
      dispatcher: this.#agent,
      signal,
      headersTimeout: RESPONSE_TIMEOUT_MILLIS,
      bodyTimeout: isStream ? 0 : RESPONSE_TIMEOUT_MILLIS,
      ...(json === undefined
        ? { headers }
        : {
            method: 'POST',
            body: JSON.stringify(json),
            headers: { ...headers, accept: 'application/json', 'content-type': 'application/json' },
          }),
    });
  }

  /** Sends a request and reads the whole response. */
  async fetch(path: string, options: HttpRequest): Promise<HttpResponse> {
    const { statusCode, headers, body } = await this.send(path, options);
    const text = await body.text();
    return { status: statusCode, headers, text, value: readSaltJson(text) };
  }

  /** Turns a request's error into a cause and a fix. */
  explain(error: unknown): SourceError {
    if (error instanceof SourceError) return error;
    const [{ name }, { code = '', message }] = [this, error as NodeJS.ErrnoException];
    const advice: Partial<Record<ConnectionFault, [cause: string, fix: string]>> = {
      refused: [`connection refused by ${name}`, 'Start it, or check the port in --source.'],
      otherName: [`the certificate of ${name} is for another host name`, 'Use a host name that the certificate lists.'],
      wantsCertificate: [
        `${name} requires a client certificate that it trusts`,
        'For etcd, add ?cert=FILE&key=FILE to --source, with a certificate signed by its --trusted-ca-file.',
      ],
      untrusted: [`the certificate of ${name} is not trusted: ${message}`, 'Give its CA with --ca-file.'],
      noTls: [`${name} does not speak TLS`, 'Use its plain address, or turn TLS on there.'],
      closed: [
        `${name} closed the connection`,
        `${RECONNECTS} Otherwise check whether it expects TLS, or a client certificate.`,
      ],
    };
    const [cause = `cannot read ${name}: ${message || code}`, fix = 'Check the address given to --source.'] =
      advice[faultOf(error as Error)] ?? [];
    return new SourceError(cause, fix);
  }
}
