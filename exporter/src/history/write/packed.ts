/** A state run as it waits for the writer. It has few objects, since each is costly to keep and to post to a thread. */
import { changeTime, NO_COLUMNS } from '../../salt/columns.ts';
import type { Fields, PackageChange, StateColumns, StateDetail, StateKey } from '../../salt/facts.ts';
import type { Verdict } from '../../salt/verdict.ts';
import type { PlainReturn } from '../../trees/job-results.ts';
import { REPORT, SAME_AS_PACKAGES } from '../packages/schema.ts';
import type { PackageRow } from '../packages/sets.ts';
import type { StateRun } from '../../trees/state-run.ts';
import { keysColumn } from '../tables/changed-keys.ts';
import type { JobCall } from '../tables/contexts.ts';
import { CHANGED, encodeRecord, markOf } from '../tables/records.ts';
import { storable, type Value } from '../sql.ts';
import { callKey } from '../../trees/problem-ids.ts';

/** The `details` of a row of `history_results`. */
export type ResultDetails = Omit<Verdict, 'result' | 'outcome' | 'reason'> & { changes?: Fields; attempts?: number };

export const RESULT_COLUMNS = [
  'position',
  'real_change',
  'outcome',
  'duration',
  'changed',
  'reason',
  'details',
  'lead',
];
/** Most results are real changes with no reason or details. They have fewer values to post and to bind. */
export const CHANGE_COLUMNS = ['position', 'duration', 'changed', 'lead'];
/** `kind` is of `REPORT`, and `rows` is JSON with each `PackageRow`. */
export const PACKAGE_COLUMNS = ['position', 'kind', 'lead', 'rows'];
/** With more packages than this, a state's keys are not stored a second time. */
const FEW_PACKAGES = 4;

export interface PackedStateRun
  extends Pick<StateRun, 'job' | 'node' | 'time' | 'live' | 'imported' | 'copy' | 'fingerprint'>, JobCall {
  isRealHighstate: boolean;
  partial: boolean;
  /** The digest of its list of states. */
  list: string;
  /** JSON with `[position, name]` for each state that this node calls otherwise than the list does. */
  names?: string;
  /** The list of a call that did not compile, or of a plain job. */
  standIn?: readonly StateKey[];
  /** Its record with no ids, a character for each byte. */
  record: string;
  /** The values of `RESULT_COLUMNS`, row after row. */
  results: Value[];
  /** The values of `CHANGE_COLUMNS`, row after row. */
  changes: Value[];
  /** The values of `PACKAGE_COLUMNS`, row after row. */
  packages: Value[];
}

function detailsOf({ verdict, changes, attempts }: StateDetail): string | null {
  if (!changes && attempts === undefined && verdict.outcome !== 'failed' && !verdict.cause) return null;
  const { result: _result, outcome: _outcome, reason: _reason, ...rest } = verdict;
  const details = JSON.stringify({ changes, attempts, ...rest } satisfies ResultDetails);
  return details === '{}' ? null : details;
}

/** A call that did not compile is kept as a failed state with no ID, so that it has a series as any other. */
function standInFor({ function: fun = 'state.apply', sls, saltenv, verdict }: StateRun): StateColumns {
  const key = callKey({ function: fun, sls, saltenv });
  return {
    ...NO_COLUMNS,
    list: { digest: `${key} ${fun}`, states: [{ key, sls, id: '', function: fun, name: '' }] },
    durations: Float64Array.of(NaN),
    details: [{ index: 0, verdict: { ...verdict, outcome: 'failed' }, changed: [], packages: [] }],
  };
}

export const packageRow = ({ name, manager, old, new: now }: PackageChange): PackageRow => [
  storable(name),
  manager ?? 'pkg',
  old && storable(old),
  storable(now),
];

const packageRows = (packages: readonly PackageChange[]): string => JSON.stringify(packages.map(packageRow));

/** Nodes that changed the same share their list of keys. */
const columnsOfKeys = new WeakMap<string[], string>();

function changedKeys({ changed, packages }: StateDetail): string {
  const names = packages.length > FEW_PACKAGES ? new Set(packages.map(({ name }) => name)) : undefined;
  if (names && changed.every((key) => names.has(key))) return SAME_AS_PACKAGES;
  return columnsOfKeys.get(changed) ?? columnsOfKeys.set(changed, keysColumn(changed)).get(changed)!;
}

/**
 * A plain job that changed or listed packages is kept as a state run, with a state that stands in for the job. Its
 * record is that of a dry run of no states, so `states`, drift and `compare` pass over it.
 */
export function packPackageJob(returned: PlainReturn): PackedStateRun | undefined {
  const { job, node, master, live, copy, verdict, function: fun, subject = '', contents } = returned;
  if (!contents?.packages) return undefined;
  const { list, isListing } = contents.packages;
  const [key, time] = [`job ${fun}`, Math.round(returned.time)];
  const outcome = verdict.result === 'failure' ? 'failed' : 'changed';
  const reason = verdict.reason === undefined ? null : storable(verdict.reason);
  return {
    ...{ job, node, master, live, time, copy, call: fun, saltenv: null, isRealHighstate: false, partial: false },
    list: `${key} ${subject}`,
    standIn: [{ key, id: '', function: fun, name: subject }],
    record: encodeRecord({ time, dry: true, highstate: false }, NO_COLUMNS),
    results: isListing ? [] : [0, 1, outcome, null, SAME_AS_PACKAGES, reason, null, 0],
    changes: [],
    packages: [0, isListing ? REPORT.listed : REPORT.changed, 0, packageRows(list)],
  };
}

type Rows = Pick<PackedStateRun, 'results' | 'changes' | 'packages'>;

function addRows(rows: Rows, { time, dry }: StateRun, all: StateColumns, state: StateDetail): void {
  const { index, verdict } = state;
  // A tenth of a highstate can be `onchanges` states, which are skipped every time.
  if (verdict.outcome === 'skipped') return;
  const duration = all.durations[index]! >= 0 ? all.durations[index]! : null;
  const changed = changedKeys(state);
  const details = detailsOf(state);
  const reason = verdict.reason === undefined ? null : storable(verdict.reason);
  const lead = Math.max(0, Math.round(time - (changeTime(all, state) ?? time)));
  const isReal = dry ? 0 : markOf(state) & CHANGED;
  if (verdict.outcome === 'changed' && !dry && reason === null && details === null)
    rows.changes.push(index, duration, changed, lead);
  else rows.results.push(index, isReal, verdict.outcome, duration, changed, reason, details, lead);
  if (state.packages.length > 0)
    rows.packages.push(index, isReal ? REPORT.changed : REPORT.dry, lead, packageRows(state.packages));
}

export function packStateRun(run: StateRun): PackedStateRun {
  const all = run.didNotCompile ? standInFor(run) : run.results;
  const { list, names, details, partial } = all;
  const rows: Rows = { results: [], changes: [], packages: [] };
  for (let at = 0; at < details.length; at++) addRows(rows, run, all, details[at]!);
  return {
    job: run.job,
    node: run.node,
    master: run.master,
    call: run.sls ?? run.function ?? null,
    saltenv: run.saltenv ?? null,
    live: run.live,
    imported: run.imported,
    time: Math.round(run.time),
    copy: run.copy,
    fingerprint: run.fingerprint,
    isRealHighstate: run.highstate && !run.dry,
    partial,
    list: list.digest,
    names: names.length > 0 ? JSON.stringify(names.map(({ index, name }) => [index, name])) : undefined,
    standIn: run.didNotCompile ? list.states : undefined,
    record: encodeRecord(run, all),
    results: rows.results,
    changes: rows.changes,
    packages: rows.packages,
  };
}
