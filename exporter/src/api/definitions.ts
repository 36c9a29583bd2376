/** Each route's path, parameters and responses. Routing, validation and the OpenAPI document all come from here. */
import { createRoute, type RouteConfig } from '@hono/zod-openapi';
import * as z from 'zod';
import { CSV_TYPE, NEXT_HEADER, REPORT_FORMATS } from '../contract/downloads.ts';
import { RunTimeline } from '../contract/timeline.ts';
import { type Question, QUESTIONS } from '../contract/questions/table.ts';
import {
  FinishedRunsQuery,
  LastRunQuery,
  NamesQuery,
  NodesQuery,
  NoQuery,
  questionQuery,
  ReportQuery,
  StepsQuery,
} from '../contract/parameters.ts';
import {
  ANSWER_SCHEMAS,
  ErrorResponse,
  FinishedRunsResponse,
  NamesResponse,
  NodeResponse,
  NodesResponse,
  RunResponse,
  StatusResponse,
  StepsResponse,
} from '../contract/responses.ts';
import { ProblemAnswer } from '../contract/problems.ts';

const json = (description: string, schema: z.ZodType) => ({ description, content: { 'application/json': { schema } } });
const text = (description: string) => ({ description, content: { 'text/plain': { schema: z.string() } } });

const files = (...types: string[]) => Object.fromEntries(types.map((type) => [type, { schema: z.string() }]));

const jsonWithEtag = (schema: z.ZodType) => ({
  200: {
    ...json(schema.description ?? 'One page of the answer.', schema),
    headers: { ETag: { schema: { type: 'string' as const } } },
  },
  304: { description: 'Unchanged since the response whose ETag is in If-None-Match.' },
  default: json(
    'A bad query (400), a missing or wrong token (401), a host or name that needs a token (403), or an unknown run or node (404).',
    ErrorResponse,
  ),
});

const jsonWithChangedRows = (schema: z.ZodType) => ({
  ...jsonWithEtag(schema),
  226: { description: 'With "A-IM: changed-rows": the rows that changed since If-None-Match, in a map by position.' },
});

const jsonOrCsv = ({ 200: ok, ...others }: ReturnType<typeof jsonWithEtag>) => ({
  ...others,
  200: {
    ...ok,
    content: { ...ok.content, ...files(CSV_TYPE) },
    headers: { ...ok.headers, [NEXT_HEADER]: { ...ok.headers.ETag, description: 'With CSV: `next`.' } },
  },
});

const route = <Path extends string, Rest extends Omit<RouteConfig, 'method' | 'path'>>(
  operationId: string,
  path: Path,
  rest: Rest,
) => createRoute({ method: 'get', path, operationId, ...rest });

const jid = z.string().describe("The run's jid or trace id, the jid of any orchestration or job in it, or `last`.");

/** The route of a question in `contract/questions/table.ts`. */
export const questionRoute = (question: Question): RouteConfig => ({
  method: 'get',
  path: `/api/v1/${question}`,
  operationId: QUESTIONS[question].operationId,
  summary: QUESTIONS[question].summary,
  request: { query: questionQuery(question) },
  responses: {
    ...jsonOrCsv(jsonWithEtag(ANSWER_SCHEMAS[question])),
    422: json('The question took too long and was cancelled. The message says how to narrow it.', ErrorResponse),
  },
});

export const listFinishedRuns = route('listFinishedRuns', '/api/v1/finished-runs', {
  summary: 'Every run as it finishes, for a client that must miss none.',
  request: { query: FinishedRunsQuery },
  responses: jsonWithEtag(FinishedRunsResponse),
});

export const getLastRun = route('getLastRun', '/api/v1/runs/last', {
  summary: "The newest run that matches, or with `node` that node's run in /nodes.",
  request: { query: LastRunQuery },
  responses: jsonWithEtag(RunResponse),
});

export const getRun = route('getRun', '/api/v1/runs/{jid}', {
  summary: 'A run with its steps and findings.',
  request: { params: z.object({ jid }), query: NoQuery },
  responses: jsonWithEtag(RunResponse),
});

export const getNode = route('getNode', '/api/v1/runs/{jid}/nodes/{node}', {
  summary: "A node's row and events in one run.",
  request: { params: z.object({ jid, node: z.string().describe('A minion id.') }), query: NoQuery },
  responses: jsonWithEtag(NodeResponse),
});

export const getTimeline = route('getTimeline', '/api/v1/runs/{jid}/timeline', {
  summary: 'A run over time: its steps, and a bar for each step on each node.',
  request: { params: z.object({ jid }), query: NoQuery },
  responses: jsonWithChangedRows(RunTimeline),
});

export const getReport = route('getReport', '/api/v1/runs/{jid}/report', {
  summary: 'A run as `saltscope report` writes it.',
  request: { params: z.object({ jid }), query: ReportQuery },
  responses: {
    200: { description: 'A file.', content: files(...Object.values(REPORT_FORMATS).map(({ type }) => type)) },
    default: jsonWithEtag(ErrorResponse).default,
  },
});

export const listSteps = route('listSteps', '/api/v1/steps', {
  summary: 'The times and results of the steps of the newest 100 orchestrations that match.',
  request: { query: StepsQuery },
  responses: jsonWithEtag(StepsResponse),
});

export const listNames = route('listNames', '/api/v1/names', {
  summary: 'The names, users and masters of all runs that are kept, as choices for a filter.',
  request: { query: NamesQuery },
  responses: jsonWithEtag(NamesResponse),
});

export const getProblem = route('getProblem', '/api/v1/problems/{id}', {
  summary: 'A problem with its spread over time and its nodes.',
  request: { params: z.object({ id: z.string().describe("The problem's id.") }), query: NoQuery },
  responses: jsonWithEtag(ProblemAnswer),
});

export const listNodes = route('listNodes', '/api/v1/nodes', {
  summary: "Each node's current or last run.",
  request: { query: NodesQuery },
  responses: jsonWithChangedRows(NodesResponse),
});

export const getStatus = route('getStatus', '/api/v1/status', {
  summary: "The exporter's version, and whether it reads each source.",
  responses: jsonWithEtag(StatusResponse),
});

export const getOpenApi = route('getOpenApi', '/api/v1/openapi.json', {
  summary: 'This document.',
  responses: { 200: { description: 'JSON.' } },
});

export const getMetrics = route('getMetrics', '/metrics', {
  summary: 'Metrics.',
  responses: {
    200: text("Prometheus's text format, or OpenMetrics."),
    401: { description: 'A missing or wrong token.' },
    403: { description: 'With no token and on loopback: an unknown Host.' },
  },
});

export const getHealth = route('getHealth', '/healthz', {
  summary: 'Whether the exporter is running.',
  security: [],
  responses: { 200: text('It is.') },
});

export const getReadiness = route('getReadiness', '/readyz', {
  summary: 'Whether the exporter reads every source.',
  security: [],
  responses: { 200: text('It does.'), 503: text('The sources that it does not read.') },
});

/** The part of the OpenAPI document that is not about one route. */
export const DOCUMENT_HEAD = {
  openapi: '3.1.0',
  info: {
    title: 'Saltscope',
    version: '1',
    description: 'Every route is read-only. Times are milliseconds since the epoch, and what is unknown is null.',
    license: { name: 'Apache-2.0', identifier: 'Apache-2.0' },
  },
  servers: [{ url: 'http://127.0.0.1:9736' }],
  security: [{}, { token: [] }] as Record<string, string[]>[],
};
