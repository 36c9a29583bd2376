import { mapOf, textOf, valueAt } from '../../salt/values.ts';
import type { HttpServer } from '../http.ts';
import { LineSplitter } from '../lines.ts';
import { parseSaltJson } from '../salt-json.ts';
import { RECONNECTS, SourceError } from '../source.ts';
import { type EtcdKey, keysOfV2, keysOfV3 } from './keys.ts';

/** Where Salt's keys are, and who may read them. */
export interface EtcdPlace {
  server: HttpServer;
  root: string;
  login?: { name: string; password: string };
}

/** One of etcd's two APIs. Each has a store of its own. */
export interface EtcdApi {
  /** Every key under the root, and the index of that moment. Undefined if the server does not offer this API. */
  snapshot(signal: AbortSignal): Promise<{ keys: EtcdKey[]; index: number } | undefined>;
  /** Passes on each write after an index. It returns when etcd no longer remembers that far back. */
  watch(after: number, written: (key: EtcdKey) => void, signal: AbortSignal): Promise<void>;
}

const V2_KEY_NOT_FOUND = 100;
const V2_INDEX_CLEARED = 401;
const V3_PAGE_KEYS = 2000;
/** etcd takes values of 1.5 MB, and sends a watcher that has fallen behind a thousand revisions at once. */
const V3_MAX_MESSAGE_BYTES = 500 * 1024 * 1024;

function refusal({ server }: EtcdPlace, status: number, answer: unknown): SourceError {
  const reason = textOf(valueAt(answer, 'message') ?? valueAt(answer, 'error.message')) ?? `status ${status}`;
  const fix = /auth|user|permission|credentials/i.test(reason)
    ? 'Give a user who may read the keys: etcd://user:password@host:port/root.'
    : "Check that --source is etcd's client port.";
  return new SourceError(`${server.name} refused to be read: ${reason}`, fix);
}

/** API v2, which Salt's returner writes to by default. */
export function etcdV2(place: EtcdPlace): EtcdApi {
  const { server, root, login } = place;
  const path = `/v2/keys${encodeURI(root)}?recursive=true`;
  const headers = login && {
    authorization: `Basic ${Buffer.from(`${login.name}:${login.password}`).toString('base64')}`,
  };
  return {
    async snapshot(signal) {
      const answer = await server.ask(path, { signal, headers });
      const isEmpty = valueAt(answer.value, 'errorCode') === V2_KEY_NOT_FOUND;
      if (answer.status === 404 && !isEmpty) return undefined;
      const index = Number(answer.headers['x-etcd-index']);
      if ((answer.status !== 200 && !isEmpty) || !(index >= 0)) throw refusal(place, answer.status, answer.value);
      return { keys: keysOfV2(valueAt(answer.value, 'node')), index };
    },
    async watch(after, written, signal) {
      // A streamed watch of v2 cannot begin in the past, so each write takes a request.
      for (let index = after; ;) {
        const { status, value } = await server.ask(`${path}&wait=true&waitIndex=${index + 1}`, {
          signal,
          headers,
          isStream: true,
        });
        if (valueAt(value, 'errorCode') === V2_INDEX_CLEARED) return;
        const next = Number(valueAt(value, 'node.modifiedIndex'));
        if (status === 200 && value === undefined) throw new SourceError(`${server.name} ended the watch`, RECONNECTS);
        if (!(next > index)) throw refusal(place, status, value);
        index = next;
        // A key that expires or is deleted comes with no value, and is no news.
        keysOfV2(valueAt(value, 'node')).forEach(written);
      }
    },
  };
}

const base64 = (text: string): string => Buffer.from(text).toString('base64');

/** API v3, through etcd's JSON gateway. */
export function etcdV3(place: EtcdPlace): EtcdApi {
  const { server, root, login } = place;
  // "0" is the character after "/".
  const range = { key: base64(`${root}/`), range_end: base64(`${root}0`) };
  const authorize = async (signal: AbortSignal): Promise<Record<string, string>> => {
    const answer = login && (await server.ask('/v3/auth/authenticate', { signal, json: login }));
    const token = textOf(valueAt(answer?.value, 'token'));
    return token ? { authorization: token } : {};
  };
  return {
    async snapshot(signal) {
      const headers = await authorize(signal);
      const keys: EtcdKey[] = [];
      for (let index = 0, key = range.key; ; key = base64(`${keys.at(-1)?.key}\0`)) {
        const json = { ...range, key, limit: V3_PAGE_KEYS, revision: index };
        const { status, value } = await server.ask('/v3/kv/range', { signal, headers, json });
        if (status === 404) return undefined;
        index ||= Number(valueAt(value, 'header.revision'));
        if (status !== 200 || !(index > 0)) throw refusal(place, status, value);
        keys.push(...keysOfV3(valueAt(value, 'kvs')));
        if (!valueAt(value, 'more')) return { keys, index };
      }
    },
    async watch(after, written, signal) {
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
          const result = mapOf(valueAt(message, 'result'));
          if (Number(result?.compact_revision) > 0) return;
          if (!result || result.canceled)
            throw refusal(place, statusCode, result ? { message: result.cancel_reason } : message);
          keysOfV3([result.events ?? []].flat().map((event) => valueAt(event, 'kv'))).forEach(written);
        }
      }
      throw new SourceError(`${server.name} ended the watch`, RECONNECTS);
    },
  };
}
