/** The API client as the commands use it: on Node's `fetch`, with a `Failure` for each error. */
import { faultOf } from '../connection-faults.ts';
import { orUndefined } from '../contract/attempt.ts';
import { ApiClient, ApiError, type Reply, runPath } from '../contract/client.ts';
import { type PageFilters, queryOf } from '../contract/page-links.ts';
import type {
  Answers,
  FinishedRunsResponse,
  NodeRow,
  NodesResponse,
  Question,
  RunResponse,
  RunSummary,
  RunTimeline,
  StatusResponse,
} from '../contract/types.ts';
import { BAD_USAGE, badUsage, Failure } from '../failure.ts';
import { tokenOf } from '../settings/parts.ts';
import type { Settings } from '../settings/table.ts';
import { scoped } from '../sources/retry.ts';
import { VERSION } from '../version.ts';
import type { ProblemAnswer } from '../contract/problems.ts';

/** A command waits longer than a page, which asks again. */
const MIN_TIMEOUT_MILLIS = 15_000;

/** The exporter is unavailable, and a retry may succeed. */
export class ExporterUnavailable extends Failure {}

/** The exporter refused a request, and said why. */
export class Rejected extends Failure {
  readonly reason: ApiError;

  constructor(address: string, reason: ApiError) {
    super(`the exporter at ${address} rejected the request: ${reason.message}`, undefined, BAD_USAGE);
    this.reason = reason;
  }
}

function ignoreNotFound(error: unknown): undefined {
  if (!(error instanceof Rejected && error.reason.code === 'not_found')) throw error;
}

function connectionFailure(address: string, error: Error): Failure {
  const cause = (error.cause ?? error) as Error;
  const [fault, { message }] = [faultOf(cause), cause];
  if (fault === 'untrusted' || fault === 'otherName') {
    const fix = 'Use a name that the certificate lists, and give its CA in NODE_EXTRA_CA_CERTS.';
    return badUsage(`the certificate of ${address} is not trusted: ${message}`, fix);
  }
  if (fault === 'noTls') return badUsage(`${address} does not speak TLS`, 'Give --url with http://.');
  const why = fault === 'refused' ? 'connection refused' : fault === 'timeout' ? 'timed out' : message;
  return new ExporterUnavailable(
    `no exporter answers at ${address}: ${why}`,
    'Start "saltscope run", or name it with --url.',
  );
}

/** The read-only API of the exporter that `--url` names. */
export class ExporterClient {
  /** With no credentials in it. */
  readonly address: string;
  readonly #token: string | undefined;
  readonly #signal: AbortSignal | undefined;
  readonly #api = new ApiClient((...request) => this.#fetch(...request));

  constructor(settings: Settings, signal?: AbortSignal) {
    this.address = settings.url.origin + settings.url.pathname.replace(/\/$/, '');
    this.#token = tokenOf(settings);
    this.#signal = signal;
    // `fetch` would refuse it with a message that quotes it.
    if (/[^ -~]/.test(this.#token ?? '')) throw badUsage('the token is not one line of ASCII');
  }

  /** A run with its steps and findings, if the exporter knows the id. Only `last` takes filters. */
  run(id: string, filters: PageFilters = {}): Promise<RunResponse | undefined> {
    return this.#get<RunResponse>(runPath(id) + queryOf(filters), 'findings').catch(ignoreNotFound);
  }

  problem(id: string): Promise<ProblemAnswer | undefined> {
    return this.#get<ProblemAnswer>(`problems/${encodeURIComponent(id)}`, 'spread').catch(ignoreNotFound);
  }

  /** The runs that are running, and then the newest. */
  async runs(limit: number, filters: PageFilters = {}): Promise<RunSummary[]> {
    return (await this.ask('runs', { ...filters, limit })).runs;
  }

  /** The runs that finished since the response whose `next` was this cursor. */
  finishedRuns(cursor?: string): Promise<FinishedRunsResponse> {
    return this.#get<FinishedRunsResponse>(`finished-runs${queryOf({ cursor })}`, 'runs');
  }

  /** Every node of a run. */
  async nodes(jid: string): Promise<NodeRow[]> {
    return (
      (await this.#get<NodesResponse>(`nodes${queryOf({ run: jid })}`, 'nodes').catch(ignoreNotFound))?.nodes ?? []
    );
  }

  timeline(jid: string): Promise<RunTimeline> {
    return this.#get<RunTimeline>(`${runPath(jid)}/timeline`, 'steps');
  }

  /** One page of the answer to a question about history. */
  ask<Q extends Question>(question: Q, query: PageFilters): Promise<Answers[Q]> {
    return this.#api.ask(question, query).catch(this.#fail);
  }

  status(): Promise<StatusResponse> {
    return this.#get<StatusResponse>('status', 'sources');
  }

  /** Where people open the exporter's pages, if it has `--external-url`. */
  async externalUrl(): Promise<string | null> {
    const { externalUrl } = await this.status();
    return /^https?:\/\/[\w.~%:/[\]-]+$/.test(externalUrl ?? '') ? externalUrl : null;
  }

  #get<Body extends object>(path: string, key: keyof Body): Promise<Body> {
    return this.#api.get<Body>(path, key).catch(this.#fail);
  }

  #fetch(path: string, given: Record<string, string>, timeoutMillis: number): Promise<Reply> {
    const headers = { ...given, ...(this.#token !== undefined && { authorization: `Bearer ${this.#token}` }) };
    const get = async (signal: AbortSignal): Promise<Reply> => {
      const response = await fetch(this.address + path, { headers, redirect: 'manual', signal });
      const text = await response.text();
      return { status: response.status, headers: response.headers, body: orUndefined((): unknown => JSON.parse(text)) };
    };
    return scoped(this.#signal, get, Math.max(timeoutMillis, MIN_TIMEOUT_MILLIS)).catch((error: Error) => {
      throw connectionFailure(this.address, error);
    });
  }

  readonly #fail = (error: unknown): never => {
    if (!(error instanceof ApiError)) throw error;
    const { code, status, message } = error;
    const exporter = `the exporter at ${this.address}`;
    // A 403 with no reason is a proxy's.
    if (code === 'unauthorized' || (code === 'http_error' && status === 403)) {
      const problem = this.#token === undefined ? 'asks for a token' : 'does not accept the token';
      const fix = "Give the exporter's own, with --token-file or SALTSCOPE_TOKEN.";
      throw badUsage(`${exporter} ${problem}`, fix);
    }
    if (status >= 500 || status === 429) {
      const detail = code === 'http_error' ? '' : `: ${message}`;
      throw new ExporterUnavailable(`${exporter} responded with status ${status}${detail}`, 'See its log.');
    }
    if (code === 'old_exporter') {
      throw badUsage(`${exporter} is older than this command`, `Upgrade it to ${VERSION}, and restart it.`);
    }
    if (!['not_saltscope', 'http_error', 'no_route'].includes(code)) throw new Rejected(this.address, error);
    const fix = 'Give --url the address that "saltscope run" listens on.';
    const problem =
      code === 'no_route' ? `${exporter} has no API under that path` : `the server at ${this.address} is not Saltscope`;
    throw badUsage(problem, fix);
  };
}
