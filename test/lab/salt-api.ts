import { fetchJson } from './loopback.ts';

/** A login that salt-api accepts. */
export interface SaltApiCredentials {
  username: string;
  password: string;
  eauth: 'sharedsecret';
}

/** A client of the lab's salt-api. */
export interface SaltApi {
  url: string;
  credentials: SaltApiCredentials;
  /** Posts one command, such as `{ client: 'local', tgt: '*', fun: 'test.ping' }`, and returns its result. */
  post(command: Record<string, unknown>): Promise<unknown>;
  /** Calls a runner and waits for its return. */
  runner(fun: string, kwargs?: Record<string, unknown>): Promise<unknown>;
  /** Starts a runner and returns the jid that its caller gets. Calls take turns; the runners overlap. */
  runnerAsync(fun: string, kwargs?: Record<string, unknown>): Promise<string>;
}

/** Makes a client that sends its credentials with each command, so that it outlasts restarts. */
export function saltApiClient(url: string, credentials: SaltApiCredentials): SaltApi {
  const post: SaltApi['post'] = async (command) => {
    const response = await fetchJson<{ return: unknown[] }>(`${url}/run`, {
      method: 'POST',
      headers: { accept: 'application/json', 'content-type': 'application/json' },
      body: JSON.stringify([{ ...credentials, ...command }]),
    });
    return response.return[0];
  };
  // salt-api rewrites a key file as each request begins, and answers 500 to one of two that do so together.
  let previousStart: Promise<unknown> = Promise.resolve();
  return {
    url,
    credentials,
    post,
    runner: (fun, kwargs) => post({ client: 'runner', fun, ...kwargs }),
    async runnerAsync(fun, kwargs) {
      const start = previousStart.then(() => post({ client: 'runner_async', fun, ...kwargs }));
      previousStart = Promise.allSettled([start]);
      const response = await start;
      const jid = (response as { jid?: unknown } | undefined)?.jid;
      if (typeof jid !== 'string') throw new Error(`salt-api did not start ${fun}: ${JSON.stringify(response)}`);
      return jid;
    },
  };
}
