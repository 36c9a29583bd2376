/** What history can be asked. A query is plain data, so it can be posted to another thread. */
import type { Status } from './runs.ts';

/** The most rows in a page. */
export const MAX_LIMIT = 10_000;
/** The rows in a page, unless `limit` says otherwise. */
export const DEFAULT_LIMIT = 50;

/** Where several hold, the first wins. */
export const DRIFT_KINDS = ['failing', 'recurring', 'pending'] as const;
export type DriftKind = (typeof DRIFT_KINDS)[number];

/** In the order that `compare` lists them. */
export const DIFFERENCES = ['newly_failing', 'fixed', 'slower', 'added', 'removed'] as const;
export type DifferenceKind = (typeof DIFFERENCES)[number];

export const PROBLEM_SORTS = ['since', 'openNodeCount'] as const;
export const PROBLEM_STATUSES = ['open', 'resolved'] as const;

/** The first is the default. */
export const STATE_SORTS = [
  'totalSeconds',
  'medianSeconds',
  'maxSeconds',
  'nodes',
  'results',
  'changes',
  'failures',
  'flakyNodes',
] as const;
export type StateSort = (typeof STATE_SORTS)[number];

/** What `states` can give a row for, beside the state. A day is one in UTC. */
export const STATE_GROUPS = ['node', 'day'] as const;
export type StateGroup = (typeof STATE_GROUPS)[number];

export const JOB_ORIGINS = ['salt', 'salt-call', 'schedule', 'orchestration', 'runner', 'wheel'] as const;

/** Filters on nodes and states. Each is a list of globs, of which one has to match. An empty list is no filter. */
export interface StateFilters {
  node?: readonly string[];
  sls?: readonly string[];
  /** The state's ID. */
  state?: readonly string[];
  function?: readonly string[];
  /** A name that the state has had. Its results under other names match too. */
  name?: readonly string[];
  /** In `changes`, a change to this package. Elsewhere, a `pkg` state that has this name, or has changed this package. */
  package?: readonly string[];
}

/** Filters on state runs. Names are globs, and one in each list has to match. */
export interface RunFilters {
  /** In milliseconds since the epoch. Both ends belong to the window. */
  from?: number;
  to?: number;
  /** The name of the run, or of an orchestration nested in it. */
  orchestration?: readonly string[];
  user?: readonly string[];
  master?: readonly string[];
  saltenv?: readonly string[];
  /** The jids of top-level runs. */
  run?: readonly string[];
  /** `key=value`. All of these have to match. */
  metadata?: readonly string[];
}

/** Which page of an answer to give. */
export interface Paging {
  limit?: number;
  /** The `next` of the page before. */
  cursor?: string;
}

export type ChangesQuery = RunFilters & StateFilters & Paging;

/** It is answered as of `to`. The filters on runs apply to the latest run of a series, and so does `from` unless it is failing. */
export type DriftQuery = ChangesQuery & { kind?: readonly DriftKind[] };

/** How hard to work out the suspects that are not saved yet: not at all, for a list, or for one problem or a saved run. */
export type Effort = 'saved' | 'quick' | 'whole';

/** A problem is in the window if it was open at some time in it. */
export type ProblemsQuery = ChangesQuery & {
  status?: readonly (typeof PROBLEM_STATUSES)[number][];
  sort?: (typeof PROBLEM_SORTS)[number];
  effort?: Effort;
};

/** It is answered as of `to`, from what was reported since `from`. Other filters apply to a node's latest report. */
export type PackagesQuery = ChangesQuery & {
  version?: readonly string[];
  /** The nodes that are known to exist, of which history may have none. */
  fleet?: readonly [node: string, master: string][];
};

export type StatesQuery = ChangesQuery & { sort?: StateSort; by?: StateGroup };

export interface JobsQuery extends RunFilters, Omit<StateFilters, 'state' | 'name'>, Paging {
  subject?: readonly string[];
  origin?: readonly (typeof JOB_ORIGINS)[number][];
  /** The job's, or with `node` that node's. */
  result?: readonly Status[];
}

export type CompareQuery = StateFilters & Paging;

/** A question that cannot be answered as it was asked. `message` names the cause and the remedy. */
export class QueryError extends Error {
  /** `invalid` is bad input, and `timeout` a question that was cancelled at its deadline. */
  readonly kind: 'invalid' | 'timeout' | 'not_found' | 'no_earlier_success';

  constructor(kind: QueryError['kind'], message: string) {
    super(message);
    this.kind = kind;
  }
}

/** Rejects a value that is not among the valid ones. */
export function checkOneOf(parameter: string, value: string, valid: readonly string[]): void {
  if (valid.includes(value)) return;
  throw new QueryError('invalid', `"${parameter}" is ${JSON.stringify(value)}: use ${valid.join(', ')}`);
}

/** Cancels a question that is past its deadline, which is in milliseconds since the epoch. */
export function checkDeadline(deadline: number, narrowBy = 'a shorter window ("from", "to"), "node" or "sls"'): void {
  if (Date.now() <= deadline) return;
  throw new QueryError('timeout', `the question took too long and was cancelled: narrow it with ${narrowBy}`);
}
