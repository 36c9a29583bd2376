import type { Readable } from 'node:stream';
import { BadEvent, textOf, valueAtPath } from '../../salt/values.ts';
import { HttpServer } from '../http.ts';
import { SourceError, type SourceSettings } from '../source.ts';

/** salt-api rejected the login. Retrying does not help until the password or the configuration changes. */
export class LoginRefused extends SourceError {}

/** A login. Its token goes into a header and nowhere else. */
export interface Session {
  token: string;
  lifetimeMillis: number;
}

/** CherryPy forgets a session after ten hours, though its token lasts twelve by default. */
const LONGEST_SESSION_MILLIS = 10 * 3600_000;
const DEFAULT_EAUTH = 'pam';
const PAM_NEEDS_ROOT =
  'A master that does not run as root cannot check the PAM password of another local user: use the file eauth, ' +
  'as in operate/sources.md of the manual.';

const firstReturn = (body: unknown): unknown => [valueAtPath(body, 'return')].flat()[0];

/** The few calls of salt-api that Saltscope makes. */
export class SaltApiClient {
  readonly address: string;
  readonly server: HttpServer;
  readonly password: () => string;
  readonly #user: string;
  readonly #eauth: string;

  constructor(url: URL, settings: SourceSettings) {
    this.address = url.origin + url.pathname.replace(/\/(?:events\/?)?$/, '');
    const user = settings.apiUser ?? decodeURIComponent(url.username);
    const fix = 'Give --api-user, and the password with --api-password-file or SALTSCOPE_API_PASSWORD.';
    if (url.password) throw new SourceError(`the address of ${this.address} has a password in it`, fix);
    if (!user || !settings.apiPassword) throw new SourceError(`salt-api at ${this.address} needs a login`, fix);
    this.server = new HttpServer('salt-api', this.address, { ca: settings.caFile });
    this.password = settings.apiPassword;
    this.#user = user;
    this.#eauth = settings.apiEauth ?? DEFAULT_EAUTH;
  }

  async login(signal: AbortSignal): Promise<Session> {
    const json = { username: this.#user, password: this.password(), eauth: this.#eauth };
    const { status, value } = await this.server.fetch('/login', { signal, json });
    if (status === 401) {
      throw new LoginRefused(
        `${this.server.name} refused the login of ${this.#user} (eauth ${this.#eauth}): wrong user or password`,
        "Check the password, and that the master's external_auth lists this user under that --api-eauth." +
          (this.#eauth === 'pam' ? ` ${PAM_NEEDS_ROOT}` : ''),
      );
    }
    const login = firstReturn(value);
    const token = textOf(valueAtPath(login, 'token'));
    if (status !== 200 || !token) throw this.#unexpected('/login', status);
    // Both times are on the master's clock, which need not agree with ours.
    const lifetimeMillis = (Number(valueAtPath(login, 'expire')) - Number(valueAtPath(login, 'start'))) * 1000;
    return { token, lifetimeMillis: Math.min(lifetimeMillis > 0 ? lifetimeMillis : Infinity, LONGEST_SESSION_MILLIS) };
  }

  /** Opens the stream of events. */
  async events({ token }: Session, signal: AbortSignal): Promise<Readable> {
    const headers = { 'x-auth-token': token, accept: 'text/event-stream' };
    const { statusCode, body } = await this.server.send('/events', { signal, headers, isStream: true });
    if (statusCode === 200) return body;
    await body.dump();
    if (statusCode === 401) {
      throw new LoginRefused(
        `${this.server.name} accepts the login of ${this.#user}, but does not let that user read events`,
        "Add '@events' to that user in the master's external_auth. Salt 3008 requires it.",
      );
    }
    // rest_tornado rejects this Accept header. It must not be worked around: its stream drops the events that arrive
    // while it is writing one.
    if (statusCode === 406) {
      throw new SourceError(
        `${this.server.name} runs rest_tornado (status 406 for /events), which drops events`,
        "rest_cherrypy is required: configure it in the master's settings, restart salt-api, and give its port in --source.",
      );
    }
    throw this.#unexpected('/events', statusCode);
  }

  /** Calls a runner, and waits for its return, which is a `BadEvent` if it is too much to decode. */
  async runner({ token }: Session, fun: string, keywords: object, signal: AbortSignal): Promise<unknown> {
    const json = [{ client: 'runner', fun, ...keywords }];
    const { status, value } = await this.server.fetch('/', { signal, json, headers: { 'x-auth-token': token } });
    const result = firstReturn(value);
    if (status === 400 || status === 401 || status === 403 || valueAtPath(result, 'error') !== undefined) {
      throw new SourceError(
        `${this.server.name} does not let ${this.#user} run ${fun}`,
        "Give that user '@runner': ['jobs.list_jobs', 'jobs.list_job'] in external_auth, and add runner to " +
          'netapi_enable_clients.',
      );
    }
    if (status !== 200) throw this.#unexpected(fun, status);
    return value instanceof BadEvent ? value : result;
  }

  #unexpected(what: string, status: number): SourceError {
    const fix = status >= 500 ? 'Check that salt-master runs.' : 'Check that --source is the root URL of salt-api.';
    const how = status === 200 ? 'no token' : `status ${status}`;
    return new SourceError(`${this.server.name} returned ${how} for ${what}`, fix);
  }
}
