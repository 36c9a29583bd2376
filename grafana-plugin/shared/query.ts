/** The data source's queries and settings. The dashboard generator imports this file, so it pulls in no Grafana code. */

/** The data source's `type` in a dashboard and in provisioning. */
export const DATASOURCE_ID = 'saltscope-live-datasource';

/** The filters that a query can hold, by their names in the exporter's API. */
export const FILTER_NAMES = ['orchestration', 'node', 'result', 'user', 'master', 'kind', 'metadata'] as const;

/** One of `FILTER_NAMES`. */
export type FilterName = (typeof FILTER_NAMES)[number];

/** Each value may be a dashboard variable. One that is empty, or `All` with the value `*` or `.*`, filters nothing. */
export type QueryFilters = Partial<Record<FilterName, string[]>>;

/** A panel's or an annotation's target. An annotation always lists runs in the dashboard's time range. */
export interface SaltscopeQuery extends QueryFilters {
  refId: string;
  /** `progress` is the default. It, `timeline` and `compare` are for the progress panel. The others are one table each. */
  queryType?: 'progress' | 'timeline' | 'compare' | 'nodes' | 'runs' | 'events';
  /** A jid, or a variable such as `$run`. Empty means each node's current or last run. `events` needs it and a node. */
  run?: string;
  /** With `compare`, the earlier run. The default is the last good run before `run`. */
  against?: string;
  /** Only runs that were running during the dashboard's time range. Off by default. */
  inTimeRange?: boolean;
  /** The maximum number of runs to list. */
  limit?: number;
  /** Keep polling, and stream what changes. See `isLive`. */
  live?: boolean;
}

/** The `query` of a dashboard variable. `runs` gives jids, with a readable text for each. */
export interface VariableQuery extends QueryFilters {
  refId: string;
  list?: 'runs' | 'orchestrations' | 'nodes' | 'users' | 'masters';
  /** With `runs`, start with an empty choice that stands for each node's current or last run. On by default. */
  offerLatest?: boolean;
}

/** The data source's `jsonData`. Its `url` is the exporter's address, as Grafana's server reaches it. */
export interface DataSourceSettings {
  pollMillis?: number;
  /** `Authorization` when the exporter requires a token. Grafana's proxy adds this header to each request. */
  httpHeaderName1?: string;
  tlsSkipVerify?: boolean;
}

/** The data source's `secureJsonData`, which never reaches the browser. */
export interface SecureSettings {
  /** `Bearer <token>` */
  httpHeaderValue1?: string;
}

/** How often a live query polls, unless the data source's settings say otherwise. */
export const DEFAULT_POLL_MILLIS = 750;

/** The shortest poll interval that the settings allow. */
export const MIN_POLL_MILLIS = 250;

/** How many runs a query lists, unless it says otherwise. */
export const DEFAULT_RUN_LIMIT = 50;

/** How many rows of history a query lists, unless it says otherwise. */
export const DEFAULT_ROW_LIMIT = 1000;

/** Whether a query keeps polling. A comparison never does: it is too much work for the exporter to repeat each second. */
export function isLive({ queryType, live = true }: SaltscopeQuery): boolean {
  return live && queryType !== 'compare';
}

/** Whether a value, often a variable's, stands for no choice at all. */
export function meansAny(value: string): boolean {
  return ['', '*', '.*', '.+', '$__all'].includes(value);
}
