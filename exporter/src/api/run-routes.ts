/** The handlers of the routes for runs and their nodes. */
import type { OpenAPIHono } from '@hono/zod-openapi';
import { type Body, jsonBody } from './bodies.ts';
import * as routes from './definitions.ts';
import { NotFound } from './errors.ts';
import { filterOf } from './filters.ts';
import type { FoundRun } from './found-run.ts';
import { NodeList } from './node-lists.ts';
import type { ValidFilters } from './parameters.ts';
import { ResponseCache } from './response-cache.ts';
import type { RunFinder } from './run-finder.ts';
import { LAST } from './run-ids.ts';
import type { FinishedRunsResponse, NodeResponse, RunsResponse } from './types.ts';

const detailBody = async (run: FoundRun): Promise<Body> => jsonBody(await run.detail());

/** The run with this id. `filters` choose among the runs if the id is `last`. Throws `NotFound`. */
export async function findRun(finder: RunFinder, id: string, filters: ValidFilters = {}): Promise<FoundRun> {
  const found = await (id === LAST ? finder.last(filterOf(filters)) : finder.run(id));
  if (found) return found;
  if (id === LAST) throw new NotFound('no run matches');
  throw new NotFound(
    `there is no run ${JSON.stringify(id)}: it was not seen, or is no longer kept. Use a jid, a trace id or "${LAST}"`,
  );
}

export function addRunRoutes(app: OpenAPIHono, finder: RunFinder): void {
  const cache = new ResponseCache(() => finder.version);

  app.openapi(routes.listRuns, (context) => {
    const { limit, cursor, ...filters } = context.req.valid('query');
    return cache.respond(context, filters, async () =>
      jsonBody<RunsResponse>(await finder.runs(filterOf(filters), { limit, cursor })),
    );
  });
  app.openapi(routes.listFinishedRuns, async (context) => {
    const { cursor } = context.req.valid('query');
    const { runs, next } = cursor === undefined ? { runs: [], next: Date.now() } : await finder.closedSince(cursor);
    return jsonBody<FinishedRunsResponse>({ runs, next: String(next) }).sendIfChanged(context);
  });
  // Before `getRun`, whose path matches too.
  app.openapi(routes.getLastRun, (context) => {
    const filters = context.req.valid('query');
    return cache.respond(context, filters, async () => detailBody(await findRun(finder, LAST, filters)));
  });
  app.openapi(routes.getRun, (context) =>
    cache.respond(context, {}, async () => detailBody(await findRun(finder, context.req.valid('param').jid))),
  );
  app.openapi(routes.getNode, (context) =>
    cache.respond(context, {}, async () => {
      const { jid, node: name } = context.req.valid('param');
      const run = await findRun(finder, jid, { node: [name] });
      const node = await run.node(name);
      if (!node) throw new NotFound(`run ${run.summary.jid} has no node ${JSON.stringify(name)}`);
      return jsonBody<NodeResponse>(node);
    }),
  );
  app.openapi(routes.listNodes, (context) => {
    const { run, ...filters } = context.req.valid('query');
    return cache.respond(context, filters, async (previous) => {
      const filter = filterOf(filters);
      if (run === undefined) return new NodeList(await finder.nodes(filter), previous);
      // Here `result` picks among the run's nodes, and not the run.
      const found = await findRun(finder, run, { ...filters, result: undefined });
      return new NodeList(filter.matchesRun(found.summary) ? finder.rows(await found.rows(), filter) : [], previous);
    });
  });
}
