/** Reads back one node's states in one job. */
import type { Micros } from '../salt/clock.ts';
import type { StateDetail, StateKey } from '../salt/facts.ts';
import { type Outcome, plainVerdict } from '../salt/verdict.ts';
import { RECORD, recordOf } from './tables/blocks.ts';
import { listReader, readStates } from './tables/catalog.ts';
import { KEYS_JSON } from './tables/changed-keys.ts';
import { MILLIS_OF_CODE, NOT_RUN } from './tables/durations.ts';
import type { ResultDetails } from './write/packed.ts';
import { PACKAGE_SET } from './packages/schema.ts';
import { packageReader } from './packages/sets.ts';
import { packId, type Sql } from './sql.ts';
import { STATE_RUN_OF_JOB } from './tables/state-runs.ts';

/** What history has of one result. A state that was skipped has no duration and no reason. */
export interface KeptResult extends Omit<StateDetail, 'index'> {
  /** Within 5% or 1 ms, if the state is unchanged. */
  duration?: Micros;
}

export type KeptState = StateKey & KeptResult;

/** A state run as history has it. */
export interface KeptStateRun<State = KeptState> {
  time: Micros;
  dry: boolean;
  /** Some of its states are not known. */
  partial: boolean;
  /** In the order that they ran. */
  states: State[];
}

/** A state run whose states are given by their rows in the catalog. */
export type StateRunResults = KeptStateRun<number> & { identities: number[]; results: KeptResult[] };

type ResultRow = [number, Outcome, Micros | null, string[] | null, number | null, string | null, ResultDetails | null];

const SELECT = `
  SELECT sr.partial, ${RECORD} AS data, (
    SELECT json_group_array(json_array(position, iif(outcome = '', 'changed', outcome), duration, json(${KEYS_JSON}),
      ${PACKAGE_SET}, reason, json(details)))
    FROM history_results r WHERE r.time = sr.time AND r.state_run = sr.id) AS rows
  FROM ${STATE_RUN_OF_JOB}`;

/** The result of a state that has no row, for each code. */
const PLAIN_RESULTS = Array.from({ length: NOT_RUN + 1 }, (_, code): KeptResult => {
  const millis = MILLIS_OF_CODE[code];
  const duration = millis === undefined ? undefined : Math.round(millis * 1000);
  return { duration, verdict: plainVerdict(code === NOT_RUN ? 'skipped' : 'unchanged'), changed: [], packages: [] };
});

/** Gives a function that reads a node's results in a job. Use it for one question. */
export function resultsReader(sql: Sql): (jid: string, node: string) => StateRunResults | undefined {
  const listOf = listReader(sql);
  const packagesIn = packageReader(sql);
  return (jid, node) => {
    const saved = sql.get<{ partial: number; data: Buffer; rows: string }>(SELECT, { jid: packId(jid), node });
    if (!saved) return undefined;
    const record = recordOf(sql, saved.data);
    if (record.didNotCompile) return undefined;
    const { rows: states, identities } = listOf(record.list);
    // It is a plain job that changed packages.
    if (record.stateCount < states.length) return undefined;
    const results = states.map((_state, position) => PLAIN_RESULTS[record.code(position)]!);
    const rows = JSON.parse(saved.rows) as ResultRow[];
    for (const [position, outcome, duration, keys, set, reason, details] of rows) {
      const packages = packagesIn(set);
      const changed = keys ?? packages.map(({ name }) => name);
      const { changes, attempts, ...rest } = details ?? {};
      const verdict = { ...plainVerdict(outcome), ...(reason !== null && { reason }), ...rest };
      results[position] = { duration: duration ?? undefined, verdict, changed, packages, changes, attempts };
    }
    return { time: record.time, dry: record.dry, partial: saved.partial === 1, states, identities, results };
  };
}

export function findNodeStates(sql: Sql, jid: string, node: string): KeptStateRun | undefined {
  const found = resultsReader(sql)(jid, node);
  if (!found) return undefined;
  const { states, identities: _identities, results, ...run } = found;
  const keys = readStates(sql, states);
  const declared = states.map((state) => {
    const { sls, id, function: fun } = keys.get(state)!;
    return `${sls}\0${id}\0${fun}`;
  });
  const counts = new Map<string, number>();
  for (const each of declared) counts.set(each, (counts.get(each) ?? 0) + 1);
  const kept = states.map((state, position): KeptState => ({
    ...keys.get(state)!,
    ...(counts.get(declared[position]!)! > 1 && { sharesId: true }),
    ...results[position]!,
  }));
  return { ...run, states: kept };
}
