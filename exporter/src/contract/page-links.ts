/** The addresses of the exporter's pages. `dashboards/alerts.yml` builds the same ones in Prometheus's templates. */
import type { RunSummary } from './runs.ts';

/** Filters by the API's parameter names. A list repeats its parameter. */
export type PageFilters = Readonly<Record<string, string | number | readonly string[] | null | undefined>>;

/** A page, and what it shows. */
export type PageAddress = { filters?: PageFilters } & (
  | { page: 'runs' | 'changes' | 'drift' | 'states' }
  /** `node` is opened in the run. */
  | { page: 'run'; id: string; node?: string }
  | { page: 'node' | 'orchestration'; name: string }
  | { page: 'problem'; id: string }
);

/** `encodeURIComponent` throws on a lone surrogate, and leaves `!'()*`, at which chats and Markdown end a link. */
const encoded = (text: string): string =>
  encodeURIComponent(text.replace(/\p{Cs}/gu, '\ufffd')).replace(
    /[!'()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );

function pathOf(address: PageAddress): string {
  if (address.page === 'run') return `runs/${encoded(address.id)}`;
  if (address.page === 'problem') return `problems/${encoded(address.id)}`;
  if ('name' in address) return `${address.page}s/${encoded(address.name)}`;
  return address.page === 'runs' ? '' : address.page;
}

/** Filters as the query of an address, with its `?`. Empty if there are none. */
export function queryOf(filters: PageFilters): string {
  const pairs = Object.entries(filters).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => `${encoded(name)}=${encoded(String(value))}`),
  );
  return pairs.length > 0 ? `?${pairs.join('&')}` : '';
}

/** The link to a page. `base` is `--external-url` or a path prefix, with no slash at its end. */
export const pageLink = (base: string, address: PageAddress): string =>
  `${base}/${pathOf(address)}${queryOf({ ...address.filters, ...('node' in address && { node: address.node }) })}`;

/** What `--trace-url` has in place of a trace's id. */
export const TRACE_ID = '{traceId}';

/** The id of a run's trace, which is empty if it has none. */
export const sentTraceId = (run: Pick<RunSummary, 'traceId' | 'untraced'>): string => (run.untraced ? '' : run.traceId);

/** The link to a trace, or null if the exporter has no `--trace-url`. */
export const traceLink = (traceUrl: string | null, traceId: string): string | null =>
  traceUrl?.replaceAll(TRACE_ID, encoded(traceId)) ?? null;

/** The link to a run, or null if the exporter has no `--external-url`. */
export const runLink = (externalUrl: string | null, id: string, node?: string): string | null =>
  externalUrl === null ? null : pageLink(externalUrl, { page: 'run', id, node });
