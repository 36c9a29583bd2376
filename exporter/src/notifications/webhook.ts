/** Posts to the webhook. No reason that it gives has any part of the address, which errors and responses often quote. */
import { unescape } from 'node:querystring';
import { Agent, type Dispatcher, EnvHttpProxyAgent, request } from 'undici';
import { codeOf, type ConnectionFault, faultOf } from '../connection-faults.ts';
import type { CollectorReply } from '../otlp/delivery.ts';
import { parseRetryAfter } from '../otlp/response.ts';
import { scoped } from '../sources/retry.ts';
import { bodyOf, type Message } from './message.ts';
import type { Webhook } from './settings.ts';

const TIMEOUT_MILLIS = 10_000;
const PROXY_VARIABLES = ['https_proxy', 'HTTPS_PROXY', 'http_proxy', 'HTTP_PROXY'];

/** What to do about a request that failed. */
export const WEBHOOK_FIX = "Check the webhook's address, and that --notify-format is what it takes.";

const CAUSES: Partial<Record<ConnectionFault, string>> = {
  refused: 'the connection was refused',
  unresolved: 'its host name cannot be resolved',
  timeout: 'it did not respond in time',
  otherName: 'its certificate is for another host name',
  untrusted: 'its certificate is not trusted; name its CA in NODE_EXTRA_CA_CERTS',
  noTls: 'its port does not use TLS',
  closed: 'it closed the connection',
};

let dispatcher: Dispatcher | undefined;

async function post(url: URL, json: string, signal: AbortSignal): Promise<CollectorReply> {
  // A master often reaches the internet only through a proxy.
  dispatcher ??= PROXY_VARIABLES.some((name) => process.env[name]) ? new EnvHttpProxyAgent() : new Agent();
  const login = Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64');
  const response = await request(url.origin + url.pathname + url.search, {
    method: 'POST',
    body: json,
    headers: {
      'content-type': 'application/json',
      'user-agent': 'saltscope',
      ...(url.username + url.password !== '' && { authorization: `Basic ${login}` }),
    },
    dispatcher,
    signal,
  });
  await response.body.dump().catch(() => undefined);
  const { statusCode: status, headers } = response;
  const reason = `HTTP ${status}`;
  if (status < 300) return { kind: 'accepted', rejected: 0, reason };
  if (status === 413) return { kind: 'too_large', reason };
  // Mattermost also responds 400 to a wrong address, so a message is only given up while others are accepted.
  if (status === 400 || status === 422) return { kind: 'server_error', reason };
  return { kind: 'unavailable', reason, retryAfterMillis: parseRetryAfter([headers['retry-after']].flat()[0]) };
}

/** Sends messages in one request, which `stop` can end. It follows no redirect. */
export const postMessages = (
  { url, format }: Webhook,
  messages: readonly Message[],
  stop?: AbortSignal,
): Promise<CollectorReply> =>
  scoped(stop, (signal) => post(url, JSON.stringify(bodyOf(messages, format)), signal), TIMEOUT_MILLIS).catch(
    (error: Error) => ({
      kind: 'unavailable',
      reason: CAUSES[faultOf(error)] ?? `the request failed with ${codeOf(error)}`,
    }),
  );
