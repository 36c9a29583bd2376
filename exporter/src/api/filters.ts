/** Reads a query's parameters, and matches runs and nodes against them. */
import type { NodeRow, RunSummary, Status } from '../progress/views.ts';
import type { Filters } from './types.ts';

const STATUSES: Status[] = ['waiting', 'running', 'success', 'failure', 'skip', 'no_return', 'incomplete'];
const KINDS: RunSummary['kind'][] = ['orchestration', 'job'];
const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/i;
const DEFAULT_LIMIT = 50;
const MAX_LIMIT = 1000;

/** The parameters that both lists take. */
export const FILTER_NAMES: (keyof Filters)[] = [
  ...(['orchestration', 'node', 'result', 'user', 'master', 'kind', 'metadata', 'from', 'to'] as const),
];

/** A query that cannot be answered. Its message names the parameter. */
export class BadQuery extends Error {}

/** A query that has been checked. */
export interface Query {
  kinds: RunSummary['kind'][];
  nodes: ReadonlySet<string>;
  from: number;
  limit: number;
  run: string | undefined;
  /** It asks for runs that need not be a node's last of their name. */
  reachesBack: boolean;
  /** Tests all but `node` and `result`, which mean one thing for a run and another for a row. */
  matchesRun(run: RunSummary): boolean;
  matchesStatus(status: Status): boolean;
  matchesRow(row: NodeRow): boolean;
}

function single(parameters: URLSearchParams, name: string): string | undefined {
  const values = parameters.getAll(name).filter(Boolean);
  if (values.length > 1) throw new BadQuery(`"${name}" may be given only once`);
  return values[0];
}

function time(parameters: URLSearchParams, name: string, absent: number): number {
  // A `+` that was not escaped arrives as a space.
  const text = single(parameters, name)?.replace(' ', '+');
  if (text === undefined) return absent;
  const millis = /^\d{1,15}$/.test(text) ? Number(text) : RFC_3339.test(text) ? Date.parse(text) : NaN;
  if (Number.isNaN(millis)) throw new BadQuery(`"${name}" has to be milliseconds since the epoch, or an RFC 3339 time`);
  return millis;
}

/** Refuses every parameter but these. A filter that was mistyped must not pass for one that matches everything. */
export function allowOnly(parameters: URLSearchParams, allowed: readonly string[]): void {
  const unknown = [...parameters.keys()].find((name) => !allowed.includes(name));
  if (unknown === undefined) return;
  const known = allowed.length > 0 ? `use ${allowed.join(', ')}` : 'this route takes none';
  throw new BadQuery(`there is no parameter ${JSON.stringify(unknown)}: ${known}`);
}

/** Checks the parameters of a list, which takes the filters and one more. Throws `BadQuery`. */
export function readQuery(parameters: URLSearchParams, extra: 'limit' | 'run'): Query {
  allowOnly(parameters, [...FILTER_NAMES, extra]);
  const all = (name: keyof Filters, allowed?: readonly string[]): Set<string> => {
    const values = parameters.getAll(name).filter(Boolean);
    const odd = values.find((value) => allowed?.includes(value) === false);
    if (odd !== undefined) throw new BadQuery(`"${name}" is ${JSON.stringify(odd)}: use ${allowed!.join(', ')}`);
    return new Set(values);
  };
  const allows = (values: Set<string>, value: string | null): boolean => values.size === 0 || values.has(value ?? '');
  const [names, users, masters, nodes] = [all('orchestration'), all('user'), all('master'), all('node')];
  const [kinds, results] = [all('kind', KINDS), all('result', STATUSES)];
  const metadata = [...all('metadata')].map((pair) => {
    const at = pair.indexOf('=');
    if (at < 1) throw new BadQuery(`"metadata" is ${JSON.stringify(pair)}, and has to be key=value`);
    return [pair.slice(0, at), pair.slice(at + 1)] as const;
  });
  const [from, to] = [time(parameters, 'from', 0), time(parameters, 'to', Infinity)];
  if (from > to) throw new BadQuery('"from" is later than "to"');
  const limit = Number(single(parameters, 'limit') ?? DEFAULT_LIMIT);
  if (!(Number.isInteger(limit) && limit >= 1 && limit <= MAX_LIMIT)) {
    throw new BadQuery(`"limit" has to be a whole number from 1 to ${MAX_LIMIT}`);
  }
  return {
    nodes,
    from,
    limit,
    kinds: KINDS.filter((kind) => allows(kinds, kind)),
    run: single(parameters, 'run'),
    reachesBack: users.size > 0 || metadata.length > 0 || to !== Infinity,
    matchesRun: (run) =>
      allows(names, run.name) &&
      allows(users, run.user) &&
      allows(masters, run.master) &&
      allows(kinds, run.kind) &&
      run.startTime <= to &&
      (run.endTime ?? Infinity) >= from &&
      metadata.every(([key, value]) => Object.hasOwn(run.metadata, key) && String(run.metadata[key]) === value),
    matchesStatus: (status) => allows(results, status),
    matchesRow: (row) => allows(nodes, row.node) && allows(results, row.status),
  };
}
