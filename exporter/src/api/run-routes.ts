/** The handlers of the routes for runs, their nodes and history. */
import type { OpenAPIHono } from '@hono/zod-openapi';
import { type Body, jsonBody } from './bodies.ts';
import * as routes from './definitions.ts';
import { asksForCsv, sendCsv, sendReport } from './downloads.ts';
import { NotFound } from './errors.ts';
import { filterOf } from './filters.ts';
import type { FoundRun } from './found-run.ts';
import { NodesBody } from './node-lists.ts';
import { answer, findRun, gapsInRun, gapsOf } from './questions.ts';
import { ResponseCache } from './response-cache.ts';
import { LAST } from './run-ids.ts';
import { type Question, QUESTION_NAMES, type ValidQuery } from '../contract/questions/table.ts';
import type { FinishedRunsResponse, NodeResponse, Note, RunResponse, StatusResponse } from '../contract/types.ts';
import type { AnswerSources } from './sources.ts';

export function addRunRoutes(app: OpenAPIHono, sources: AnswerSources & { status(): StatusResponse }): void {
  const finder = sources.runFinder;
  const cache = new ResponseCache(() => finder.version());
  const { history } = sources;
  /** For the key of a response that tells of gaps. */
  const allGaps = (): Note[] => history.gaps.within({});
  const detailBody = async (run: FoundRun): Promise<Body> =>
    jsonBody<RunResponse>({ ...(await run.detail()), ...gapsInRun(sources, run) });

  app.openapi(routes.listFinishedRuns, async (context) => {
    const { cursor } = context.req.valid('query');
    const { runs, next } = cursor === undefined ? { runs: [], next: Date.now() } : await finder.closedSince(cursor);
    return jsonBody<FinishedRunsResponse>({ runs, next: String(next) }).sendIfChanged(context);
  });
  // Before `getRun`, whose path matches too.
  app.openapi(routes.getLastRun, (context) => {
    const filters = context.req.valid('query');
    return cache.respond(context, { ...filters, gaps: allGaps() }, async () =>
      detailBody(await findRun(finder, LAST, filters)),
    );
  });
  app.openapi(routes.getRun, (context) =>
    cache.respond(context, { gaps: allGaps() }, async () =>
      detailBody(await findRun(finder, context.req.valid('param').jid)),
    ),
  );
  app.openapi(routes.getNode, (context) =>
    cache.respond(context, { gaps: allGaps() }, async () => {
      const { jid, node: name } = context.req.valid('param');
      const run = await findRun(finder, jid, { node: [name] });
      const node = await run.node(name);
      if (!node) throw new NotFound(`run ${run.summary.jid} has no node ${JSON.stringify(name)}`);
      return jsonBody<NodeResponse>({ ...node, ...gapsInRun(sources, run) });
    }),
  );
  app.openapi(routes.getTimeline, (context) =>
    cache.respond(context, {}, async (previous) =>
      (await findRun(finder, context.req.valid('param').jid)).timelineBody(previous),
    ),
  );
  app.openapi(routes.getReport, (context) => {
    const [{ jid: id }, { output: format }] = [context.req.valid('param'), context.req.valid('query')];
    return sendReport(context, sources, { id, format, externalUrl: sources.status().externalUrl });
  });
  app.openapi(routes.listSteps, async (context) => {
    const filter = filterOf({ ...context.req.valid('query'), kind: ['orchestration'] });
    return jsonBody(await finder.steps(filter)).sendIfChanged(context);
  });
  app.openapi(routes.listNames, async (context) =>
    jsonBody(await finder.names(filterOf(context.req.valid('query')))).sendIfChanged(context),
  );
  app.openapi(routes.listNodes, (context) => {
    const { run, ...filters } = context.req.valid('query');
    return cache.respond(context, filters, async (previous) => {
      const filter = filterOf(filters);
      if (run === undefined) return NodesBody.of({ nodes: await finder.nodes(filter) }, previous);
      // Here `result` picks among the run's nodes, and not the run.
      const found = await findRun(finder, run, { ...filters, result: undefined });
      if (!filter.matchesRun(found.summary)) return NodesBody.of({ nodes: [] }, previous);
      if (found.rowsBody && !filter.hasNodes && !filters.result?.length) return found.rowsBody();
      return NodesBody.of({ nodes: finder.rows(await found.rows(), filter) }, previous);
    });
  });
}

/** A route for each question. */
export function addQuestionRoutes(app: OpenAPIHono, sources: AnswerSources): void {
  const cache = new ResponseCache(() => sources.runFinder.version());
  app.openapi(routes.getProblem, async (context) => {
    const { id } = context.req.valid('param');
    const problem = await sources.history.problem(id);
    if (!problem)
      throw new NotFound(`there is no problem ${JSON.stringify(id)}: it was not seen, or is no longer kept`);
    return jsonBody(problem).sendIfChanged(context);
  });
  for (const question of QUESTION_NAMES) {
    app.openapi(routes.questionRoute(question), async (context) => {
      const query = context.req.valid('query' as never) as ValidQuery<Question>;
      if (asksForCsv(context))
        return sendCsv(context, question, await answer(sources, question, query), (query as { by?: string }).by);
      const body = async (): Promise<Body> => jsonBody(await answer(sources, question, query));
      // Only the list of runs is polled, and changes with nothing but the finder's version and the gaps.
      if (question !== 'runs') return (await body()).sendIfChanged(context);
      return cache.respond(context, { ...query, gaps: gapsOf(sources, question, query) }, body);
    });
  }
}
