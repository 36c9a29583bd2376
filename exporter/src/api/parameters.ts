/** The query parameters. Each error message completes a sentence that starts with the parameter's name. */
import * as z from 'zod';
import { RunSummary, Status } from '../progress/views.ts';

const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/i;
const TIME_FORMATS = 'Milliseconds since the epoch, or RFC 3339.';
const DEFAULT_LIMIT = 50;
const MAX_LIMIT = 1000;

/** An empty value counts as absent: it is what Grafana sends for a variable that is not set. */
const nonEmpty = (given: unknown): unknown[] => [given].flat().filter((value) => value !== undefined && value !== '');

const repeatable = <T extends z.ZodType>(item: T) => z.preprocess(nonEmpty, z.array(item)).optional();

const single = <T extends z.ZodType>(schema: T) =>
  z
    .preprocess((given, context) => {
      const values = nonEmpty(given);
      if (values.length > 1) context.addIssue('may be given only once');
      return values[0];
    }, schema.optional())
    .optional();

const oneOf = <T extends string>(values: T[]) =>
  z.enum(values, { error: ({ input }) => `is ${JSON.stringify(input)}: use ${values.join(', ')}` });

const keyValue = z.string().refine((pair) => pair.indexOf('=') > 0, {
  error: ({ input }) => `is ${JSON.stringify(input)}, and has to be key=value`,
});

const time = z.string().transform((given, context) => {
  // A `+` that was not escaped arrives as a space.
  const text = given.replace(' ', '+');
  const millis = /^\d{1,15}$/.test(text) ? Number(text) : RFC_3339.test(text) ? Date.parse(text) : NaN;
  if (Number.isNaN(millis)) context.addIssue('has to be milliseconds since the epoch, or an RFC 3339 time');
  return millis;
});

const limit = z.coerce.number(`has to be a whole number from 1 to ${MAX_LIMIT}`).int().min(1).max(MAX_LIMIT);

/** Rejects any other parameter: a mistyped filter would otherwise match everything. */
function only<Shape extends z.ZodRawShape>(shape: Shape) {
  const names = Object.keys(shape);
  const hint = names.length > 0 ? `use ${names.join(', ')}` : 'this route takes none';
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `there is no parameter ${JSON.stringify(issue.keys[0])}: ${hint}`
        : undefined,
  });
}

const filters = {
  orchestration: repeatable(z.string()).describe("A run's name: its SLS, or else its function."),
  node: repeatable(z.string()).describe('A minion id.'),
  result: repeatable(oneOf(Status.options)).describe("A run's status in /runs, and a node's in /nodes."),
  user: repeatable(z.string()).describe('Who started the run.'),
  master: repeatable(z.string()).describe("A master's name."),
  kind: repeatable(oneOf(RunSummary.shape.kind.options)).describe('A job is a state run outside any orchestration.'),
  metadata: repeatable(keyValue).describe(
    'key=value. Unlike the values of the other filters, all of these have to match.',
  ),
  from: single(time).describe(`Only runs that were running at or after this time. ${TIME_FORMATS}`),
  to: single(time).describe(`Only runs that were running at or before this time. ${TIME_FORMATS}`),
};

/** The filters of both lists, as a client sends them. One that is repeated matches any of its values. */
export type Filters = { [Name in keyof typeof filters]?: Name extends 'from' | 'to' ? string : string[] };

/** The filters once they are validated. */
export type ValidFilters = z.infer<z.ZodObject<typeof filters>>;

const isInOrder = ({ from = 0, to = Infinity }: ValidFilters): boolean => from <= to;
const OUT_OF_ORDER = { path: ['from'], error: 'is later than "to"' };

export const NoQuery = only({});

export const RunsQuery = only({
  ...filters,
  limit: single(limit)
    .transform((given) => given ?? DEFAULT_LIMIT)
    .meta({ description: 'The most runs to return.', default: DEFAULT_LIMIT }),
}).refine(isInOrder, OUT_OF_ORDER);

export const NodesQuery = only({
  ...filters,
  run: single(z.string()).describe('Every node of this run, by its jid.'),
}).refine(isInOrder, OUT_OF_ORDER);

/** One message for a rejected query, which names the parameter. An unknown parameter is reported first. */
export function describeBadQuery({ issues }: z.ZodError): string {
  const { path, message } = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0]!;
  return path.length > 0 ? `"${String(path[0])}" ${message}` : message;
}
