/** The HTTP routes. All of them only read. `exporter/openapi.json` describes them. */
import { createHash, timingSafeEqual } from 'node:crypto';
import { type Context, Hono } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { LRUCache } from 'lru-cache';
import openapi from '../../openapi.json' with { type: 'json' };
import { nodeEvents } from '../progress/node-events.ts';
import { journeys } from '../progress/node-rows.ts';
import { stepViews } from '../progress/summaries.ts';
import { Body } from './bodies.ts';
import type { Catalog, Found } from './catalog.ts';
import { allowOnly, BadQuery, readQuery } from './filters.ts';
import { NodeList } from './node-lists.ts';
import type { ErrorAnswer, NodeAnswer, RunDetail, RunsAnswer, StatusAnswer } from './types.ts';

const CACHED_BYTES = 32 * 1024 * 1024;
const CACHED_MILLIS = 60_000;
const OPEN_PATHS = ['/healthz', '/readyz'];

/** What the routes answer from. */
export interface Services {
  catalog: Catalog;
  metrics(accept: string | undefined): Promise<{ contentType: string; body: string }>;
  status(): StatusAnswer;
  /** If set, everything but the two probes asks for it. */
  token: string | undefined;
  failed(error: Error): void;
}

/** Answers a request. `last` is what the same request got before. */
type Answerer = (context: Context, parameters: URLSearchParams, last: Body | undefined) => Promise<object>;

class NotFound extends Error {}

const refuse = (context: Context, status: ContentfulStatusCode, error: string): Response =>
  context.json({ error } satisfies ErrorAnswer, status);
const jsonBody = (value: object): Body => new Body(() => JSON.stringify(value));
const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

function guard(app: Hono, token: string | undefined): void {
  const expected = token === undefined ? undefined : digest(token);
  app.use(async (context, next) => {
    const { method, path } = context.req;
    context.header('X-Content-Type-Options', 'nosniff');
    if (expected && !OPEN_PATHS.includes(path)) {
      const [, given = ''] = /^Bearer +(.*)$/i.exec(context.req.header('Authorization') ?? '') ?? [];
      if (!timingSafeEqual(digest(given), expected)) {
        context.header('WWW-Authenticate', 'Bearer');
        return refuse(context, 401, given ? 'the bearer token is wrong' : 'this exporter asks for a bearer token');
      }
    }
    if (method === 'GET' || method === 'HEAD') return next();
    context.header('Allow', 'GET, HEAD');
    return refuse(context, 405, 'every route is read-only');
  });
}

function addRuns(app: Hono, catalog: Catalog): void {
  const cache = new LRUCache<string, { version: string; body: Body }>({
    maxSize: CACHED_BYTES,
    sizeCalculation: ({ body }, key) => body.size + key.length,
    ttl: CACHED_MILLIS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });
  const get = (path: string, answer: Answerer): void => {
    app.get(`/api/v1${path}`, async (context) => {
      const { pathname, search, searchParams } = new URL(context.req.url);
      const { version } = catalog;
      let known = cache.get(pathname + search);
      if (known?.version !== version) {
        const found = await answer(context, searchParams, known?.body);
        known = { version, body: found instanceof Body ? found : jsonBody(found) };
        cache.set(pathname + search, known);
      }
      return known.body.revalidated(context);
    });
  };
  const find = async (jid: string): Promise<Found> => {
    const found = await catalog.run(jid);
    if (!found) throw new NotFound(`there is no run ${JSON.stringify(jid)}`);
    return found;
  };

  get('/runs', async (_context, parameters): Promise<RunsAnswer> => {
    return { runs: await catalog.runs(readQuery(parameters, 'limit'), parameters.toString()) };
  });
  get('/runs/:jid', async ({ req }, parameters): Promise<RunDetail> => {
    allowOnly(parameters, []);
    const run = await find(req.param('jid')!);
    return { ...run.summary, steps: stepViews(run.trace.tree), findings: run.findings() };
  });
  get('/runs/:jid/nodes/:node', async ({ req }, parameters): Promise<NodeAnswer> => {
    allowOnly(parameters, []);
    const name = req.param('node')!;
    const { trace, rows, summary } = await find(req.param('jid')!);
    const [node, journey] = [rows.find((row) => row.node === name), journeys(trace.tree).get(name)];
    if (!node || !journey) throw new NotFound(`run ${summary.jid} has no node ${JSON.stringify(name)}`);
    return { node, events: nodeEvents(name, journey) };
  });
  get('/nodes', async (_context, parameters, last): Promise<NodeList> => {
    const query = readQuery(parameters, 'run');
    if (query.run === undefined) return new NodeList(await catalog.nodes(query, parameters.toString()), last);
    const { summary, rows } = await find(query.run);
    return new NodeList(query.matchesRun(summary) ? catalog.rows(rows, query) : [], last);
  });
}

/** The exporter's HTTP routes. */
export function createApp(services: Services): Hono {
  const app = new Hono();
  guard(app, services.token);
  app.get('/healthz', (context) => context.text('ok\n'));
  app.get('/readyz', (context) => {
    const down = services.status().sources.filter(({ connected }) => !connected);
    if (down.length === 0) return context.text('ok\n');
    return context.text(down.map(({ address }) => `not reading ${address}\n`).join(''), 503);
  });
  app.get('/metrics', async (context) => {
    const { body, contentType } = await services.metrics(context.req.header('Accept'));
    return new Body(() => body, contentType).sent(context);
  });
  app.get('/api/v1/status', (context) => jsonBody(services.status()).revalidated(context));
  app.get('/api/v1/openapi.json', (context) => context.json(openapi));
  addRuns(app, services.catalog);
  app.get('/', (context) => context.text(`Saltscope\n\n${Object.keys(openapi.paths).join('\n')}\n`));
  app.notFound((context) => refuse(context, 404, 'there is no such route: / lists them'));
  app.onError((error, context) => {
    if (error instanceof BadQuery) return refuse(context, 400, error.message);
    if (error instanceof NotFound) return refuse(context, 404, error.message);
    services.failed(error);
    const isStore = String((error as NodeJS.ErrnoException).code).startsWith('LEVEL_');
    return isStore
      ? refuse(context, 503, 'history cannot be read from the data folder just now')
      : refuse(context, 500, 'the exporter failed: its log says why');
  });
  return app;
}
