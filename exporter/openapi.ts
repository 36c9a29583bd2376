/** Writes `openapi.json`. Its schemas come from the types that the exporter and the plugins compile against. */
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { createGenerator } from 'ts-json-schema-generator';
import type { Filters } from './src/api/types.ts';

const path = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

const TEXT = { type: 'string' };
const list = (items: object): object => ({ type: 'array', items });
const schema = (name: string): object => ({ $ref: `#/components/schemas/${name}` });
const TIME = 'Milliseconds since the epoch, or RFC 3339.';

const FILTERS: Record<keyof Filters, [object, string]> = {
  orchestration: [list(TEXT), "A run's name: its SLS, or else its function."],
  node: [list(TEXT), 'A minion id.'],
  result: [list(schema('Status')), "A run's status in /runs, and a node's in /nodes."],
  user: [list(TEXT), 'Who started the run.'],
  master: [list(TEXT), "A master's name."],
  kind: [list({ enum: ['orchestration', 'job'] }), 'A job is a state run outside any orchestration.'],
  metadata: [list(TEXT), 'key=value. Unlike the values of the other filters, all of these have to match.'],
  from: [TEXT, `Only runs that were under way at or after this time. ${TIME}`],
  to: [TEXT, `Only runs that were under way at or before this time. ${TIME}`],
};

const inQuery = (name: string, [type, description]: [object, string]): object => ({
  name,
  in: 'query',
  description,
  schema: type,
});
const inPath = (name: string, description: string): object => ({
  name,
  in: 'path',
  required: true,
  description,
  schema: TEXT,
});
const json = (description: string, name: string): object => ({
  description,
  content: { 'application/json': { schema: schema(name) } },
});
const text = (description: string): object => ({ description, content: { 'text/plain': { schema: TEXT } } });

function route(operationId: string, summary: string, answer: string, parameters: object[] = [], more = {}): object {
  const responses = {
    ...more,
    200: { ...json(summary, answer), headers: { ETag: { schema: TEXT } } },
    304: { description: 'The answer is still the one whose ETag If-None-Match gives.' },
    default: json('A bad query (400), a missing or wrong token (401), or an unknown run or node (404).', 'ErrorAnswer'),
  };
  return { get: { operationId, summary, parameters, responses } };
}

function schemas(): object {
  const generator = createGenerator({
    path: path('src/api/types.ts'),
    tsconfig: path('../tsconfig.json'),
    skipTypeCheck: true,
    // A later release may add fields.
    additionalProperties: true,
  });
  const answers = ['RunsAnswer', 'RunDetail', 'NodesAnswer', 'NodeAnswer', 'StatusAnswer', 'ErrorAnswer'];
  const all = Object.assign({}, ...answers.map((name) => generator.createSchema(name).definitions)) as object;
  return JSON.parse(JSON.stringify(all).replaceAll('#/definitions/', '#/components/schemas/')) as object;
}

/** The description of the HTTP API. */
export function describeApi(): object {
  const filters = Object.entries(FILTERS).map(([name, filter]) => inQuery(name, filter));
  const jid = inPath('jid', "The jid that the run's caller got.");
  const limit = inQuery('limit', [
    { type: 'integer', minimum: 1, maximum: 1000, default: 50 },
    'At most so many runs.',
  ]);
  const run = inQuery('run', [TEXT, 'Every node of this run, by its jid.']);
  const probe = (operationId: string, summary: string, responses: object): object => ({
    get: { operationId, summary, security: [], responses },
  });
  return {
    openapi: '3.1.0',
    info: {
      title: 'Saltscope',
      version: '1',
      description: 'Every route only reads. Times are milliseconds since the epoch, and what is unknown is null.',
      license: { name: 'Apache-2.0', identifier: 'Apache-2.0' },
    },
    servers: [{ url: 'http://127.0.0.1:9736' }],
    security: [{}, { token: [] }],
    paths: {
      '/api/v1/runs': route('listRuns', 'Running runs first, then the newest.', 'RunsAnswer', [...filters, limit]),
      '/api/v1/runs/{jid}': route('getRun', 'A run with its steps and findings.', 'RunDetail', [jid]),
      '/api/v1/runs/{jid}/nodes/{node}': route('getNode', "A node's row and events in one run.", 'NodeAnswer', [
        jid,
        inPath('node', 'A minion id.'),
      ]),
      '/api/v1/nodes': route('listNodes', "Each node's current or last run.", 'NodesAnswer', [...filters, run], {
        226: {
          description: 'With "A-IM: changed-rows": the rows that changed since If-None-Match, in a map by position.',
        },
      }),
      '/api/v1/status': route('getStatus', "The exporter's version, and whether it reads each source.", 'StatusAnswer'),
      '/api/v1/openapi.json': {
        get: { operationId: 'getOpenApi', summary: 'This description.', responses: { 200: { description: 'JSON.' } } },
      },
      '/metrics': {
        get: { operationId: 'getMetrics', summary: 'Metrics.', responses: { 200: text('Text or OpenMetrics.') } },
      },
      '/healthz': probe('getHealth', 'Whether the exporter runs.', { 200: text('It does.') }),
      '/readyz': probe('getReadiness', 'Whether it reads every source.', {
        200: text('It does.'),
        503: text('The sources that it does not read.'),
      }),
    },
    components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } }, schemas: schemas() },
  };
}

if (process.argv[1] === path('openapi.ts')) {
  writeFileSync(path('openapi.json'), `${JSON.stringify(describeApi(), undefined, 2)}\n`);
}
