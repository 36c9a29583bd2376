import { BadEvent, mapOf, textOf, valueAtPath } from '../../salt/values.ts';
import type { HttpResponse, HttpServer } from '../http.ts';
import { LineSplitter } from '../lines.ts';
import { parseSaltJson } from '../salt-json.ts';
import { RECONNECTS, SourceError } from '../source.ts';
import { type EtcdKey, keysOfV2, keysOfV3 } from './keys.ts';

/** Where Salt's keys are, and who may read them. */
export interface EtcdTarget {
  server: HttpServer;
  root: string;
  login?: { name: string; password: string };
}

/** One of etcd's two APIs. Each has a store of its own. */
export interface EtcdApi {
  readonly version: 2 | 3;
  /** Every key under the root, and the index of that moment. Undefined if the server does not offer this API. */
  snapshot(signal: AbortSignal): Promise<{ keys: EtcdKey[]; index: number } | undefined>;
  /** Passes on each write after an index. It returns if etcd has compacted that index away. */
  watch(after: number, onWrite: (key: EtcdKey) => void, signal: AbortSignal): Promise<void>;
}

const V2_KEY_NOT_FOUND = 100;
const V2_INDEX_CLEARED = 401;
const V3_PAGE_KEYS = 2000;
/** etcd takes values of 1.5 MB, and sends a watcher that has fallen behind a thousand revisions at once. */
const V3_MAX_MESSAGE_BYTES = 500 * 1024 * 1024;

/** etcd rejected a request with a 4xx status, so retrying does not help. Its other API may still work. */
export class RequestRejected extends SourceError {}

type ErrorResponse = Pick<HttpResponse, 'status' | 'value'> & { text?: string };

function responseError({ server }: EtcdTarget, version: 2 | 3, { status, value, text }: ErrorResponse): SourceError {
  const prefix = `API v${version} of ${server.name}`;
  // With authentication on, the gateway would act as the user of etcd's own certificate, so etcd forbids this.
  if (status === 400 && text?.startsWith('CommonName')) {
    return new RequestRejected(
      `${prefix} rejects client certificates that have a common name (CN)`,
      'For API v3, use a certificate without a CN, and log in with etcds://user:password@host:port/root.',
    );
  }
  const reason = textOf(valueAtPath(value, 'message') ?? valueAtPath(value, 'error.message')) ?? `status ${status}`;
  const fix = /auth|user|permission|credentials/i.test(reason)
    ? 'Give a user who may read the keys: etcd://user:password@host:port/root.'
    : "Check that --source is etcd's client port.";
  const ErrorClass = status >= 400 && status < 500 ? RequestRejected : SourceError;
  return new ErrorClass(`${prefix} refused the request: ${reason}`, fix);
}

/** API v2, which Salt's returner writes to by default. */
export function etcdV2(target: EtcdTarget): EtcdApi {
  const { server, root, login } = target;
  const path = `/v2/keys${encodeURI(root)}?recursive=true`;
  const headers = login && {
    authorization: `Basic ${Buffer.from(`${login.name}:${login.password}`).toString('base64')}`,
  };
  return {
    version: 2,
    async snapshot(signal) {
      const response = await server.fetch(path, { signal, headers });
      if (response.value instanceof BadEvent) {
        throw new SourceError(
          `${server.name} has too many keys under ${root}`,
          "Set the returner's etcd.ttl, or lower it.",
        );
      }
      const isEmpty = valueAtPath(response.value, 'errorCode') === V2_KEY_NOT_FOUND;
      if (response.status === 404 && !isEmpty) return undefined;
      const index = Number(response.headers['x-etcd-index']);
      if ((response.status !== 200 && !isEmpty) || !(index >= 0)) throw responseError(target, 2, response);
      return { keys: keysOfV2(valueAtPath(response.value, 'node')), index };
    },
    async watch(after, onWrite, signal) {
      // A streamed watch of v2 cannot begin in the past, so each write takes a request.
      for (let index = after; ;) {
        const { status, value } = await server.fetch(`${path}&wait=true&waitIndex=${index + 1}`, {
          signal,
          headers,
          isStream: true,
        });
        if (valueAtPath(value, 'errorCode') === V2_INDEX_CLEARED) return;
        const next = Number(valueAtPath(value, 'node.modifiedIndex'));
        if (status === 200 && value === undefined) throw new SourceError(`${server.name} ended the watch`, RECONNECTS);
        if (!(next > index)) throw responseError(target, 2, { status, value });
        index = next;
        // A key that expires or is deleted comes with no value, and is ignored.
        keysOfV2(valueAtPath(value, 'node')).forEach(onWrite);
      }
    },
  };
}

const base64 = (text: string): string => Buffer.from(text).toString('base64');

/** API v3, through etcd's JSON gateway. */
export function etcdV3(target: EtcdTarget): EtcdApi {
  const { server, root, login } = target;
  // "0" is the character after "/".
  const range = { key: base64(`${root}/`), range_end: base64(`${root}0`) };
  const authorize = async (signal: AbortSignal): Promise<Record<string, string>> => {
    const response = login && (await server.fetch('/v3/auth/authenticate', { signal, json: login }));
    const token = textOf(valueAtPath(response?.value, 'token'));
    return token ? { authorization: token } : {};
  };
  return {
    version: 3,
    async snapshot(signal) {
      const headers = await authorize(signal);
      const keys: EtcdKey[] = [];
      for (let index = 0, key = range.key; ; key = base64(`${keys.at(-1)?.key}\0`)) {
        const json = { ...range, key, limit: V3_PAGE_KEYS, revision: index };
        const { status, value, text } = await server.fetch('/v3/kv/range', { signal, headers, json });
        if (status === 404) return undefined;
        index ||= Number(valueAtPath(value, 'header.revision'));
        if (status !== 200 || !(index > 0)) throw responseError(target, 3, { status, value, text });
        keys.push(...keysOfV3(valueAtPath(value, 'kvs')));
        if (!valueAtPath(value, 'more')) return { keys, index };
      }
    },
    async watch(after, onWrite, signal) {
      const json = { create_request: { ...range, start_revision: after + 1, filters: ['NODELETE'] } };
      const headers = await authorize(signal);
      const { statusCode, body } = await server.send('/v3/watch', { signal, headers, json, isStream: true });
      const messages: unknown[] = [];
      const lines = new LineSplitter(
        V3_MAX_MESSAGE_BYTES,
        (line) => line !== '' && messages.push(parseSaltJson(line ?? '')),
      );
      for await (const chunk of body as AsyncIterable<Buffer>) {
        lines.push(chunk);
        for (const message of messages.splice(0)) {
          const result = mapOf(valueAtPath(message, 'result'));
          if (Number(result?.compact_revision) > 0) return;
          if (!result || result.canceled) {
            const value = result ? { message: result.cancel_reason } : message;
            throw responseError(target, 3, { status: statusCode, value });
          }
          keysOfV3([result.events ?? []].flat().map((event) => valueAtPath(event, 'kv'))).forEach(onWrite);
        }
      }
      throw new SourceError(`${server.name} ended the watch`, RECONNECTS);
    },
  };
}
