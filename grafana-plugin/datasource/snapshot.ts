import type { TimeRange } from '@grafana/data';
import type { NodeResponse, NodesResponse, RunDetail, RunsResponse, StatusResponse } from '../shared/api.ts';
import type { WholeResponses } from '../shared/frames.ts';
import { DEFAULT_ROW_LIMIT, DEFAULT_RUN_LIMIT, FILTER_NAMES, type SaltscopeQuery } from '../shared/query.ts';
import type { ExporterClient } from './client.ts';

/** The exporter's responses in one poll. A part that has not changed is the same object as in the poll before. */
export interface Snapshot extends Partial<WholeResponses> {
  nodes?: NodesResponse;
  runs?: RunsResponse;
  run?: RunDetail;
  events?: NodeResponse;
  status?: StatusResponse;
}

function pathWith(route: string, query: SaltscopeQuery, range: TimeRange, more: Record<string, string>): string {
  const search = new URLSearchParams(more);
  for (const name of FILTER_NAMES) for (const value of query[name] ?? []) search.append(name, value);
  if (query.inTimeRange) {
    search.set('from', String(range.from.valueOf()));
    // A range that ends now has to take in the runs that start while the query streams.
    if (range.raw.to !== 'now') search.set('to', String(range.to.valueOf()));
  }
  return search.size > 0 ? `${route}?${search.toString()}` : route;
}

/** Asks the exporter for all that a query needs. `before` is the last poll's result for the same query. */
export async function takeSnapshot(
  client: ExporterClient,
  query: SaltscopeQuery,
  range: TimeRange,
  before?: Snapshot,
): Promise<Snapshot> {
  const { run = '', limit = DEFAULT_RUN_LIMIT } = query;
  const runPath = (jid: string): string => `runs/${encodeURIComponent(jid)}`;
  const getRun = (jid: string) => client.get<RunDetail>(runPath(jid), 'steps');
  const getRuns = (filters: SaltscopeQuery) =>
    client.get<RunsResponse>(pathWith('runs', filters, range, { limit: String(limit) }), 'runs');
  // The other filters pick runs, and would only blank the one that was chosen.
  const nodeFilters = run ? { refId: query.refId, node: query.node, result: query.result } : query;
  const getNodes = () => client.get<NodesResponse>(pathWith('nodes', nodeFilters, range, run ? { run } : {}), 'nodes');

  switch (query.queryType ?? 'progress') {
    case 'nodes':
      return { nodes: await getNodes() };
    case 'runs':
      return { runs: await getRuns(query) };
    case 'events': {
      const [node, ...others] = query.node ?? [];
      if (!run || !node || others.length > 0) throw new Error('A query for events needs one run and one node.');
      return { events: await client.get<NodeResponse>(`${runPath(run)}/nodes/${encodeURIComponent(node)}`, 'events') };
    }
    case 'timeline':
      if (!run) throw new Error('A query for a timeline needs one run.');
      return { timeline: await client.get<WholeResponses['timeline']>(`${runPath(run)}/timeline`, 'nodes') };
    case 'compare': {
      if (!run) throw new Error('A query for a comparison needs one run.');
      const { refId, node, against, limit = DEFAULT_ROW_LIMIT } = query;
      const path = pathWith('compare', { refId, node }, range, {
        a: against || 'last-success',
        b: run,
        limit: String(limit),
      });
      return { compare: await client.get<WholeResponses['compare']>(path, 'differences') };
    }
    case 'progress': {
      const [nodes, runs, status, sameRun] = await Promise.all([
        getNodes(),
        getRuns({ ...query, result: [] }),
        client.get<StatusResponse>('status', 'sources'),
        // It is mostly still the same run, and asking now saves a second round trip.
        before?.run && getRun(before.run.jid).catch(() => undefined),
      ]);
      // A run that has reached no node yet, or failed before it did, is shown while there is nothing else.
      const jid = run || (nodes.nodes[0]?.run ?? runs.runs[0]?.jid);
      const isOneRun = jid !== undefined && nodes.nodes.every((row) => row.run === jid);
      return { nodes, runs, status, run: !isOneRun ? undefined : sameRun?.jid === jid ? sameRun : await getRun(jid) };
    }
    default:
      throw new Error(`Unknown query type "${query.queryType}". Use progress, nodes, runs or events.`);
  }
}

/** Whether two polls got the same responses. */
export function sameSnapshot(a: Snapshot, b: Snapshot): boolean {
  return (Object.keys({ ...a, ...b }) as (keyof Snapshot)[]).every((part) => a[part] === b[part]);
}
