/** The middleware, and a handler for each route in `definitions.ts`. */
import { OpenAPIHono } from '@hono/zod-openapi';
import type { Context } from 'hono';
import { except } from 'hono/combine';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { RunDetail } from '../findings/views.ts';
import { nodeEvents } from '../progress/node-events.ts';
import { nodeTimelines } from '../progress/node-rows.ts';
import { stepViews } from '../progress/summaries.ts';
import { requireToken } from './auth.ts';
import { Body, jsonBody } from './bodies.ts';
import * as routes from './definitions.ts';
import { filterOf } from './filters.ts';
import { NodeList } from './node-lists.ts';
import { describeBadQuery } from './parameters.ts';
import { ResponseCache } from './response-cache.ts';
import type { RunFinder, FoundRun } from './run-finder.ts';
import type { ErrorResponse, NodeResponse, RunsResponse, StatusResponse } from './types.ts';

/** What the handlers read from. */
export interface Services {
  runFinder: RunFinder;
  metrics(accept: string | undefined): Promise<{ contentType: string; body: string }>;
  status(): StatusResponse;
  /** If set, every route but the two probes requires it. */
  token: string | undefined;
  failed(error: Error): void;
}

class NotFound extends Error {}

const errorResponse = (context: Context, status: ContentfulStatusCode, error: string): Response =>
  context.json({ error } satisfies ErrorResponse, status);

function addMiddleware(app: OpenAPIHono, token: string | undefined): void {
  // HSTS covers every port of a host, so it would lock browsers out of a plain-HTTP Grafana beside the exporter.
  app.use(secureHeaders({ strictTransportSecurity: false }));
  if (token !== undefined) app.use(except([routes.getHealth.path, routes.getReadiness.path], requireToken(token)));
  app.use(async (context, next) => {
    if (context.req.method === 'GET' || context.req.method === 'HEAD') return next();
    context.header('Allow', 'GET, HEAD');
    return errorResponse(context, 405, 'every route is read-only');
  });
}

function addRunRoutes(app: OpenAPIHono, services: Services): void {
  const cache = new ResponseCache(() => services.runFinder.version);
  const find = async (jid: string): Promise<FoundRun> => {
    const found = await services.runFinder.run(jid);
    if (!found) throw new NotFound(`there is no run ${JSON.stringify(jid)}`);
    return found;
  };

  app.openapi(routes.listRuns, (context) =>
    cache.respond(context, async () => {
      const { limit, ...filters } = context.req.valid('query');
      return jsonBody<RunsResponse>({ runs: await services.runFinder.runs(filterOf(filters), limit) });
    }),
  );
  app.openapi(routes.getRun, (context) =>
    cache.respond(context, async () => {
      const run = await find(context.req.valid('param').jid);
      return jsonBody<RunDetail>({ ...run.summary, steps: stepViews(run.trace.tree), findings: run.findings() });
    }),
  );
  app.openapi(routes.getNode, (context) =>
    cache.respond(context, async () => {
      const { jid, node: name } = context.req.valid('param');
      const { trace, rows, summary } = await find(jid);
      const [node, timeline] = [rows.find((row) => row.node === name), nodeTimelines(trace.tree).get(name)];
      if (!node || !timeline) throw new NotFound(`run ${summary.jid} has no node ${JSON.stringify(name)}`);
      return jsonBody<NodeResponse>({ node, events: nodeEvents(name, timeline) });
    }),
  );
  app.openapi(routes.listNodes, (context) =>
    cache.respond(context, async (previous) => {
      const { run, ...filters } = context.req.valid('query');
      const filter = filterOf(filters);
      if (run === undefined) return new NodeList(await services.runFinder.nodes(filter), previous);
      const { summary, rows } = await find(run);
      return new NodeList(filter.matchesRun(summary) ? services.runFinder.rows(rows, filter) : [], previous);
    }),
  );
}

function addExporterRoutes(app: OpenAPIHono, services: Services): void {
  let document: ReturnType<typeof openApiDocument> | undefined;
  app.openapi(routes.getStatus, (context) => jsonBody(services.status()).sendIfChanged(context));
  app.openapi(routes.getOpenApi, (context) => context.json((document ??= openApiDocument(app))));
  app.openapi(routes.getMetrics, async (context) => {
    const { body, contentType } = await services.metrics(context.req.header('Accept'));
    return new Body(() => body, contentType).send(context);
  });
  app.openapi(routes.getHealth, (context) => context.text('ok\n', 200));
  app.openapi(routes.getReadiness, (context) => {
    const down = services.status().sources.filter(({ connected }) => !connected);
    if (down.length === 0) return context.text('ok\n', 200);
    return context.text(down.map(({ address }) => `not reading ${address}\n`).join(''), 503);
  });
  app.get('/', (context) => {
    const { paths = {} } = (document ??= openApiDocument(app));
    // Without an explicit status, @hono/node-server throws on HEAD.
    return context.text(`Saltscope\n\n${Object.keys(paths).join('\n')}\n`, 200);
  });
}

/** The OpenAPI document of an app's routes. */
export function openApiDocument(app: OpenAPIHono): { paths?: object } {
  return app.getOpenAPI31Document(routes.DOCUMENT_HEAD);
}

/** The exporter's HTTP app. */
export function createApp(services: Services): OpenAPIHono {
  const app = new OpenAPIHono({
    defaultHook(result, context) {
      if (!result.success) return errorResponse(context, 400, describeBadQuery(result.error));
      // Hono drops a parameter with no name before validation, so `?=web1` would match everything.
      if (new URL(context.req.url).searchParams.has('')) return errorResponse(context, 400, 'a parameter has no name');
    },
  });
  app.openAPIRegistry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });
  addMiddleware(app, services.token);
  addRunRoutes(app, services);
  addExporterRoutes(app, services);
  app.notFound((context) => errorResponse(context, 404, 'there is no such route: / lists them'));
  app.onError((error, context) => {
    if (error instanceof HTTPException) return error.getResponse();
    if (error instanceof NotFound) return errorResponse(context, 404, error.message);
    services.failed(error);
    const isStore = String((error as NodeJS.ErrnoException).code).startsWith('LEVEL_');
    return isStore
      ? errorResponse(context, 503, 'history cannot be read from the data folder just now')
      : errorResponse(context, 500, 'the exporter failed: its log says why');
  });
  return app;
}
