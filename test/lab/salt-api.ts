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
  /** Starts a runner and returns the jid that its caller gets. */
  runnerAsync(fun: string, kwargs?: Record<string, unknown>): Promise<string>;
}

/** Makes a client that sends its credentials with each command, so that it outlasts restarts. */
export function saltApiClient(url: string, credentials: SaltApiCredentials): SaltApi {
  const post: SaltApi['post'] = async (command) => {
    const answer = await fetchJson<{ return: unknown[] }>(`${url}/run`, {
      method: 'POST',
      headers: { accept: 'application/json', 'content-type': 'application/json' },
      body: JSON.stringify([{ ...credentials, ...command }]),
    });
    return answer.return[0];
  };
  return {
    url,
    credentials,
    post,
    runner: (fun, kwargs) => post({ client: 'runner', fun, ...kwargs }),
    async runnerAsync(fun, kwargs) {
      const answer = await post({ client: 'runner_async', fun, ...kwargs });
      const jid = (answer as { jid?: unknown } | undefined)?.jid;
      if (typeof jid !== 'string') throw new Error(`salt-api did not start ${fun}: ${JSON.stringify(answer)}`);
      return jid;
    },
  };
}
