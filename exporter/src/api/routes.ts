/** The middleware, and a handler for each route in `definitions.ts`. */
import { OpenAPIHono } from '@hono/zod-openapi';
import { except } from 'hono/combine';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import { getPath } from 'hono/utils/url';
import { API_REVISION, REVISION_HEADER } from '../contract/codes.ts';
import { QueryError } from '../contract/queries.ts';
import { type Exposition, shareRendering } from '../metrics/exposition.ts';
import { type AnonymousAccess, guardAnonymous } from './anonymous.ts';
import { requireToken } from './auth.ts';
import { Body, jsonBody } from './bodies.ts';
import type { OnRefused } from './clients.ts';
import * as routes from './definitions.ts';
import { errorResponse } from './errors.ts';
import { addPageRoutes, asksForHtml, sendShell, withoutPrefix } from './pages.ts';
import { describeBadQuery } from '../contract/parameters.ts';
import { addQuestionRoutes, addRunRoutes } from './run-routes.ts';
import { addSessionRoutes } from './session.ts';
import type { StatusResponse } from '../contract/types.ts';
import type { AnswerSources } from './sources.ts';

/** What the handlers read from. */
export interface Services extends AnswerSources {
  metrics(this: void, accept: string | undefined): Promise<Exposition>;
  status(): StatusResponse;
  /** Resolves once no run is halfway from open to finished. */
  settled?: () => Promise<void>;
  /** If set, every route but the two probes and the pages, which hold no data, requires it. */
  token: string | undefined;
  /** Who may read if there is no token. By default, only this machine, under a loopback name. */
  anonymous?: AnonymousAccess;
  /** The path of `--external-url`. A proxy may leave it on a request or take it off. */
  pathPrefix?: string;
  failed(error: Error): void;
  refused: OnRefused;
}

function addMiddleware(app: OpenAPIHono, { token, anonymous, refused, settled }: Services): void {
  const probes = [routes.getHealth.path, routes.getReadiness.path];
  // HSTS covers every port of a host, so it would lock browsers out of a plain-HTTP Grafana beside the exporter.
  app.use(secureHeaders({ strictTransportSecurity: false }));
  app.use(async (context, next) => {
    await next();
    context.res.headers.set(REVISION_HEADER, String(API_REVISION));
  });
  if (token === undefined) app.use(except(probes, guardAnonymous(refused, anonymous)));
  // These respond before the two checks below.
  addPageRoutes(app, token !== undefined);
  if (token !== undefined) {
    addSessionRoutes(app, token);
    app.use(except(probes, requireToken(token)));
  }
  app.use(async (context, next) => {
    if (context.req.method === 'GET' || context.req.method === 'HEAD') return next();
    context.header('Allow', 'GET, HEAD');
    return errorResponse(context, 'read_only', 'every route is read-only');
  });
  if (settled) app.use(except(probes, (_, next) => settled().then(next)));
}

function addExporterRoutes(app: OpenAPIHono, services: Services): void {
  let document: ReturnType<typeof openApiDocument> | undefined;
  app.openapi(routes.getStatus, (context) => jsonBody(services.status()).sendIfChanged(context));
  app.openapi(routes.getOpenApi, (context) => context.json((document ??= openApiDocument(app))));
  const scrape = shareRendering(async (accept) => {
    const { body, contentType } = await services.metrics(accept);
    return new Body(body, contentType);
  });
  app.openapi(routes.getMetrics, async (context) => (await scrape(context.req.header('Accept'))).send(context));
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
    getPath: (request) => withoutPrefix(getPath(request), services.pathPrefix),
    defaultHook(result, context) {
      if (!result.success) return errorResponse(context, 'invalid', describeBadQuery(result.error));
      // Hono drops a parameter with no name before validation, so `?=web1` would match everything.
      if (new URL(context.req.url).searchParams.has(''))
        return errorResponse(context, 'invalid', 'a parameter has no name');
    },
  });
  app.openAPIRegistry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });
  addMiddleware(app, services);
  addQuestionRoutes(app, services);
  addRunRoutes(app, services);
  addExporterRoutes(app, services);
  app.notFound((context) =>
    asksForHtml(context) && !context.req.path.startsWith('/api/')
      ? sendShell(context, services.token !== undefined, 404)
      : errorResponse(context, 'no_route', 'there is no such route: / lists them'),
  );
  app.onError((error, context) => {
    if (error instanceof HTTPException) return error.getResponse();

    if (error instanceof QueryError) return errorResponse(context, error.kind, error.message);
    services.failed(error);
    const isStore = String((error as NodeJS.ErrnoException).code).startsWith('SQLITE_');
    return isStore
      ? errorResponse(context, 'unavailable', 'history cannot be read from the data folder just now')
      : errorResponse(context, 'internal', 'the exporter failed: its log says why');
  });
  return app;
}
