/** State runs and trees in a few words, and a history in memory. */
import { historyReader } from './reader.ts';
import { Sql } from '../../../exporter/src/history/sql.ts';
import { createHistorySchema } from '../../../exporter/src/history/tables/schema.ts';
import { HistoryWriter } from '../../../exporter/src/history/write/writer.ts';
import { STATE_OUTCOMES } from '../../../exporter/src/salt/columns.ts';
import { stateKeyOf } from '../../../exporter/src/salt/known-states.ts';
import { plainVerdict, type Outcome } from '../../../exporter/src/salt/verdict.ts';
import type { JobInRun, StateRun } from '../../../exporter/src/trees/state-run.ts';

export const START = Date.UTC(2026, 0, 1);
export const HOUR = 3_600_000;
/** The time of an hour, in milliseconds. */
export const at = (hour: number): number => START + hour * HOUR;

export interface Result {
  outcome: Outcome;
  millis?: number;
  sls?: string;
  function?: string;
  name?: string;
  changed?: string[];
  packages?: { name: string; old: string; new: string }[];
  changes?: Record<string, string>;
  reason?: string;
}

export const verdictOf = (outcome: Outcome, id = 'it') =>
  outcome === 'failed'
    ? { ...plainVerdict(outcome), cause: 'failed_state' as const, reason: `${id} broke` }
    : plainVerdict(outcome);

export const jobOf = (jid: string, more: Partial<JobInRun> = {}): JobInRun => ({
  jid,
  run: jid,
  traceId: `trace-${more.run ?? jid}`,
  orchestrations: ['highstate'],
  steps: [],
  user: 'root',
  ...more,
});

/** A real highstate on web1, with the jid `j<hour>`, unless `more` says otherwise. */
export function stateRun(
  hour: number,
  given: Record<string, Outcome | Result>,
  { partial = false, ...more }: Partial<StateRun> & { partial?: boolean } = {},
): StateRun {
  const results = Object.entries(given).map(([id, result]) => ({
    id,
    ...(typeof result === 'string' ? { outcome: result } : result),
  }));
  const states = results.map(({ id, sls = 'base', function: fun = 'file.managed', name = `/etc/${id}` }) => ({
    key: stateKeyOf(sls, id, fun),
    sls,
    id,
    function: fun,
    name,
  }));
  const details = results.flatMap(({ id, outcome, reason, changed, packages = [], changes }, index) => {
    if (outcome === 'unchanged') return [];
    changed ??= outcome === 'changed' || outcome === 'would_change' ? ['diff'] : [];
    return [{ index, verdict: { ...verdictOf(outcome, id), ...(reason && { reason }) }, changed, packages, changes }];
  });
  return {
    job: jobOf(`j${hour}`),
    node: 'web1',
    master: 'main',
    time: at(hour) * 1000,
    dry: false,
    highstate: true,
    verdict: plainVerdict('unchanged'),
    copy: false,
    results: {
      list: { digest: states.map(({ key, name }) => key + name).join(), states },
      start: more.time ?? at(hour) * 1000,
      end: more.time ?? at(hour) * 1000,
      outcomes: Uint8Array.from(results, ({ outcome }) => STATE_OUTCOMES.indexOf(outcome)),
      starts: new Float64Array(results.length).fill(at(hour) * 1000),
      durations: Float64Array.from(results, ({ millis = 10 }) => Math.round(millis * 1000)),
      names: [],
      details,
      partial,
    },
    ...more,
  };
}

export function openHistory(stateRuns: StateRun[] = [], path?: string) {
  const sql = path ? Sql.open(path, 'rwc') : Sql.inMemory();
  createHistorySchema(sql);
  const writer = new HistoryWriter(sql);
  /** Each arrives alone, at the time that it returned. */
  const add = (...runs: StateRun[]) => {
    const added = runs.reduce((sum, run) => sum + writer.add([run], run.time / 1000), 0);
    while (writer.addUpDays(Infinity));
    return added;
  };
  add(...stateRuns);
  return { sql, database: sql.driver, writer, add, reader: historyReader(sql) };
}

/** Follows `next` to the end. */
export function allPages(ask: (cursor?: string) => { next: string | null }, list: string) {
  const rows = [];
  let cursor: string | undefined;
  do {
    const answer = ask(cursor);
    rows.push(...(answer as unknown as Record<string, unknown[]>)[list]!);
    cursor = answer.next ?? undefined;
  } while (cursor);
  return rows;
}
