/** Matches runs and nodes against a query's filters. */
import type { NodeRow, RunSummary, Status } from '../progress/views.ts';
import type { ValidFilters } from './parameters.ts';

const KINDS: RunSummary['kind'][] = ['orchestration', 'job'];

/** A query's filters, ready to match. */
export interface Filter {
  /** The same for equal filters. */
  cacheKey: string;
  kinds: RunSummary['kind'][];
  nodes: ReadonlySet<string>;
  from: number;
  /** It can match a run that is older than a node's last run of the same name. */
  needsHistory: boolean;
  /** Tests all but `node` and `result`, which mean one thing for a run and another for a row. */
  matchesRun(run: RunSummary): boolean;
  matchesStatus(status: Status): boolean;
  matchesRow(row: NodeRow): boolean;
}

const allows = (values: Set<string>, value: string | null): boolean => values.size === 0 || values.has(value ?? '');

/** A filter that is absent matches everything. */
export function filterOf(given: ValidFilters): Filter {
  const { from = 0, to = Infinity } = given;
  const [names, users, masters] = [new Set(given.orchestration), new Set(given.user), new Set(given.master)];
  const [nodes, kinds, results] = [new Set(given.node), new Set(given.kind), new Set(given.result)];
  const metadata = (given.metadata ?? []).map((pair) => {
    const at = pair.indexOf('=');
    return [pair.slice(0, at), pair.slice(at + 1)] as const;
  });
  return {
    cacheKey: JSON.stringify(given),
    kinds: KINDS.filter((kind) => allows(kinds, kind)),
    nodes,
    from,
    needsHistory: users.size > 0 || metadata.length > 0 || to !== Infinity,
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
